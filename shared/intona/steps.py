"""Work that pauses between its steps, so that many rows can take each step together.

One row's code and tables do not all fit in the processor's cache, but one step's do. Rows that go step by
step take up to a fifth less time than the same rows one after another.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[None, None, Result]

MOST_TOGETHER = 32  # which bounds the memory that paused rows hold


def together(works: Sequence[Steps[Result]]) -> list[Result]:
    """The result of each, in order."""
    results: dict[int, Result] = {}
    for first in range(0, len(works), MOST_TOGETHER):
        group = range(first, min(first + MOST_TOGETHER, len(works)))
        while paused := [at for at in group if at not in results]:
            for at in paused:
                try:
                    next(works[at])
                except StopIteration as end:
                    results[at] = end.value
    return [results[at] for at in range(len(works))]


def alone(work: Steps[Result]) -> Result:
    return together([work])[0]
