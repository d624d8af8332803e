"""Moving a job to its end."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy import Connection, delete, insert, select, update

from intona.flags import FlagCode
from intona.results import Profile, Row, RowStatus
from intona_shared.records import (
    SINGLE_ROW_KINDS,
    Job,
    JobKind,
    JobStatus,
    Queue,
    RowKey,
    RowOutcome,
    StoredAnalysis,
    Task,
    TaskKind,
    TaskState,
)
from intona_shared.store.analyses import insert_analyses
from intona_shared.store.attempts import mark_files_stale, record_attempts, rewrite
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import lock_assignment, regrade
from intona_shared.store.jobs import change_job, lock_job
from intona_shared.store.metrics import add_to_counters
from intona_shared.store.rows import end_rows
from intona_shared.store.tables import attempts, rows, tasks
from intona_shared.store.tasks import TASK_COLUMNS, new_task, remove_if_current, requeue


def commit_rows(
    database: Database,
    claimed: Job,
    task: Task,
    outcomes: Sequence[RowOutcome],
    analyses: Sequence[StoredAnalysis],
    counts: Mapping[str, float],
) -> list[Task] | None:
    """The task's removal and its rows' results are one transaction, so each row ends exactly once.

    Returns the tasks to run next, or None if the task is no longer ours.
    """
    with database.write() as connection:
        job = lock_job(connection, task.job_id)
        if job and job.erased != claimed.erased:  # some of these rows may have been erased meanwhile
            requeue(connection, task, crashes=task.crashes)
            return [task]
        if job is None or not remove_if_current(connection, task):
            return None
        insert_analyses(database, connection, job.owner, analyses)
        return record_outcomes(database, connection, job, outcomes, counts)


def record_outcomes(
    database: Database,
    connection: Connection,
    job: Job,
    outcomes: Sequence[RowOutcome],
    counts: Mapping[str, float],
) -> list[Task]:
    end_rows(connection, job.id, outcomes)
    ended = Counter(outcome.result.status for outcome in outcomes)
    _, released = count_ended_rows(
        connection, job, succeeded=ended[RowStatus.SUCCEEDED], failed=ended[RowStatus.FAILED]
    )
    add_to_counters(database, connection, {**counts, **{f"rows:{status}": n for status, n in ended.items()}})
    return released


def count_ended_rows(
    connection: Connection, job: Job, *, succeeded: int, failed: int
) -> tuple[Job, list[Task]]:
    """Add to a locked job's counts. After its last row it ends, or first looks for copies."""
    job = change_job(connection, job, succeeded=job.succeeded + succeeded, failed=job.failed + failed)
    if job.succeeded + job.failed < job.total or job.finished_at is not None:
        return job, []
    has_others = job.assignment or (job.kind == JobKind.BATCH and job.succeeded > 1)
    if not (has_others and job.succeeded and job.profile == Profile.SPEECH):
        return end_job(connection, job), []
    if connection.scalar(select(tasks.c.id).where(tasks.c.job_id == job.id, tasks.c.kind == TaskKind.COPIES)):
        return job, []
    last = new_task(job.id, TaskKind.COPIES, "", Queue.QUICK, TaskState.QUEUED)
    return job, [Task(*connection.execute(insert(tasks).returning(*TASK_COLUMNS), last).one())]


def end_job(connection: Connection, job: Job, status: JobStatus | None = None) -> Job:
    """The caller holds the job's lock. Its rows reach its assignment in this same transaction."""
    fails_with_a_row = job.kind in (*SINGLE_ROW_KINDS, JobKind.REFERENCE_CHECK)
    now = time.time()
    job = change_job(
        connection,
        job,
        status=status or (JobStatus.FAILED if job.failed and fails_with_a_row else JobStatus.SUCCEEDED),
        finished_at=now,
        webhook_due_at=now if job.webhook_url else None,
        # The time to fetch results counts from the end, however long the job waited.
        expires_at=now + job.expires_at - job.created_at,
    )
    if job.assignment:
        record_attempts(connection, job)
    return job


def cancel_job(database: Database, job_id: str) -> Job | None:
    """Rows that have ended keep their results. A job that has ended is returned as it is."""
    with database.write() as connection:
        job = lock_job(connection, job_id)
        if job is None or job.finished_at is not None:
            return job
        # Without its task, a worker that is still on a chunk cannot commit it.
        analysing = tasks.c.kind.in_([TaskKind.ROWS, TaskKind.COPIES])
        connection.execute(delete(tasks).where(tasks.c.job_id == job_id, analysing))
        waiting = update(rows).where(rows.c.job_id == job_id, rows.c.status == RowStatus.QUEUED)
        canceled = connection.execute(waiting.values(status=RowStatus.CANCELED)).rowcount
        return end_job(connection, change_job(connection, job, canceled=canceled), JobStatus.CANCELED)


def _flagged_as_copies(connection: Connection, assignment_id: str | None) -> set[RowKey]:
    """When a class passes one recording round, each new copy must not rewrite and regrade all the others."""
    query = select(attempts.c.job_id, attempts.c.position).where(
        attempts.c.assignment_id == assignment_id, attempts.c.flags.contains(FlagCode.DUPLICATE.value)
    )
    return {RowKey(*each) for each in connection.execute(query)}


def commit_copies(
    database: Database, task: Task, copies: Collection[RowKey], flag: Callable[[Row], Row]
) -> bool:
    """Flag the rows that share their recording with another learner's, and end the task's job."""
    with database.write() as connection:
        if (job := remove_if_current(connection, task)) is None:
            return False
        assignment = lock_assignment(connection, job.assignment) if job.assignment else None
        new = sorted(set(copies) - _flagged_as_copies(connection, job.assignment)) if copies else []
        earlier = [row for key in new if (row := rewrite(connection, key, flag))]
        if assignment and new:
            mark_files_stale(connection, {key.job_id for key in new} - {job.id})
            regrade(connection, assignment, {row.learner for row in earlier if row.learner})
        end_job(connection, job)
    return True
