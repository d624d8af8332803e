"""CSV and TSV, with whichever separator makes the header readable."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from intona.intake import table
from intona.intake.refusals import bad_sheet
from intona.intake.table import Line, SheetRow
from intona.limits import Limits

_SEPARATORS = ",;\t|"
# Excel obeys this first line and does not show it, so it has no row number.
_SEPARATOR_HINT = re.compile(r'"?sep=."?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# What a spreadsheet can hold. They also bound the time and memory spent on a file of bare separators.
_MOST_LINES = 2**20
_LONGEST_LINE = 2**20


def read_delimited(text: str, required: Sequence[str], *, limits: Limits) -> list[SheetRow]:
    text = text.removeprefix("\ufeff")
    if hint := _SEPARATOR_HINT.match(text):
        text = text[hint.end() :]
    lines = list(islice(io.StringIO(text, newline=None), _MOST_LINES + 1))
    if len(lines) > _MOST_LINES or max(map(len, lines), default=0) > _LONGEST_LINE:
        raise bad_sheet("The sheet has more lines, or longer ones, than a spreadsheet can hold.")

    if lines and lines[0].startswith("```"):  # copied from a chat with its code fence
        lines = ["\n" if line.startswith("```") else line for line in lines]

    seen: list[Line] = []
    for separator in _SEPARATORS:
        top = [(0, _split(line, separator)) for line in lines[: table.HEADER_SEARCH_LINES]]
        if any(table.is_header(cells, required) for _, cells in top):
            rows = table.read_table(_records(lines, separator), required, limits=limits, delimited=True)
            if rows is not None:
                return rows
        seen += top[:20]
    raise table.no_header(seen, required)


def _split(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return []


def _records(lines: Sequence[str], separator: str) -> Iterator[Line]:
    """Records with their numbers. A stray quote never swallows the lines after it."""
    start = number = 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        read = 0
        with suppress(csv.Error):
            for cells in reader:
                number, read = number + 1, reader.line_num
                yield number, cells
            return
        line = lines[start + read]
        start, number = start + read + 1, number + 1
        if separator == "\t":  # many programs write TSV with no quoting at all
            yield number, line.split("\t")
        elif line.count('"') % 2 == 0 and (cells := _split(line, separator)):
            yield number, cells
        else:
            raise bad_sheet(f'Row {number} opens a quote (") that is not closed. Close it, or remove it.')
