"""The files in an uploaded ZIP. An entry's name is only ever text: nothing is unpacked by name."""

import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from intona.errors import InputError
from intona.intake.files import CHUNK_BYTES
from intona.intake.names import compose, is_junk, quoted, split_path
from intona.intake.text import decode
from intona.intake.zips import DAMAGE, open_zip
from intona.limits import Limits

_ENCRYPTED_FLAG = 0x1
_OTHER_METHODS = {
    9: "deflate64",
    zipfile.ZIP_BZIP2: "bzip2",
    zipfile.ZIP_LZMA: "lzma",
    93: "zstd",
    98: "ppmd",
}
_UTF8_FLAG = 0x800
_UNICODE_PATH_FIELD = 0x7075
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of what follows it (APPNOTE 4.3.7)


@dataclass(frozen=True)
class Entry:
    name: str  # with "/" between folders
    size: int  # unpacked
    archive: BinaryIO = field(repr=False)  # that it lies in, which may itself have come out of a ZIP
    _zip: zipfile.ZipFile = field(repr=False)
    _info: zipfile.ZipInfo = field(repr=False)

    @property
    def is_deflated(self) -> bool:
        return self._info.compress_type == zipfile.ZIP_DEFLATED

    def chunks(self) -> Iterator[bytes]:
        """The content. Damage may show only at the end, where the checksum is compared."""
        try:
            with self._zip.open(self._info) as content:
                while chunk := content.read(CHUNK_BYTES):
                    yield chunk
        except DAMAGE as error:
            raise _refusal(f"The archive is damaged at {quoted([self.name])}. Zip it again.") from error

    def checked_place(self) -> tuple[int, int]:
        """The offset and size in `archive` of content that is not deflated, once its checksum is compared."""
        size = sum(map(len, self.chunks()))
        self.archive.seek(self._info.header_offset)
        name_and_extra = _LOCAL_HEADER.unpack(self.archive.read(_LOCAL_HEADER.size))
        return self.archive.tell() + sum(name_and_extra), size


@dataclass(frozen=True)
class Archive:
    entries: tuple[Entry, ...]
    encoding: str | None  # of the names that did not declare theirs; None if there were none


def open_archive(file: BinaryIO, *, encoding: str | None, limits: Limits) -> Archive:
    """List a ZIP's files, or raise InputError. `file` must stay open while the entries are read."""
    opened = open_zip(file, field="archive", limits=limits)
    names, used_encoding = _decode_names(opened.infolist(), encoding)
    entries = []
    for info, name in zip(opened.infolist(), names, strict=True):
        path = split_path(name)
        if name.endswith(("/", "\\")) or is_junk(path):
            continue
        entry = Entry(compose("/".join(path)), info.file_size, file, opened, info)
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise _refusal("The archive is encrypted. Zip the files again without a password.")
        # zipfile cannot read Deflate64, and puts no bound on the memory that bzip2 and LZMA take.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            method = _OTHER_METHODS.get(info.compress_type, "an unknown method")
            raise _refusal(
                f"{quoted([entry.name])} is compressed with {method}. Zip the files again with Deflate."
            )
        entries.append(entry)
    if not entries:
        raise _refusal("The archive holds no files.")
    return Archive(tuple(entries), used_encoding)


def _decode_names(infos: Sequence[zipfile.ZipInfo], encoding: str | None) -> tuple[list[str], str | None]:
    """One name is too short to guess an encoding from, so all the undeclared ones are decoded together."""
    names = [info.orig_filename.replace("\0", "") for info in infos]
    undeclared: dict[int, bytes] = {}
    for index, info in enumerate(infos):
        if not info.flag_bits & _UTF8_FLAG and not names[index].isascii():
            if declared := _unicode_path(info):
                names[index] = declared.replace("\0", "")
            else:
                # zipfile read these bytes as cp437, which loses nothing.
                undeclared[index] = names[index].encode("cp437").replace(b"\n", b" ")
    if not undeclared:
        return names, None
    what = "the names in the archive"
    text, encoding = decode(b"\n".join(undeclared.values()), encoding=encoding, what=what, field="archive")
    decoded = text.split("\n")
    if len(decoded) != len(undeclared):
        detail = f"Cannot read {what} as {encoding}. Choose another text encoding."
        raise InputError("wrong_encoding", detail, field="encoding")
    for index, name in zip(undeclared, decoded, strict=True):
        names[index] = name
    return names, encoding


def _unicode_path(info: zipfile.ZipInfo) -> str | None:
    """The UTF-8 name that some archivers add beside the local one (APPNOTE 4.6.9)."""
    stamp = struct.pack("<BL", 1, zlib.crc32(info.orig_filename.encode("cp437")))
    offset = 0
    while offset + 4 <= len(info.extra):
        kind, size = struct.unpack_from("<HH", info.extra, offset)
        body = info.extra[offset + 4 : offset + 4 + size]
        if kind == _UNICODE_PATH_FIELD and body.startswith(stamp):
            return body[len(stamp) :].decode(errors="replace")
        offset += 4 + size
    return None


def _refusal(detail: str) -> InputError:
    return InputError("invalid_archive", detail, field="archive")
