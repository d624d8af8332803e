"""Work whose worker died or whose message was lost."""

import time

from sqlalchemy import ColumnElement, Connection, select, update

from intona.errors import ErrorCode
from intona.results import RowStatus, failed
from intona_shared.records import Queue, RowOutcome, StoredRow, Task, TaskKind, TaskState
from intona_shared.store.database import Database
from intona_shared.store.ending import end_job, record_outcomes
from intona_shared.store.file_tasks import mark_file_failed, release_packing
from intona_shared.store.jobs import lock_job
from intona_shared.store.rows import select_rows
from intona_shared.store.tables import tasks
from intona_shared.store.tasks import (
    IS_CURRENT,
    TASK_COLUMNS,
    add_chunks,
    remove_if_current,
    requeue,
    this_attempt,
)

MOST_ATTEMPTS = 3
_LOST = "The server has lost its copy of “{}”, or of the reference. Send them again."


def recover_expired(database: Database) -> list[Task]:
    """Take back the tasks whose lease has run out. Returns tasks to publish."""
    return _recover(database, tasks.c.leased_until < time.time())


def recover_from(database: Database, worker: str) -> list[Task]:
    """Take back at once what a worker that is known to be dead was running."""
    return _recover(database, tasks.c.worker == worker)


def _recover(database: Database, is_lost: ColumnElement[bool]) -> list[Task]:
    with database.read() as connection:
        lost = connection.execute(
            select(*TASK_COLUMNS).where(tasks.c.state == TaskState.RUNNING, is_lost)
        ).all()
    released: list[Task] = []
    for task in (Task(*each) for each in lost):
        with database.write() as connection:
            # Races with the worker's own commit or renewal, and with other sweepers.
            still_lost = select(tasks.c.id).where(IS_CURRENT, is_lost).with_for_update()
            if lock_job(connection, task.job_id) and connection.scalar(still_lost, this_attempt(task)):
                released += _after_crash(connection, task)
    return released


def report_failure(database: Database, task: Task) -> list[Task]:
    """Treat an attempt that raised like one that crashed."""
    with database.write() as connection:
        ours = select(tasks.c.id).where(IS_CURRENT)
        is_ours = lock_job(connection, task.job_id) and connection.scalar(ours, this_attempt(task))
        return _after_crash(connection, task) if is_ours else []


def _after_crash(connection: Connection, task: Task) -> list[Task]:
    crashes = task.crashes + 1
    is_many_rows = task.kind == TaskKind.ROWS and task.stop - task.start > 1
    if crashes < MOST_ATTEMPTS and not is_many_rows:
        requeue(connection, task, crashes=crashes)
        return [task]
    if task.kind == TaskKind.FILE:
        mark_file_failed(connection, task)
        return []
    job = remove_if_current(connection, task)
    assert job is not None, "the caller holds the job's lock and has checked the attempt"
    if task.kind == TaskKind.FIGURES:
        return release_packing(connection, job.id)  # which draws what is missing, or fails
    if task.kind == TaskKind.COPIES:
        end_job(connection, job)
        return []
    waiting = _waiting_rows(connection, task)
    if is_many_rows or not waiting:
        # Any of them may be the cause. Alone, the others will succeed.
        singles = [range(row.position, row.position + 1) for row in waiting]
        return add_chunks(connection, job.id, TaskKind.ROWS, singles, queue=task.queue, crashes=crashes)
    (row,) = waiting
    message = (
        f"The analysis of “{row.result.audio_file}” crashed or hung {MOST_ATTEMPTS} times. "
        "Save it and its reference again as WAV, and send them once more."
    )
    outcome = RowOutcome(row.position, failed(row.result, ErrorCode.ANALYSIS_FAILED, message))
    return record_outcomes(connection, job, [outcome], {})[1]


def _waiting_rows(connection: Connection, task: Task) -> list[StoredRow]:
    rows = select_rows(connection, task.job_id, task.start, task.stop)
    return [row for row in rows if row.result.status == RowStatus.QUEUED]


def fail_if_lost(database: Database, task: Task, *, after_seconds: float) -> list[Task] | None:
    """Fail the rows of a task that has found its audio missing for that long. None if it has not yet.

    A volume that is not mounted looks the same as audio that is lost, so the wait should be long.
    """
    is_overdue = select(tasks.c.id).where(IS_CURRENT, tasks.c.queued_at < time.time() - after_seconds)
    with database.write() as connection:
        if task.attempt == 1 or not connection.scalar(is_overdue, this_attempt(task)):
            return None
        if (job := remove_if_current(connection, task)) is None:
            return []
        outcomes = [
            RowOutcome(
                row.position, failed(row.result, ErrorCode.AUDIO_LOST, _LOST.format(row.result.audio_file))
            )
            for row in _waiting_rows(connection, task)
        ]
        return record_outcomes(connection, job, outcomes, {})[1]


def take_unanswered(database: Database, queue: Queue, *, older_than: float, limit: int) -> list[Task]:
    """Queued tasks whose last message is `older_than` seconds old, marked as published again."""
    now = time.time()
    stale = (
        select(tasks.c.id)
        .where(
            tasks.c.state == TaskState.QUEUED, tasks.c.queue == queue, tasks.c.published_at < now - older_than
        )
        .order_by(tasks.c.id)
        .limit(limit)
    )
    with database.read() as connection:
        if connection.scalar(stale) is None:
            return []
    with database.write() as connection:
        mark = (
            update(tasks)
            .where(tasks.c.id.in_(stale.with_for_update(skip_locked=True)))
            .values(published_at=now)
        )
        return sorted(
            (Task(*each) for each in connection.execute(mark.returning(*TASK_COLUMNS))), key=lambda t: t.id
        )
