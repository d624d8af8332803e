"""Spreads work over the cores, in processes, since most of the analysis holds Python's lock."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from intona.collector import without_collecting
from intona.limits import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Sequence[Item]], list[Result]]  # from a chunk of items to the result of each

CAN_FORK = sys.platform == "linux"
MOST_IN_A_CHUNK = 32
_CHUNKS_AHEAD = 3  # that are still left for each process
FEWEST_FOR_A_PROCESS = 4  # fewer items are done before a process has started

_work: Work[Any, Any]  # set in each child


def one_by_one(work: Callable[[Item], Result]) -> Work[Item, Result]:
    return lambda chunk: list(map(work, chunk))


def map_on_cores(
    work: Work[Item, Result],
    items: Sequence[Item],
    *,
    processes: int | None,
    if_crashed: Callable[[Item], Result],
    group: Callable[[Item], Hashable] = lambda _: None,
) -> Iterator[Result]:
    """The result of each item, in order. An item that kills its process gets `if_crashed` instead.

    Neighbours of one `group` share some of their work, so they go to one process where they can.
    """
    processes = min(processes or usable_cores(), len(items) // FEWEST_FOR_A_PROCESS)
    with threadpool_limits(1):
        # A daemon, such as a worker of the caller's own pool, may not have children.
        if processes < 2 or multiprocessing.current_process().daemon:
            yield from chain.from_iterable(map(work, _chunks(items, 1, group)))
        elif CAN_FORK:
            yield from _surviving_crashes(work, items, processes, if_crashed, group)
        else:
            yield from _in_new_processes(work, list(_chunks(items, processes, group)), processes)


def _surviving_crashes(
    work: Work[Item, Result],
    items: Sequence[Item],
    processes: int,
    if_crashed: Callable[[Item], Result],
    group: Callable[[Item], Hashable],
) -> Iterator[Result]:
    done = 0
    while done < len(items):
        try:
            for result in _in_forks(work, list(_chunks(items[done:], processes, group)), processes):
                done += 1
                yield result
        except BrokenProcessPool:
            # Any item that was under way may be the cause. Alone, the others will succeed.
            for item in items[done : done + processes * MOST_IN_A_CHUNK]:
                try:
                    yield from _in_forks(work, [[item]], 1)
                except BrokenProcessPool:
                    yield if_crashed(item)
                done += 1


def _chunks(
    items: Sequence[Item], processes: int, group: Callable[[Item], Hashable]
) -> Iterator[Sequence[Item]]:
    """They shrink towards the end, so that the processes finish together."""
    start = 0
    while start < len(items):
        end = start + max(1, min(MOST_IN_A_CHUNK, (len(items) - start) // (_CHUNKS_AHEAD * processes)))
        if end < len(items):
            end = next((at for at in range(end, start, -1) if group(items[at]) != group(items[at - 1])), end)
        yield items[start:end]
        start = end


def _in_forks(work: Work[Item, Result], chunks: Sequence[Sequence[Item]], processes: int) -> Iterator[Result]:
    """A fork has the kernels loaded and needs no main guard in the caller's script."""
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_child, (work,))
    try:
        with without_collecting():  # results are no garbage, and a search would take a core from the work
            for results in pool.map(_do, chunks):
                yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def _in_new_processes(
    work: Work[Item, Result], chunks: Sequence[Sequence[Item]], processes: int
) -> Iterator[Result]:
    """Forking is unsafe on macOS. joblib's processes start afresh, and need no main guard either."""
    import joblib

    for results in joblib.Parallel(processes, return_as="generator")(map(joblib.delayed(work), chunks)):
        yield from results


def _start_child(work: Work[Any, Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # or the collector would touch, and so copy, all that is shared with the parent
    gc.enable()
    os.setpgid(0, 0)  # a terminal's Ctrl-C is for the parent alone
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do(chunk: Sequence[Any]) -> list[Any]:
    return _work(chunk)
