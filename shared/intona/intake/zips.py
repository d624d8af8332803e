"""Opening a ZIP within limits. Archives and workbooks both come through here."""

import struct
import zipfile
import zlib
from typing import BinaryIO, Literal

from intona.errors import InputError
from intona.intake.refusals import over_limit
from intona.limits import Limits

# zipfile reports damage in all of these ways.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)

_DIRECTORY_BYTES_PER_ENTRY = 512


def open_zip(file: BinaryIO, *, field: Literal["archive", "sheet"], limits: Limits) -> zipfile.ZipFile:
    """Check the declared sizes against the limits for `field`. zipfile never unpacks more than declared."""
    entries_limit, bytes_limit = f"max_{field}_entries", f"max_{field}_bytes"
    most_entries = getattr(limits, entries_limit)
    too_many = over_limit(f"The {field} holds", entries_limit, limits, unit="entries", field=field)
    try:
        # ZipFile builds an object for each entry before it can be asked how many there are.
        entries, directory_bytes = _directory_size(file)
        if entries > most_entries or directory_bytes > 2**16 + most_entries * _DIRECTORY_BYTES_PER_ENTRY:
            raise too_many
        opened = zipfile.ZipFile(file)
    except DAMAGE as error:
        advice = "Save it again as xlsx, ods or CSV." if field == "sheet" else "RAR, 7z and tar are not read."
        kind = "workbook" if field == "sheet" else "ZIP file"
        detail = f"The {field} is damaged, cut short, or not a {kind}. {advice}"
        raise InputError(f"invalid_{field}", detail, field=field) from error
    if len(opened.infolist()) > most_entries:
        raise too_many
    if sum(info.file_size for info in opened.infolist()) > getattr(limits, bytes_limit):
        raise over_limit(f"The {field} unpacks to", bytes_limit, limits, unit="bytes", field=field)
    return opened


def _directory_size(file: BinaryIO) -> tuple[int, int]:
    """The count of entries and the bytes of their directory, from the record at the file's end."""
    end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    if not end:
        raise zipfile.BadZipFile
    return end[zipfile._ECD_ENTRIES_TOTAL], end[zipfile._ECD_SIZE]  # type: ignore[attr-defined]
