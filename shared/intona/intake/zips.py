"""Opening a ZIP within limits. Archives and workbooks both come through here."""

import struct
import zipfile
import zlib
from typing import Any, BinaryIO, Literal, cast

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
_ENTRY_SIGNATURE = b"PK\x01\x02"
_TAIL_BYTES = 2**17  # more than zipfile searches for the record that ends an archive


def open_zip(file: BinaryIO, *, field: Literal["archive", "sheet"], limits: Limits) -> zipfile.ZipFile:
    """Check the declared sizes against the limits for `field`. zipfile never unpacks more than declared."""
    entries_limit, bytes_limit = f"max_{field}_entries", f"max_{field}_bytes"
    most_entries = getattr(limits, entries_limit)
    too_many = over_limit(f"The {field} holds", entries_limit, limits, unit="entries", field=field)
    guard = _DirectoryGuard(file, most_entries, too_many)
    try:
        opened = zipfile.ZipFile(cast(BinaryIO, guard))
    except DAMAGE as error:
        advice = (
            "Save it again as xlsx, ods or CSV."
            if field == "sheet"
            else "If it is a RAR, 7z or tar file, unpack it and send the files or a ZIP of them."
        )
        kind = "workbook" if field == "sheet" else "ZIP file"
        detail = f"The {field} is damaged, cut short, or not a {kind}. {advice}"
        raise InputError(f"invalid_{field}", detail, field=field) from error
    guard.is_active = False
    if len(opened.infolist()) > most_entries:
        raise too_many
    if sum(info.file_size for info in opened.infolist()) > getattr(limits, bytes_limit):
        raise over_limit(f"The {field} unpacks to", bytes_limit, limits, unit="bytes", field=field)
    return opened


class _DirectoryGuard:
    """A file that refuses to give ZipFile a directory of too many entries.

    ZipFile reads the directory whole, and builds an object for each entry before it can be asked how many
    there are. The count that an archive declares is no guard, since ZipFile ignores it.
    """

    def __init__(self, file: BinaryIO, most_entries: int, refusal: InputError) -> None:
        self._file, self._most_entries, self._refusal = file, most_entries, refusal
        self.is_active = True

    def read(self, size: int = -1) -> bytes:
        if not self.is_active or size <= _TAIL_BYTES:
            return self._file.read(size)
        if size > _TAIL_BYTES + self._most_entries * _DIRECTORY_BYTES_PER_ENTRY:
            raise self._refusal
        directory = self._file.read(size)
        if directory.count(_ENTRY_SIGNATURE) > self._most_entries:
            raise self._refusal
        return directory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
