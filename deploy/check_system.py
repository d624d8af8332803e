"""Refuses a system on which the pinned packages have no wheels, before pip tries to compile them."""

import platform
import sys

OLDEST_MACOS = 14  # PyAV
OLDEST_GLIBC = (2, 28)
SUPPORTED = (
    "Intona needs Linux on x86-64 or ARM64 with glibc 2.28 or newer, "
    "or macOS 14 or newer on Apple silicon. Elsewhere, use Docker or WSL."
)


def _numbers(version):
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def is_supported():
    if platform.system() == "Darwin":  # numba has no wheel for an Intel Mac
        return platform.machine() == "arm64" and _numbers(platform.mac_ver()[0]) >= (OLDEST_MACOS,)
    library, version = platform.libc_ver()
    return (
        platform.machine() in ("x86_64", "aarch64")
        and library == "glibc"
        and _numbers(version) >= OLDEST_GLIBC
    )


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Intona needs Python 3.11 or newer: make PYTHON=python3.12")
    sys.exit(None if is_supported() else SUPPORTED)
