"""Reads one workbook from standard input and answers in JSON, in a process of its own.

calamine lays a worksheet out as a full rectangle of up to 100 million cells. A file of a few kilobytes
with one far-away cell can ask for gigabytes, so the API never calls calamine itself.
"""

import io
import json
import os
import resource
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from itertools import islice

import psutil
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from intona.errors import InputError
from intona.intake import table
from intona.intake.names import quoted
from intona.intake.refusals import bad_sheet, over_limit, too_many_cells
from intona.intake.table import Line, SheetRow
from intona.limits import Limits


def read_workbook(data: bytes, required: Sequence[str], limits: Limits) -> list[SheetRow]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    tables: dict[str, list[SheetRow]] = {}
    seen: list[Line] = []
    has_header = False
    for name in (sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible):
        sheet, merged = _load(workbook, name)
        rows = table.read_table(_lines(sheet, merged, limits), required, limits=limits)
        if rows is None:
            seen += islice(_lines(sheet, merged, limits), 20)
        elif rows and rows not in tables.values():
            tables[name] = rows
        has_header = has_header or rows is not None
    if not has_header:
        raise table.no_header(seen, required)
    if len(tables) > 1:
        raise bad_sheet(
            f"The worksheets {quoted(list(tables))} each hold a table. "
            "Put the rows on one of them, or hide the others."
        )
    return next(iter(tables.values()), [])


def _load(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, dict[int, list[tuple[int, int]]]]:
    """A worksheet, and its cells merged downwards as {first row: [(column, last row)]}, from zero."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False), {}
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merged.setdefault(top, []).append((left, bottom))
    return sheet, merged


def _lines(sheet: CalamineSheet, merged: dict[int, list[tuple[int, int]]], limits: Limits) -> Iterator[Line]:
    """The rows that hold anything. A merged cell counts in every row that it spans."""
    if sheet.start is None:
        return
    # iter_rows starts at the first row, but at the first column in use.
    margin: list[object] = [""] * sheet.start[1]
    spanning: dict[int, tuple[int, object]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    size = 0
    for index, values in enumerate(rows):
        if values.count("") == len(values):
            continue
        cells = margin + [value.value if isinstance(value, CellError) else value for value in values]
        for column, (bottom, cell) in spanning.items():
            if index <= bottom:
                cells[column] = cell
        spanning.update({c: (bottom, cells[c]) for c, bottom in merged.get(index, []) if c < len(cells)})
        # Shared strings and repeated cells make the text larger than the file's parts.
        size += sum(len(cell) for cell in cells if isinstance(cell, str))
        if size > limits.max_sheet_bytes:
            raise over_limit("The sheet unpacks to", "max_sheet_bytes", limits, unit="bytes", field="sheet")
        yield index + 1, cells


def _explain(error: BaseException) -> InputError:
    if isinstance(error, PasswordError):
        return bad_sheet("The workbook is protected by a password. Save it without one.")
    if "limit exceeded" in str(error):
        return too_many_cells()
    return bad_sheet("The sheet is damaged, or is not a workbook. Save it again as xlsx, ods or CSV.")


def _resident_bytes() -> int:
    # Not getrusage's peak, which on Linux starts at the parent's.
    return int(psutil.Process().memory_info().rss)


def _exit_above(ceiling: int) -> None:
    # macOS ignores RLIMIT_AS. calamine releases the GIL while it reads, so a thread can keep watch.
    while _resident_bytes() < ceiling:
        time.sleep(0.01)
    os.abort()


def main() -> None:
    request = json.loads(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_exit_above, args=[_resident_bytes() + request["memory"]], daemon=True).start()
    answer: dict[str, object]
    try:
        rows = read_workbook(sys.stdin.buffer.read(), request["required"], Limits(**request["limits"]))
        answer = {"rows": [vars(row) for row in rows]}
    except InputError as refusal:
        answer = {"refusal": vars(refusal)}
    except BaseException as error:
        # A Rust panic arrives as a BaseException of a class that cannot be imported.
        if not isinstance(error, CalamineError | OSError) and type(error).__name__ != "PanicException":
            raise
        answer = {"refusal": vars(_explain(error))}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main()
