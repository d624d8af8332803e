"""01_Standard_DTW_z.xlsx and 02_DDTW_z.xlsx, with the columns that scripts written for the notebook read."""

from collections.abc import Sequence
from typing import Literal

from intona.export.spreadsheet import Cell, Column, Spreadsheet, id_cell
from intona.export.tables import failure
from intona_shared.documents import RowDocument

_DISTANCE_HEADINGS = {"dtw": "DTW_Original_Distance_z", "ddtw": "DDTW_Distance_z"}


def distance_workbook(
    rows: Sequence[RowDocument], *, method: Literal["dtw", "ddtw"], profile: str, algorithm_version: str
) -> bytes:
    """Every row stays on the first worksheet. The second says why some have no distance."""
    distances: list[list[Cell]] = []
    failures: list[list[Cell]] = []
    for row in rows:
        sent_no, result = id_cell(row["sent_no"]), row[method]
        distances.append(
            [sent_no, row["audio_file"], result["distance"] if result else None, row["sentence"]]
        )
        if reason := failure(row):
            failures.append([row["row"], sent_no, row["audio_file"], *reason])

    book = Spreadsheet()
    pair = [Column("Sent_NO", 10), Column("Test File", 32)]
    distance = Column(_DISTANCE_HEADINGS[method], 26, decimals=6)
    book.add_table(method.upper(), [*pair, distance, Column("Sentence", 70)], distances)
    why = [Column("Code", 20), Column("Reason", 90, wrap=True)]
    book.add_table("Failures", [Column("Row", 7), *pair, *why], failures)
    return book.finish(profile=profile, algorithm_version=algorithm_version)
