"""Keeps the garbage collector away from what a command loads and holds until it ends."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from intona.collector import without_collecting


@contextmanager
def loading() -> Iterator[None]:
    """The collector would search the libraries' objects again and again, and once more on exit."""
    atexit.register(gc.freeze)
    with without_collecting():
        yield
