"""Writing workbooks in which users' text stays text and numbers keep every digit."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell as SheetCell
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import ColorScaleRule, Rule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties

Cell = str | float | None

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
# What XML cannot hold is written as _xHHHH_, and so is the underscore of text that already has that shape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_HEADER_POINTS, _LINE_POINTS, _MOST_LINES = 34, 15, 10
_PADDING = 0.71  # characters: a column's stored width includes its margins
_HEADER_FONT = Font(name="Calibri", size=11, bold=True, color="FFFFFFFF")
_HEADER_FILL = PatternFill("solid", fgColor="FF35597A")


@dataclass(frozen=True)
class Column:
    heading: str
    width: int = 12  # characters
    decimals: int | None = None  # shown; the cell holds them all
    wrap: bool = False


@dataclass(frozen=True)
class ColourScale:
    colours: tuple[str, str, str]  # ARGB, from low to high
    at: tuple[float, float, float] | None = None  # or else at the lowest value, the median and the highest

    def rule(self) -> Rule:
        kinds, values = (
            (("num",) * 3, self.at) if self.at else (("min", "percentile", "max"), (None, 50, None))
        )
        return ColorScaleRule(*chain.from_iterable(zip(kinds, values, self.colours, strict=True)))


class Spreadsheet:
    def __init__(self) -> None:
        self._book = Workbook(write_only=True)

    def add_table(
        self,
        name: str,
        columns: Sequence[Column],
        rows: Iterable[Sequence[Cell]],
        *,
        frozen_columns: int = 0,
        filtered: bool = True,
        coloured: tuple[ColourScale, range] | None = None,
    ) -> None:
        """A worksheet with a frozen header in its first row. With frozen columns, it has a filter."""
        sheet = self._add_sheet(name, columns, frozen_columns)
        # A row is written out as it is appended, so one styled cell serves its whole column.
        styled = [_styled_cell(sheet, column) for column in columns]
        wrapped = [(index, column.width) for index, column in enumerate(columns) if column.wrap]
        last = 1
        for last, values in enumerate(rows, start=2):
            # LibreOffice leaves a row one line high, and its wrapped text then runs over the next.
            lines = max((math.ceil(len(str(values[i] or "")) / width) for i, width in wrapped), default=1)
            if lines > 1:
                sheet.row_dimensions[last].height = _LINE_POINTS * min(lines, _MOST_LINES)
            sheet.append([None if v is None else _filled(c, v) for c, v in zip(styled, values, strict=True)])
        if last > 1 and frozen_columns and filtered:
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
        if last > 1 and coloured:
            scale, span = coloured
            area = f"{get_column_letter(span.start + 1)}2:{get_column_letter(span.stop)}{last}"
            sheet.conditional_formatting.add(area, scale.rule())

    def finish(self, *, profile: str, algorithm_version: str, notes: Sequence[tuple[str, str]] = ()) -> bytes:
        """Add the worksheet that says what made the numbers, and give the file."""
        facts = [("Profile", profile), ("Algorithm version", algorithm_version), *notes]
        self.add_table("Profile", [Column("Item", 24), Column("Value", 100, wrap=True)], facts)
        file = io.BytesIO()
        self._book.save(file)
        return file.getvalue()

    def _add_sheet(self, name: str, columns: Sequence[Column], frozen_columns: int) -> Any:
        """The layout and the header. In write-only mode, the layout must come before the first row."""
        sheet = self._book.create_sheet(name)
        for number, column in enumerate(columns, start=1):
            sheet.column_dimensions[get_column_letter(number)].width = column.width + _PADDING
        sheet.row_dimensions[1].height = _HEADER_POINTS
        sheet.freeze_panes = f"{get_column_letter(frozen_columns + 1)}2"
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.print_title_rows = "1:1"
        sheet.append(
            [_filled(_styled_cell(sheet, column, header=True), column.heading) for column in columns]
        )
        return sheet


def _styled_cell(sheet: Any, column: Column, *, header: bool = False) -> SheetCell:
    cell = WriteOnlyCell(sheet)
    horizontal = "left" if column.decimals is None else "center"
    cell.alignment = Alignment(horizontal, "center" if header else "top", wrap_text=header or column.wrap)
    if header:
        cell.font, cell.fill = _HEADER_FONT, _HEADER_FILL
    elif column.decimals is not None:
        cell.number_format = f"{0:.{column.decimals}f}"
    return cell


def _filled(cell: SheetCell, value: str | float) -> SheetCell | None:
    """Left to itself, openpyxl takes `=1+1` for a formula and `#N/A` for an error, and cuts a float to 16
    digits where it can need 17. So each value is given as text, and then its type."""
    if isinstance(value, str):
        cell.value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"
        return cell if value else None
    cell.value = str(value)
    cell.data_type = "n"
    return cell if math.isfinite(value) else None


def id_cell(sent_no: str | None) -> Cell:
    """7 as a number, so that it sorts and joins as one; 07, 1.10 and 3a as text."""
    return int(sent_no) if sent_no and _WHOLE_NUMBER.fullmatch(sent_no) else sent_no
