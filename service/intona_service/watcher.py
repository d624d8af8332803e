"""One thread that reads SQL on behalf of every waiting request in the process, and wakes each in turn."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from intona_shared.store.awaited import SCORES_BEGUN, Awaited, still_to_come
from intona_shared.store.database import OUTAGES, Database

SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.05
SHORTEST_PAUSE_ON_A_SERVER = 0.003  # a look costs PostgreSQL as much as any other statement
DELAY_SHARE = 1 / 20  # an answer is late by at most this share of the time that it has waited
REST_FOR_EACH_WAITER = 0.0001  # between looks, so that a crowd cannot keep the watcher busy
OUTAGE_PAUSE = 0.5
LET_IN_AT_ONCE = 4  # of those who gave way to scores, since all at once would hold up the last answers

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
        waiters = sorted(self._waiters.copy(), key=lambda waiter: waiter.since)
        is_stopping = self._is_stopping()
        left = set() if is_stopping else still_to_come(self._database, {each.awaited for each in waiters})
        giving_way = [] if is_stopping else [each for each in waiters if each.awaited == SCORES_BEGUN]
        held_back = set(giving_way[LET_IN_AT_ONCE:])
        for waiter in waiters:
            if waiter.awaited not in left and waiter not in held_back:
                waiter.has_come = not is_stopping
                self._waiters.discard(waiter)
                waiter.woken.set()
