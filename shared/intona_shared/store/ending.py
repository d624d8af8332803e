"""Moving a job to its end."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, delete, select, update

from intona.flags import FlagCode
from intona.results import Profile, Row, RowStatus
from intona_shared.records import (
    SINGLE_ROW_KINDS,
    Job,
    JobKind,
    JobStatus,
    RowKey,
    RowOutcome,
    StoredAnalysis,
    Task,
    TaskKind,
)
from intona_shared.store.analyses import insert_analyses
from intona_shared.store.attempts import mark_files_stale, record_attempts, rewrite
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import lock_assignment, regrade
from intona_shared.store.jobs import change_job, lock_job
from intona_shared.store.metrics import add_to_counters
from intona_shared.store.rows import end_rows, rewrite_rows
from intona_shared.store.tables import attempts, rows, tasks
from intona_shared.store.tasks import (
    Claim,
    Lease,
    claim_in,
    queue_task,
    remove_if_current,
    remove_task,
    requeue,
)

_COPIES_TASK = select(tasks.c.id).where(tasks.c.job_id == bindparam("job"), tasks.c.kind == TaskKind.COPIES)
_JOBS_AT_ONCE = 500
_FLAGGED_AS_COPIES = select(attempts.c.job_id, attempts.c.position).where(
    attempts.c.job_id.in_(bindparam("jobs", expanding=True)),
    attempts.c.flags.contains(FlagCode.DUPLICATE.value),
)


def commit_rows(
    database: Database,
    claimed: Job,
    task: Task,
    outcomes: Sequence[RowOutcome],
    analyses: Sequence[StoredAnalysis],
    counts: Mapping[str, float],
    lease: Lease,
) -> list[Claim] | None:
    """The task's removal and its rows' results are one transaction, so each row ends exactly once.

    Returns the task to run next, if any, which the same transaction claims. None if `task` is no longer ours.
    """
    with database.write() as connection:
        if (job := lock_job(connection, task.job_id)) is None:
            return None
        if job.erased != claimed.erased:  # some of these rows may have been erased meanwhile
            requeue(connection, task, crashes=task.crashes)
            following = [task]
        elif remove_task(connection, task):
            insert_analyses(database, connection, job.owner, analyses)
            job, following = record_outcomes(connection, job, outcomes, counts)
        else:
            return None
        return [claim for each in following if (claim := claim_in(connection, job, each.id, lease))]


def record_outcomes(
    connection: Connection, job: Job, outcomes: Sequence[RowOutcome], counts: Mapping[str, float]
) -> tuple[Job, list[Task]]:
    end_rows(connection, job.id, outcomes)
    ended = Counter(outcome.result.status for outcome in outcomes)
    job, released = count_ended_rows(
        connection, job, succeeded=ended[RowStatus.SUCCEEDED], failed=ended[RowStatus.FAILED]
    )
    add_to_counters(connection, {**counts, **{f"rows:{status}": n for status, n in ended.items()}})
    return job, released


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
    # With no new row, as after an erasure, the job may be at this step already.
    if not (succeeded or failed) and connection.scalar(_COPIES_TASK, {"job": job.id}):
        return job, []
    return job, [queue_task(connection, job.id, TaskKind.COPIES, "")]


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


def _not_yet_flagged(connection: Connection, copies: Collection[RowKey]) -> list[RowKey]:
    """When a class passes one recording round, each new copy must not rewrite and regrade all the others."""
    left, job_ids = set(copies), list({key.job_id for key in copies})
    for start in range(0, len(job_ids), _JOBS_AT_ONCE):
        flagged = connection.execute(_FLAGGED_AS_COPIES, {"jobs": job_ids[start : start + _JOBS_AT_ONCE]})
        left -= {RowKey(*each) for each in flagged}
    return sorted(left)


def _flag_copies(
    connection: Connection, job: Job, copies: Collection[RowKey], flag: Callable[[Row], Row]
) -> None:
    """The job's own rows are not yet attempts. Those of other jobs are in its assignment."""
    # Before any row is written, since another job's search may be flagging the same ones.
    assignment = lock_assignment(connection, job.assignment) if job.assignment else None
    rewrite_rows(connection, job.id, sorted(key.position for key in copies if key.job_id == job.id), flag)
    others = {key for key in copies if key.job_id != job.id}
    if assignment and others and (new := _not_yet_flagged(connection, others)):
        earlier = [row for key in new if (row := rewrite(connection, key, flag))]
        mark_files_stale(connection, {key.job_id for key in new})
        regrade(connection, assignment, {row.learner for row in earlier if row.learner})


def commit_copies(
    database: Database, task: Task, copies: Collection[RowKey], flag: Callable[[Row], Row]
) -> bool:
    """Flag the rows that share their recording with another learner's, and end the task's job."""
    with database.write() as connection:
        if (job := remove_if_current(connection, task)) is None:
            return False
        if copies:
            _flag_copies(connection, job, copies, flag)
        end_job(connection, job)
    return True
