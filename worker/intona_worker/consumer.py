"""One process of the pool: a Celery worker that runs the tasks of one queue, one at a time."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

from intona_shared.backend import open_backend
from intona_shared.broker import RUN_TASK
from intona_shared.records import Queue
from intona_shared.settings import Settings
from intona_shared.store.database import OUTAGES
from intona_shared.store.recovery import recover_from
from intona_shared.store.tasks import Lease
from intona_worker.leases import LeaseKeeper
from intona_worker.tasks import run_task

BATCH_NICENESS = 10  # so that a batch on every core does not slow a single pair or the API
# eSpeak NG leaks a little for some texts, so a process that has grown by this much gives way to a fresh one.
MOST_GROWTH_BYTES = 1 << 30


@dataclass
class _State:
    is_busy: bool = False
    must_stop: bool = False

    def stop_if_due(self) -> None:
        # There is nothing to flush or acknowledge, as SQL is the record. Celery's own shutdown
        # would wait on the broker, which may be frozen.
        if self.must_stop and not self.is_busy:
            os._exit(0)


def consume(settings: Settings, queue: Queue, name: str, on_ready: Callable[[], object]) -> None:
    """Run until SIGTERM, then finish the current task. `name` passes to this process's replacement."""
    if queue == Queue.BATCH:
        os.nice(BATCH_NICENESS)
    backend, state = open_backend(settings), _State()
    keeper = LeaseKeeper(backend.database, Lease(name, settings.lease_seconds))
    process = psutil.Process()
    most_memory = process.memory_info().rss + MOST_GROWTH_BYTES

    def on_sigterm(*_: Any) -> None:
        state.must_stop = True
        state.stop_if_due()

    def run(job_id: str, task_id: int) -> None:
        state.is_busy = True
        try:
            run_task(backend, keeper, job_id, task_id)
        finally:
            state.is_busy = False
            state.must_stop |= process.memory_info().rss > most_memory
            state.stop_if_due()

    signal.signal(signal.SIGTERM, on_sigterm)
    with suppress(*OUTAGES):
        backend.broker.publish(recover_from(backend.database, name))
    app = backend.broker.app
    app.task(run, name=RUN_TASK, shared=False, lazy=False)
    app.set_current()
    worker = app.WorkController(
        pool_cls="solo",
        concurrency=1,
        queues=[queue.value],
        hostname=name,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    backend.broker.warm_up()
    on_ready()
    worker.start()
