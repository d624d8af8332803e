"""Keeps the garbage collector from searching, again and again, the libraries that are being loaded."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """Afterwards the collector is as the caller had it, and takes what was made meanwhile for old."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # or we would thaw what the caller has frozen
            gc.freeze()
            gc.unfreeze()  # into the oldest generation, without the two searches on the way there
        if was_enabled:
            gc.enable()
