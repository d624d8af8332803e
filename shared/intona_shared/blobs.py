"""Audio and made files, in a folder or in S3. A key is `<job id>/<name>`; no user's text is in it."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from intona_shared.disk import NO_SPACE
from intona_shared.records import Extent
from intona_shared.scratch import locked_file
from intona_shared.settings import SettingError, Settings

CHUNK_BYTES = 1 << 20
BLOCK_BYTES = 4096
MOST_SWEEPS = 10


class Blobs(Protocol):
    """Every method raises OSError when the storage is away, full, or lacks the blob."""

    def put(self, key: str, source: Path) -> None:
        """Store the file whole or not at all. `source` may be moved."""

    def size(self, key: str) -> int | None:
        """None when there is no such blob."""

    def read(self, key: str, offset: int, size: int) -> Iterator[bytes]: ...

    def remove(self, folder: str) -> None:
        """Every blob whose key starts with `folder/`."""

    def keys(self, folder: str) -> list[str]:
        """Of the blobs that lie directly in `folder`."""


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, source: Path) -> None:
        target = self.root / key
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid4().hex}")
        try:
            shutil.move(source, partial)  # a copy when the blobs are on another volume
            _sync(partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        _sync(target.parent)

    def size(self, key: str) -> int | None:
        try:
            return (self.root / key).stat().st_size
        except FileNotFoundError:
            return None

    def read(self, key: str, offset: int, size: int) -> Iterator[bytes]:
        with (self.root / key).open("rb") as file:
            yield from read_range(file, offset, size)

    def remove(self, folder: str) -> None:
        # A worker that is still at the job may add or rename a file meanwhile, and so stop a sweep.
        for _ in range(MOST_SWEEPS):
            shutil.rmtree(self.root / folder, ignore_errors=True)
            if not (self.root / folder).exists():
                return
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)

    def keys(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            files = [path.name for path in (self.root / folder).iterdir() if path.is_file()]
            return [f"{folder}/{name}" for name in files if not name.startswith(".")]
        return []


def blank_between(file: BinaryIO, kept: Iterable[Extent]) -> None:
    """Overwrite all but `kept` in place, which needs no room."""
    file.flush()
    descriptor, at = file.fileno(), 0
    for extent in sorted(kept, key=lambda each: each.offset):
        while at < extent.offset:
            size = min(BLOCK_BYTES - at % BLOCK_BYTES, extent.offset - at)
            if os.pread(descriptor, size, at).strip(b"\0"):  # to fill a hole would take room
                os.pwrite(descriptor, bytes(size), at)
            at += size
        at = max(at, extent.offset + extent.size)
    os.ftruncate(descriptor, at)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_range(file: BinaryIO, offset: int, size: int) -> Iterator[bytes]:
    for start in range(offset, offset + size, CHUNK_BYTES):
        yield os.pread(file.fileno(), min(CHUNK_BYTES, offset + size - start), start)


def open_blobs(settings: Settings) -> Blobs:
    if not settings.blob_url:
        return FolderBlobs(settings.data / "blobs")
    url = urlsplit(settings.blob_url)
    if url.scheme == "file":
        return FolderBlobs(Path(unquote(url.path)))
    if url.scheme == "s3":
        from intona_shared.s3 import S3Blobs  # boto3 is slow to import

        return S3Blobs(bucket=url.netloc, prefix=url.path.strip("/"))
    raise SettingError("INTONA_BLOB_URL must be s3://BUCKET/PREFIX or file:///FOLDER.")


def scratch_file(settings: Settings) -> AbstractContextManager[BinaryIO]:
    """A named file to fill, flush and hand to `Blobs.put`. Whatever is left of it is removed.

    A write raises OSError rather than use the disk's reserve.
    """
    return locked_file(settings.scratch)


def keep_only(settings: Settings, blobs: Blobs, key: str, used: Collection[Extent]) -> None:
    """Erase the rest of a blob. Each extent stays at its offset."""
    kept = sorted(used, key=lambda each: each.offset)
    try:
        with scratch_file(settings) as file:
            for extent in kept:
                file.seek(extent.offset)
                file.writelines(blobs.read(key, extent.offset, extent.size))
            file.flush()
            blobs.put(key, Path(file.name))
    except OSError as error:
        if error.errno not in NO_SPACE or not isinstance(blobs, FolderBlobs):
            raise
        with (blobs.root / key).open("r+b") as stored:
            blank_between(stored, kept)
            os.fsync(stored.fileno())
