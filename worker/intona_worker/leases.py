"""Renews the leases of the tasks that this process has in hand."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from intona_shared.records import Task
from intona_shared.store.database import OUTAGES, Database
from intona_shared.store.tasks import Lease, renew_lease

LOOKS_IN_A_LEASE = 6

log = logging.getLogger(__name__)


class LeaseKeeper:
    """One thread serves them all. Most tasks end before it has seen them twice, and need no renewal."""

    def __init__(self, database: Database, lease: Lease) -> None:
        self.lease, self._database = lease, database
        self._tasks: set[Task] = set()
        threading.Thread(target=self._renew, daemon=True, name="lease").start()

    @contextmanager
    def keeping(self, task: Task) -> Iterator[None]:
        self._tasks.add(task)
        try:
            yield
        finally:
            self._tasks.discard(task)

    def _renew(self) -> None:
        while True:
            before = self._tasks.copy()
            time.sleep(self.lease.seconds / LOOKS_IN_A_LEASE)
            try:
                for task in before & self._tasks.copy():
                    renew_lease(self._database, task, self.lease.seconds)
            except Exception as error:
                if not isinstance(error, OUTAGES):
                    log.exception("A lease could not be renewed")
