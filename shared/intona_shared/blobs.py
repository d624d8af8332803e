"""Audio and made files, in a folder or in S3. A key is `<job id>/<name>`; no user's text is in it."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from intona_shared.settings import SettingError, Settings

CHUNK_BYTES = 1 << 20
ABANDONED_SECONDS = 3600


class Blobs(Protocol):
    """Every method raises OSError when the storage is away, full, or lacks the blob."""

    def put(self, key: str, source: Path) -> None:
        """Store the file whole or not at all. `source` may be moved."""

    def size(self, key: str) -> int | None:
        """None when there is no such blob."""

    def read(self, key: str, offset: int, size: int) -> Iterator[bytes]: ...

    def remove(self, folder: str) -> None:
        """Every blob whose key starts with `folder/`."""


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
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)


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


@contextmanager
def scratch_file(settings: Settings) -> Iterator[BinaryIO]:
    """A named file to fill, flush and hand to `Blobs.put`. Whatever is left of it is removed."""
    descriptor, name = tempfile.mkstemp(dir=settings.scratch)
    os.close(descriptor)
    try:
        with Path(name).open("r+b") as file:
            yield file
    finally:
        Path(name).unlink(missing_ok=True)


def clear_abandoned_scratch(settings: Settings) -> None:
    """Remove what a killed process was writing."""
    for path in settings.scratch.iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                path.unlink()
