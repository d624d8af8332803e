"""Figures for monitoring. They live in SQL, so any API process reports the whole installation."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, func, select, text

from intona_shared.records import Queue, TaskState
from intona_shared.store.database import Database
from intona_shared.store.tables import counters, jobs, tasks

_ADD = text(
    "INSERT INTO counters (name, value) VALUES (:name, :value) "
    "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value"
)


@dataclass(frozen=True)
class Snapshot:
    queue_depth: dict[str, int]
    oldest_wait_seconds: dict[str, float]
    rows_waiting: int
    counters: dict[str, float]  # named "family:label"


def add_to_counters(connection: Connection, amounts: Mapping[str, float]) -> None:
    """Every worker shares these rows: call this last in a transaction."""
    if amounts:
        connection.execute(_ADD, [{"name": name, "value": amounts[name]} for name in sorted(amounts)])


def read_snapshot(database: Database) -> Snapshot:
    waiting = (
        select(
            tasks.c.queue, func.count(), func.min(tasks.c.queued_at).filter(tasks.c.state == TaskState.QUEUED)
        )
        .where(tasks.c.state.in_([TaskState.HELD, TaskState.QUEUED]))
        .group_by(tasks.c.queue)
    )
    rows = select(func.sum(jobs.c.total - jobs.c.succeeded - jobs.c.failed)).where(
        jobs.c.finished_at.is_(None)
    )
    depth = {queue.value: 0 for queue in Queue}
    oldest = {queue.value: 0.0 for queue in Queue}
    with database.read() as connection:
        for queue, count, since in connection.execute(waiting):
            depth[queue], oldest[queue] = count, max(0.0, time.time() - since) if since else 0.0
        totals = {counter.name: counter.value for counter in connection.execute(select(counters))}
        return Snapshot(depth, oldest, connection.scalar(rows) or 0, totals)
