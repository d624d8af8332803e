"""A batch's sheet, as xlsx, xls, ods, CSV or TSV. The content decides which, never the file's name."""

import io
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from intona.errors import InputError
from intona.intake.delimited import read_delimited
from intona.intake.refusals import bad_sheet, over_limit, too_many_cells
from intona.intake.table import SheetRow, required_columns
from intona.intake.text import decode
from intona.intake.zips import open_zip
from intona.limits import Limits

__all__ = ["Sheet", "SheetRow", "read_sheet"]

_ZIP = b"PK\x03\x04"  # xlsx and ods
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # xls, and any workbook with a password
_WORKBOOK_SECONDS = 30
MOST_READERS = 2  # processes at once, each of which may take a core and hundreds of megabytes
_readers = threading.BoundedSemaphore(MOST_READERS)


@dataclass(frozen=True)
class Sheet:
    rows: tuple[SheetRow, ...]
    encoding: str | None = None  # None for a workbook


def read_sheet(data: bytes, *, encoding: str | None, limits: Limits, needs_audio_file: bool = True) -> Sheet:
    """Read the rows, or raise InputError. A reference set's sheet has Sentence in place of Audio_File."""
    if len(data) > limits.max_sheet_bytes:
        raise over_limit("The sheet has", "max_sheet_bytes", limits, unit="bytes", field="sheet")
    required = required_columns(needs_audio_file)
    if data.startswith(_ZIP):
        open_zip(io.BytesIO(data), field="sheet", limits=limits).close()
    if data.startswith((_ZIP, _COMPOUND_FILE)):
        rows, encoding = _read_workbook(data, required, limits), None
    else:
        text, encoding = decode(data, encoding=encoding, what="the sheet", field="sheet")
        rows = read_delimited(text, required, limits=limits)
    if not rows:
        raise bad_sheet("The sheet has a header, but no rows under it.")
    return Sheet(tuple(rows), encoding)


def _read_workbook(data: bytes, required: Sequence[str], limits: Limits) -> list[SheetRow]:
    memory = 128 * 2**20 + 2 * limits.max_sheet_bytes
    request = json.dumps({"required": required, "limits": asdict(limits), "memory": memory})
    command = [sys.executable, "-P", "-m", "intona.intake.workbook_process", request]
    try:
        with _readers:
            done = subprocess.run(command, input=data, capture_output=True, timeout=_WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise bad_sheet(
            f"The workbook could not be read within {_WORKBOOK_SECONDS} s. Try again, or save it as CSV."
        ) from error
    if done.returncode < 0:  # ended by a signal, for want of memory
        raise too_many_cells()
    if done.returncode:
        raise RuntimeError(f"The workbook reader failed: {done.stderr.decode(errors='replace')}")
    answer = json.loads(done.stdout)
    if "refusal" in answer:
        raise InputError(**answer["refusal"])
    return [SheetRow(**row) for row in answer["rows"]]
