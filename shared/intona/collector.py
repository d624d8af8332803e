"""Keeps the garbage collector from searching, again and again, objects that are no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_FROZEN_BY_PYTHON = 1000  # 3.12 starts with a few hundred; a caller's freeze holds many thousands


@contextmanager
def without_collecting() -> Iterator[None]:
    """Afterwards the collector is as the caller had it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def loading() -> Iterator[None]:
    """For libraries and kernels, which are loaded once and stay until the process ends."""
    with without_collecting():
        yield
        if gc.get_freeze_count() < _MOST_FROZEN_BY_PYTHON:  # or we would thaw what the caller has frozen
            gc.freeze()
            gc.unfreeze()  # into the oldest generation, without the two searches on the way there
