"""Writing workbooks in which users' text stays text and numbers keep every digit."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

Cell = str | float | None

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_LINE_POINTS, _MOST_LINES = 15, 10
_HEADER_STYLE = {
    "bold": True,
    "font_color": "#FFFFFF",
    "bg_color": "#35597A",
    "text_wrap": True,
    "valign": "vcenter",
}


@dataclass(frozen=True)
class Column:
    heading: str
    width: int = 12  # characters
    decimals: int | None = None  # shown; the cell holds them all
    wrap: bool = False


class Spreadsheet:
    def __init__(self) -> None:
        self._file = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True})

    def add_table(
        self, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Cell]], *, frozen_columns: int = 0
    ) -> Worksheet:
        """A worksheet with a frozen header in its first row."""
        sheet = self._book.add_worksheet(name)
        for index, column in enumerate(columns):
            sheet.set_column(index, index, column.width, self._style(column))
            _write_text(sheet, 0, index, column.heading, self._style(column, header=True))
        number = 0
        for number, cells in enumerate(rows, start=1):
            for index, cell in enumerate(cells):
                write_cell(sheet, number, index, cell)
            # LibreOffice leaves a row one line high, and its wrapped text then runs over the next.
            if (lines := _wrapped_lines(columns, cells)) > 1:
                sheet.set_row(number, _LINE_POINTS * min(lines, _MOST_LINES))
        sheet.set_row(0, 34)
        sheet.freeze_panes(1, frozen_columns)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)
        if number and frozen_columns:
            sheet.autofilter(0, 0, number, len(columns) - 1)
        return sheet

    def finish(self, *, profile: str, algorithm_version: str, notes: Sequence[tuple[str, str]] = ()) -> bytes:
        """Add the worksheet that says what made the numbers, and give the file."""
        facts = [("Profile", profile), ("Algorithm version", algorithm_version), *notes]
        self.add_table("Profile", [Column("Item", 24), Column("Value", 100, wrap=True)], facts)
        self._book.close()
        return self._file.getvalue()

    def _style(self, column: Column, *, header: bool = False) -> Format:
        style: dict[str, object] = {"valign": "top", "text_wrap": column.wrap, "align": "left"}
        if column.decimals is not None:
            style |= {"num_format": f"{0:.{column.decimals}f}", "align": "center"}
        return self._book.add_format(style | _HEADER_STYLE if header else style)


def _wrapped_lines(columns: Sequence[Column], cells: Sequence[Cell]) -> int:
    wrapped = [(column, cell) for column, cell in zip(columns, cells, strict=False) if column.wrap]
    return max((math.ceil(len(str(cell or "")) / column.width) for column, cell in wrapped), default=1)


def id_cell(sent_no: str | None) -> Cell:
    """7 as a number, so that it sorts and joins as one; 07, 1.10 and 3a as text."""
    return int(sent_no) if sent_no and _WHOLE_NUMBER.fullmatch(sent_no) else sent_no


def write_cell(sheet: Worksheet, row: int, column: int, cell: Cell) -> None:
    if isinstance(cell, str):
        if cell:
            _write_text(sheet, row, column, cell)
    elif cell is not None and math.isfinite(cell):
        sheet.write_number(row, column, _Exact(cell) if isinstance(cell, float) else cell)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: Format | None = None) -> None:
    # XlsxWriter copies a string of this shape into the file as markup. In pieces, it is escaped.
    if text.startswith("<r>") and text[:32_767].endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:32_767], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


class _Exact(float):
    """XlsxWriter formats 16 digits, and a float can need 17 to be read back the same."""

    def __format__(self, specification: str) -> str:
        return repr(float(self))
