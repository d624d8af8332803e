"""01_Standard_DTW_z.xlsx and 02_DDTW_z.xlsx, with the columns that scripts written for the notebook read."""

from collections.abc import Sequence
from typing import Literal

from intona.export.spreadsheet import Cell, Column, Spreadsheet, id_cell
from intona.export.tables import failure
from intona.results import Row

_DISTANCE_HEADINGS = {"dtw": "DTW_Original_Distance_z", "ddtw": "DDTW_Distance_z"}


def distance_workbook(rows: Sequence[Row], *, method: Literal["dtw", "ddtw"]) -> bytes:
    """Every row stays on the first worksheet. The second says why some have no distance."""
    distances: list[list[Cell]] = []
    failures: list[list[Cell]] = []
    for row in rows:
        sent_no, result = id_cell(row.sent_no), row.dtw if method == "dtw" else row.ddtw
        distances.append([sent_no, row.audio_file, result.distance if result else None, row.sentence])
        if reason := failure(row):
            failures.append([row.row, sent_no, row.audio_file, *reason])

    book = Spreadsheet()
    pair = [Column("Sent_NO", 10), Column("Test File", 32)]
    distance = Column(_DISTANCE_HEADINGS[method], 26, decimals=6)
    book.add_table(method.upper(), [*pair, distance, Column("Sentence", 70)], distances)
    why = [Column("Code", 20), Column("Reason", 90, wrap=True)]
    book.add_table("Failures", [Column("Row", 7), *pair, *why], failures)
    return book.finish(profile=rows[0].profile, algorithm_version=rows[0].algorithm_version)
