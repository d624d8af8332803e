"""Work that pauses between its steps, so that many rows can take each step together.

One row's code and tables do not all fit in the processor's cache, but one step's do. So rows that go step by
step take less time than the same rows one after another.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar, cast

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


def together(works: Sequence[Steps[Result]]) -> Steps[list[Result]]:
    """In each step, every work that has not ended takes one. Gives their results in order."""
    results: dict[int, Result] = {}
    while paused := [at for at in range(len(works)) if at not in results]:
        for at in paused:
            try:
                next(works[at])
            except StopIteration as end:
                results[at] = end.value
        yield
    return [results[at] for at in range(len(works))]


def finished(work: Steps[Result]) -> Result:
    """Take all the steps."""
    try:
        while True:
            next(work)
    except StopIteration as end:
        return cast("Result", end.value)
