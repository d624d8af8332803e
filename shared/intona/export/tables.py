"""The rows as CSV, and what every report says about a row."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from intona.export.columns import FlatColumn, Value, columns_of
from intona.measures import Feedback
from intona.results import RECOGNITION_FIELDS, Row, RowStatus, ScoredWord

# A spreadsheet takes these for the start of a formula, though not in a plain number such as -2.5.
_FORMULA = re.compile(r"(?![-+]?[0-9.]+\Z)(?:\s*[-+=@＝＋－＠]|\t)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")

# What says whose attempt a line of feedback.csv or words.csv belongs to.
_ATTEMPT_KEYS = ("row", "sent_no", "audio_file", "student")


def results_csv(rows: Sequence[Row]) -> bytes:
    """A line for each row, under the names that the JSON has. Numbers keep every digit."""
    kinds, lines = result_lines(rows)
    return write_csv(list(kinds), lines)


def feedback_csv(rows: Sequence[Row]) -> bytes:
    """A line for each item of feedback. `rank` is 1 for a row's worst."""
    return _items_csv(rows, "feedback", Feedback, counter="rank", first=1)


def words_csv(rows: Sequence[Row]) -> bytes:
    """A line for each word. `word` counts from 0, as the `words` of feedback.csv do."""
    return _items_csv(rows, "words", ScoredWord, counter="word", first=0)


def _items_csv(rows: Sequence[Row], field: str, item_type: type, *, counter: str, first: int) -> bytes:
    columns = columns_of(item_type)
    lines = (
        [*(getattr(row, key) for key in _ATTEMPT_KEYS), number, *(column.read(item) for column in columns)]
        for row in rows
        for number, item in enumerate(getattr(row, field) or (), start=first)
    )
    return write_csv([*_ATTEMPT_KEYS, counter, *(column.name for column in columns)], lines)


def result_lines(rows: Sequence[Row]) -> tuple[dict[str, type], Iterable[list[Value]]]:
    """Each column's heading and type, and the lines."""
    columns = _result_columns(recognized=any(row.label is not None for row in rows))
    kinds = {column.name: column.kind for column in columns}
    extras = extra_headings(rows, taken=kinds)
    lines = ([*(column.read(row) for column in columns), *map(row.extra.get, extras)] for row in rows)
    return kinds | dict.fromkeys(extras.values(), str), lines


def _result_columns(*, recognized: bool) -> list[FlatColumn]:
    """In the record's order, except that the error follows the status, and the profile comes last."""
    columns = [column for column in columns_of(Row) if recognized or column.path[0] not in RECOGNITION_FIELDS]
    place: dict[str, float] = {column.path[0]: index for index, column in enumerate(columns)}
    place |= {"error": place["status"] + 0.5, "profile": len(columns), "algorithm_version": len(columns)}
    return sorted(columns, key=lambda column: place[column.path[0]])


def write_csv(header: Sequence[str], lines: Iterable[Sequence[object]], *, for_excel: bool = True) -> bytes:
    """UTF-8. Excel reads that rightly only after a byte-order mark."""
    return (codecs.BOM_UTF8 if for_excel else b"") + csv_lines(chain([header], lines))


def csv_lines(lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_field, line) for line in lines)
    return text.getvalue().encode(errors="replace")


def _field(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        text = _CONTROL.sub(" ", value)
        return "'" + text if _FORMULA.match(text) else text
    return value


def extra_headings(rows: Sequence[Row], *, taken: Iterable[str]) -> dict[str, str]:
    """A heading for each of the sheet's other columns. The user's own Score must not pass for ours."""
    used = {heading.casefold() for heading in taken}
    headings = {}
    for name in dict.fromkeys(name for row in rows for name in row.extra):
        heading = name
        while heading.casefold() in used:
            heading += " (sheet)"
        used.add(heading.casefold())
        headings[name] = heading
    return headings


def failure(row: Row) -> tuple[str, str] | None:
    """The code and the reason, if the row has no result."""
    if row.error:
        return row.error.code, row.error.message
    if row.status != RowStatus.SUCCEEDED:
        return row.status, "The job was canceled before this row was analysed."
    return None
