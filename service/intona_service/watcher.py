"""One thread that reads SQL on behalf of every waiting request in the process, and wakes each in turn."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from intona_shared.store.awaited import Awaited, are_scores_queued, still_to_come
from intona_shared.store.database import OUTAGES, Database

SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.05
SHORTEST_PAUSE_ON_A_SERVER = 0.003  # a look costs PostgreSQL as much as any other statement
DELAY_SHARE = 1 / 20  # an answer is late by at most this share of the time that it has waited
REST_FOR_EACH_WAITER = 0.0005  # between looks, so that a crowd cannot keep the watcher busy
OUTAGE_PAUSE = 0.5
LET_IN_AT_ONCE = 8  # of those who gave way to scores, since all at once would hold up the last answers
SCORES_BEGUN = Awaited("")  # comes when no single job is waiting to be stored, or for a worker

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Waiter:
    awaited: Awaited
    since: float = field(default_factory=time.monotonic)
    woken: threading.Event = field(default_factory=threading.Event)
    has_come: bool = False


class Watcher:
    def __init__(self, database: Database, is_stopping: Callable[[], bool]) -> None:
        self._database, self._is_stopping = database, is_stopping
        self._waiters: set[_Waiter] = set()
        self._admissions: set[object] = set()
        self._is_holding_back = False
        self._arrival = threading.Event()
        threading.Thread(target=self._watch, daemon=True, name="watcher").start()

    def wait(self, awaited: Awaited, seconds: float) -> bool:
        """False if the time ran out, or the process is stopping."""
        waiter = _Waiter(awaited)
        self._waiters.add(waiter)
        self._arrival.set()
        waiter.woken.wait(seconds)
        self._waiters.discard(waiter)
        return waiter.has_come

    @contextmanager
    def admitting_a_score(self) -> Iterator[None]:
        """Of a crowd, most attempts wait here for their turn to be stored, while the queue stays short."""
        self._admissions.add(admission := object())
        try:
            yield
        finally:
            self._admissions.discard(admission)

    def are_scores_waiting(self) -> bool:
        """As far as the last look showed, if requests are giving way already."""
        return self._is_holding_back or self._finds_scores()

    def _finds_scores(self) -> bool:
        return bool(self._admissions) or are_scores_queued(self._database)

    def _watch(self) -> None:
        pause: float | None = None
        shortest = SHORTEST_PAUSE if self._database.is_sqlite else SHORTEST_PAUSE_ON_A_SERVER
        while True:
            self._arrival.wait(pause)
            self._arrival.clear()
            try:
                self._look()
            except Exception as error:  # the requests wait on, as the workers do
                if not isinstance(error, OUTAGES):
                    log.exception("The watcher failed")
                time.sleep(OUTAGE_PAUSE)
            rest = max(shortest, REST_FOR_EACH_WAITER * len(self._waiters))
            time.sleep(min(rest, LONGEST_PAUSE))
            newest = max((waiter.since for waiter in self._waiters.copy()), default=None)
            if newest is None:
                pause = None
            else:
                pause = max(0, min((time.monotonic() - newest) * DELAY_SHARE, LONGEST_PAUSE) - rest)

    def _look(self) -> None:
        waiters = self._waiters.copy()
        if self._is_stopping():
            self._wake(waiters, has_come=False)
            return
        giving_way = {each for each in waiters if each.awaited == SCORES_BEGUN}
        left = still_to_come(self._database, {each.awaited for each in waiters - giving_way})
        self._wake(_oldest_first(each for each in waiters - giving_way if each.awaited not in left))
        self._is_holding_back = bool(giving_way) and self._finds_scores()
        if not self._is_holding_back:
            self._wake(_oldest_first(giving_way)[:LET_IN_AT_ONCE])

    def _wake(self, waiters: Iterable[_Waiter], *, has_come: bool = True) -> None:
        for waiter in waiters:
            waiter.has_come = has_come
            self._waiters.discard(waiter)
            waiter.woken.set()


def _oldest_first(waiters: Iterable[_Waiter]) -> list[_Waiter]:
    return sorted(waiters, key=lambda waiter: waiter.since)
