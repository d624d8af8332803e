"""Inflates a class's recordings on several threads, since no analysis can start before they are unpacked."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from intona.intake.archives import Entry
from intona.intake.files import NamedFile

MOST_THREADS = 4
GROUP_BYTES = 2 << 20  # that a thread reads at once. A larger file is streamed, so memory stays flat.


def contents_of(files: Sequence[NamedFile]) -> Iterator[Iterable[bytes]]:
    """Each file's chunks, in order. Damage raises where that file's turn comes, or a little before."""
    if not any(map(_is_worth_a_thread, files)):
        yield from (file.chunks() for file in files)
        return
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    ahead: deque[Future[list[Iterable[bytes]]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for group in _groups(files):
            ahead.append(pool.submit(_read, group))
            if len(ahead) > threads:
                yield from ahead.popleft().result()
        for reading in ahead:
            yield from reading.result()


def _groups(files: Sequence[NamedFile]) -> list[list[NamedFile]]:
    groups: list[list[NamedFile]] = []
    size = 0
    for file in files:
        if not groups or size + file.size > GROUP_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.size
    return groups


def _read(group: Sequence[NamedFile]) -> list[Iterable[bytes]]:
    return [list(file.chunks()) if _is_worth_a_thread(file) else file.chunks() for file in group]


def _is_worth_a_thread(file: NamedFile) -> bool:
    """A file that is only copied would lose more in passing between threads than it gains."""
    return isinstance(file, Entry) and file.is_deflated and file.size <= GROUP_BYTES
