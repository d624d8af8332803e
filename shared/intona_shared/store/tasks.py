"""Handing out work: a task is claimed with a lease, and only the current attempt may commit."""

import time
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from intona_shared.records import Job, JobStatus, Queue, Task, TaskKind, TaskState
from intona_shared.store.database import Database
from intona_shared.store.jobs import change_job, lock_job
from intona_shared.store.tables import tasks

# Chunks of one job that wait in the broker. Each claim releases another, so a batch spreads over
# any number of workers, yet a later batch has only these few ahead of it.
CHUNKS_AHEAD = 2

TASK_COLUMNS = [tasks.c[field.name] for field in fields(Task)]
IS_CURRENT = (
    (tasks.c.id == bindparam("task"))
    & (tasks.c.attempt == bindparam("of"))
    & (tasks.c.state == TaskState.RUNNING)
)
_QUEUE = update(tasks).values(
    state=TaskState.QUEUED, queued_at=bindparam("now"), published_at=bindparam("now")
)
_held = tasks.alias("held")
_RELEASE = _QUEUE.where(
    tasks.c.id
    == select(_held.c.id)
    .where(_held.c.job_id == bindparam("job"), _held.c.kind == bindparam("of_kind"))
    .where(_held.c.state == TaskState.HELD)
    .order_by(_held.c.id)
    .limit(1)
    .scalar_subquery()
).returning(*TASK_COLUMNS)
# Of two workers with the same message, only one finds the task still queued.
_CLAIM = (
    update(tasks)
    .where(
        tasks.c.id == bindparam("task"), tasks.c.job_id == bindparam("job"), tasks.c.state == TaskState.QUEUED
    )
    .values(
        state=TaskState.RUNNING,
        attempt=tasks.c.attempt + 1,
        leased_until=bindparam("until"),
        worker=bindparam("by"),
    )
    .returning(*TASK_COLUMNS)
)
_ADD = insert(tasks).returning(*TASK_COLUMNS)
_FINISH = delete(tasks).where(IS_CURRENT)


class Lease(NamedTuple):
    worker: str
    seconds: float


class Claim(NamedTuple):
    job: Job
    task: Task
    released: list[Task]  # to publish


def this_attempt(task: Task) -> dict[str, int]:
    """The parameters of `IS_CURRENT`."""
    return {"task": task.id, "of": task.attempt}


def new_task(
    job_id: str, kind: TaskKind, name: str, queue: str, state: TaskState, **more: float
) -> dict[str, Any]:
    now = time.time()
    blank = {"start": 0, "stop": 0, "attempt": 0, "crashes": 0, "queued_at": now, "published_at": now}
    return {"job_id": job_id, "kind": kind, "name": name, "queue": queue, "state": state, **blank, **more}


def queue_task(connection: Connection, job_id: str, kind: TaskKind, name: str, **more: float) -> Task:
    """Add one that someone is waiting for."""
    return Task(
        *connection.execute(_ADD, new_task(job_id, kind, name, Queue.QUICK, TaskState.QUEUED, **more)).one()
    )


def add_chunks(
    connection: Connection,
    job_id: str,
    kind: TaskKind,
    chunks: Sequence[range],
    *,
    queue: str,
    crashes: int = 0,
) -> list[Task]:
    """Returns those to publish now; the rest are held."""

    def values(some: Sequence[range], state: TaskState) -> list[dict[str, Any]]:
        return [
            new_task(job_id, kind, str(c.start), queue, state, start=c.start, stop=c.stop, crashes=crashes)
            for c in some
        ]

    released = [
        Task(*connection.execute(_ADD, each).one())
        for each in values(chunks[:CHUNKS_AHEAD], TaskState.QUEUED)
    ]
    if held := values(chunks[CHUNKS_AHEAD:], TaskState.HELD):
        connection.execute(insert(tasks), held)
    return released


def release_next(connection: Connection, job_id: str, kind: str) -> list[Task]:
    found = connection.execute(_RELEASE, {"job": job_id, "of_kind": kind, "now": time.time()})
    return [Task(*each) for each in found]


def claim_in(connection: Connection, job: Job, task_id: int, lease: Lease) -> Claim | None:
    """The caller holds the job's lock. None if the task is not waiting."""
    terms = {"task": task_id, "job": job.id, "until": time.time() + lease.seconds, "by": lease.worker}
    if (claimed := connection.execute(_CLAIM, terms).first()) is None:
        return None
    task = Task(*claimed)
    if job.status == JobStatus.QUEUED:
        job = change_job(connection, job, status=JobStatus.RUNNING)
    is_chunk = task.queue == Queue.BATCH and task.kind != TaskKind.FILE
    return Claim(job, task, release_next(connection, job.id, task.kind) if is_chunk else [])


def renew_lease(database: Database, task: Task, lease_seconds: float) -> None:
    with database.write() as connection:
        renewal = update(tasks).where(IS_CURRENT).values(leased_until=time.time() + lease_seconds)
        connection.execute(renewal, this_attempt(task))


def requeue(connection: Connection, task: Task, *, crashes: int) -> None:
    connection.execute(
        _QUEUE.where(IS_CURRENT).values(crashes=crashes), {"now": time.time(), **this_attempt(task)}
    )


def hand_back(database: Database, task: Task) -> None:
    """Give up a task through no fault of its own. The sweeper publishes it again.

    From the second time on `queued_at` stays, and so tells since when the task has been stuck.
    """
    again = _QUEUE.where(IS_CURRENT)
    if task.attempt > 1:
        again = again.values(queued_at=tasks.c.queued_at)
    with database.write() as connection:
        connection.execute(again, {"now": time.time(), **this_attempt(task)})


def move_to_batch_queue(database: Database, task: Task) -> list[Task]:
    """Returns the task to publish, if it was still ours."""
    move = _QUEUE.where(IS_CURRENT).values(queue=Queue.BATCH).returning(*TASK_COLUMNS)
    with database.write() as connection:
        return [Task(*each) for each in connection.execute(move, {"now": time.time(), **this_attempt(task)})]


def remove_task(connection: Connection, task: Task) -> bool:
    """End the task of a locked job. False if the lease was lost, or the job canceled."""
    return connection.execute(_FINISH, this_attempt(task)).rowcount > 0


def remove_if_current(connection: Connection, task: Task) -> Job | None:
    """End the task and return its locked job. None if the lease was lost, or the job canceled or deleted."""
    job = lock_job(connection, task.job_id)
    return job if job and remove_task(connection, task) else None
