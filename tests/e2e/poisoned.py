"""`intona` with a decoder that crashes or hangs on marked files, and notes each time in POISON_LOG."""

import ctypes
import os
import time
from pathlib import Path

from intona_cli.main import main
from intona_worker import recordings

real_decode = recordings.decode


def decode(file, **options):
    mark = file.read(5)
    file.seek(0)
    if mark in (b"CRASH", b"HANG!"):
        with Path(os.environ["POISON_LOG"]).open("ab") as log:
            log.write(mark + b"\n")
        if mark == b"CRASH":
            ctypes.string_at(0)
        time.sleep(3600)
    return real_decode(file, **options)


recordings.decode = decode
main()
