"""Files that are being written. Each is locked by its writer, so a dead writer's are known at once."""

import fcntl
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

from intona_shared.disk import require_room

SECONDS_TO_LOCK = 60  # an empty file may be one that its writer has only just made


class _KeepingReserve(io.FileIO):
    def write(self, data: Any) -> int:
        require_room(Path(self.name).parent, len(data))
        return super().write(data)


@contextmanager
def locked_file(folder: Path, *, keeps_reserve: bool = True) -> Iterator[BinaryIO]:
    """A new file, which is removed on exit unless it was moved."""
    path = folder / uuid4().hex
    kind = _KeepingReserve if keeps_reserve else io.FileIO
    try:
        with io.BufferedRandom(kind(str(path), "x+", opener=_open_private)) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file
    finally:
        path.unlink(missing_ok=True)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def clear_abandoned(folder: Path) -> None:
    """Remove what a killed process was writing."""
    for path in folder.iterdir():
        with suppress(FileNotFoundError, BlockingIOError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = os.fstat(file.fileno())
            if status.st_size or status.st_mtime < time.time() - SECONDS_TO_LOCK:
                path.unlink()
