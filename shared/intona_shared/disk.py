"""Room on the data folder's disk.

As it fills, uploads and made files stop first, at the reserve. Rows go on ending until half of that is
used. A spare file holds a quarter as much again, and is given up only to delete, for which SQLite must write.
"""

import errno
import shutil
from pathlib import Path

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
RESERVED_BYTES = 64 << 20
MOST_RESERVED_SHARE = 1 / 5  # of a very small disk
SHARE_LEFT_BY_ROWS = 1 / 2
SPARE_SHARE = 1 / 4


def _free_and_reserved(folder: Path) -> tuple[int, float]:
    disk = shutil.disk_usage(folder)
    return disk.free, min(RESERVED_BYTES, disk.total * MOST_RESERVED_SHARE)


def has_room(folder: Path, size: int = 0, *, share: float = 1) -> bool:
    """Whether writing `size` bytes would leave that `share` of the reserve."""
    free, reserved = _free_and_reserved(folder)
    return free - size >= share * reserved


def require_room(folder: Path, size: int = 0) -> None:
    if not has_room(folder, size):
        raise OSError(errno.ENOSPC, "The data folder's disk has only its reserve left")


def keep_spare(path: Path) -> None:
    """Write the spare file if it is missing, once there is room again."""
    size = int(SPARE_SHARE * _free_and_reserved(path.parent)[1])
    if (not path.exists() or path.stat().st_size < size) and has_room(path.parent, size):
        path.write_bytes(bytes(size))


def spend_spare(path: Path) -> None:
    """Give up the spare file if the disk has less than that left."""
    if not has_room(path.parent, share=SPARE_SHARE):
        path.unlink(missing_ok=True)
