"""A ZIP among the files counts as a folder of that name."""

import io
import os
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import IO, Any, BinaryIO, cast

from intona.errors import InputError
from intona.intake.archives import open_archive
from intona.intake.files import NamedFile, NameOnly
from intona.intake.names import extension, quoted, split_path, stem
from intona.intake.refusals import over_limit
from intona.intake.unused import Reason, Unused
from intona.limits import Limits

_DEEPEST = 3  # ZIPs within each other


class Unpacker:
    """Opens ZIPs, all within the limits of one archive."""

    def __init__(self, encoding: str | None, limits: Limits) -> None:
        self._encoding, self._limits = encoding, limits
        self._entries = self._bytes = 0
        self._spool = _Spool()
        self.unused: list[Unused] = []
        self.encodings: list[str] = []

    def opened(self, files: Sequence[NamedFile], depth: int = 0) -> list[NamedFile]:
        """The files, with each ZIP's own in its place."""
        present = {(file.name, file.size) for file in files} if any(map(_is_zip, files)) else set()
        self._entries += len(files)
        result: list[NamedFile] = []
        for file in files:
            if not _is_zip(file):
                result.append(file)
                continue
            for entry in self.opened(self._inside(file, depth), depth + 1):
                # A ZIP is often left beside the folder that it was unpacked into.
                beside = entry.name.replace(f"{split_path(stem(file.name))[-1]}/", "", 1)
                if {(entry.name, entry.size), (beside, entry.size)} & present:
                    message = f"{quoted([entry.name])} in {quoted([file.name])} is there unpacked too."
                    self.unused.append(Unused(entry.name, Reason.REPLACED, message))
                else:
                    result.append(entry)
        return result

    def _inside(self, file: NamedFile, depth: int) -> Sequence[NamedFile]:
        if isinstance(file, NameOnly):
            return self._skip(file, "is a ZIP. Its files are listed once it is sent.")
        if depth == _DEEPEST:
            return self._skip(file, "lies inside too many other ZIPs. Unpack it first.")
        self._count(0, file.size)
        try:
            archive = open_archive(self._spool.add(file), encoding=self._encoding, limits=self._limits)
        except InputError as error:
            if error.code != "invalid_archive":
                raise
            return self._skip(file, f"cannot be used. {error.message}")
        self._count(len(archive.entries), sum(entry.size for entry in archive.entries))
        self.encodings += filter(None, [archive.encoding])
        return [replace(entry, name=f"{stem(file.name)}/{entry.name}") for entry in archive.entries]

    def _skip(self, file: NamedFile, why: str) -> Sequence[NamedFile]:
        self.unused.append(Unused(file.name, Reason.UNSUPPORTED, f"{quoted([file.name])} {why}"))
        return ()

    def _count(self, entries: int, size: int) -> None:
        self._bytes += size
        limits = self._limits
        if self._entries + entries > limits.max_archive_entries:
            raise over_limit("The ZIPs hold", "max_archive_entries", limits, unit="entries", field="archive")
        if self._bytes > limits.max_archive_bytes:
            raise over_limit("The ZIPs unpack to", "max_archive_bytes", limits, unit="bytes", field="archive")


def _is_zip(file: NamedFile) -> bool:
    return extension(split_path(file.name)[-1]) == "zip"


class _Spool:
    """One temporary file for all the ZIPs, since a class may have more than a process can keep open.

    It goes when the last entry that is read from it does.
    """

    @cached_property
    def file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def add(self, source: NamedFile) -> BinaryIO:
        start = self.file.tell()
        self.file.writelines(source.chunks())
        self.file.flush()
        return cast(BinaryIO, _Part(self, start, self.file.tell() - start))


class _Part(io.RawIOBase):
    def __init__(self, spool: _Spool, start: int, size: int) -> None:
        self._spool, self._start, self._size, self._position = spool, start, size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("Before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._position))
        data = os.pread(self._spool.file.fileno(), wanted, self._start + self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
