"""Finding a job, and moving it to its end."""

import hashlib
import time
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, or_, select, update

from intona.results import RowStatus
from intona_shared.records import SINGLE_ROW_KINDS, Job, JobKind, JobStatus, TaskKind
from intona_shared.store.database import Database
from intona_shared.store.tables import jobs, rows, tags, tasks

# Expiry takes effect at once, though the sweeper removes the data a moment later.
_VISIBLE = select(jobs).where(or_(jobs.c.finished_at.is_(None), jobs.c.expires_at > bindparam("now")))
_FIND = _VISIBLE.where(jobs.c.id == bindparam("job"))
_LOCK = select(jobs).where(jobs.c.id == bindparam("job")).with_for_update(key_share=True)
_CHANGE = update(jobs).where(jobs.c.id == bindparam("job"))
_WAITING_ROWS = select(func.coalesce(func.sum(jobs.c.total - jobs.c.succeeded - jobs.c.failed), 0)).where(
    jobs.c.owner == bindparam("owner"), jobs.c.finished_at.is_(None)
)


def tag_digest(tag: str) -> str:
    return hashlib.sha256(tag.encode()).hexdigest()[:32]


def find_job(database: Database, job_id: str) -> Job | None:
    """Any owner's job. Callers that act for an owner must compare `Job.owner`."""
    with database.read() as connection:
        found = connection.execute(_FIND, {"job": job_id, "now": time.time()}).first()
    return Job(*found) if found else None


def find_by_idempotency_key(database: Database, owner: str, key: str) -> Job | None:
    query = _VISIBLE.where(jobs.c.owner == owner, jobs.c.idempotency_key == key)
    with database.read() as connection:
        found = connection.execute(query, {"now": time.time()}).first()
    return Job(*found) if found else None


def list_jobs(
    database: Database,
    owner: str,
    *,
    limit: int,
    before: str | None = None,
    status: str | None = None,
    tag: str | None = None,
) -> list[Job]:
    """Newest first."""
    query = _VISIBLE.where(jobs.c.owner == owner, jobs.c.kind != JobKind.REFERENCE_CHECK)
    if before is not None:
        query = query.where(jobs.c.id < before)
    if status is not None:
        query = query.where(jobs.c.status == status)
    if tag is not None:
        query = query.where(jobs.c.id.in_(select(tags.c.job_id).where(tags.c.digest == tag_digest(tag))))
    with database.read() as connection:
        found = connection.execute(query.order_by(jobs.c.id.desc()).limit(limit), {"now": time.time()})
        return [Job(*each) for each in found]


def waiting_rows(database: Database, owner: str) -> int:
    with database.read() as connection:
        return int(connection.execute(_WAITING_ROWS, {"owner": owner}).scalar_one())


def lock_job(connection: Connection, job_id: str) -> Job | None:
    """Hold the job until the transaction ends, so that commits, cancels and deletes take turns."""
    found = connection.execute(_LOCK, {"job": job_id}).first()
    return Job(*found) if found else None


def change_job(connection: Connection, job: Job, **changes: Any) -> Job:
    connection.execute(_CHANGE, {"job": job.id, **changes})
    return replace(job, **changes)


def _ending(job: Job, status: JobStatus) -> dict[str, Any]:
    now = time.time()
    ending = {"status": status, "finished_at": now, "webhook_due_at": now if job.webhook_url else None}
    # The time to fetch results counts from the end, however long the job waited.
    return ending | {"expires_at": now + job.expires_at - job.created_at}


def count_ended_rows(connection: Connection, job: Job, *, succeeded: int, failed: int) -> Job:
    """Add to a locked job's counts, and end it with its last row."""
    counts = {"succeeded": job.succeeded + succeeded, "failed": job.failed + failed}
    if sum(counts.values()) < job.total:
        return change_job(connection, job, **counts)
    fails_with_a_row = job.kind in (*SINGLE_ROW_KINDS, JobKind.REFERENCE_CHECK)
    status = JobStatus.FAILED if counts["failed"] and fails_with_a_row else JobStatus.SUCCEEDED
    return change_job(connection, job, **counts, **_ending(job, status))


def cancel_job(database: Database, job_id: str) -> Job | None:
    """Rows that have ended keep their results. A job that has ended is returned as it is."""
    with database.write() as connection:
        job = lock_job(connection, job_id)
        if job is None or job.finished_at is not None:
            return job
        # Without its task, a worker that is still on a chunk cannot commit it.
        connection.execute(delete(tasks).where(tasks.c.job_id == job_id, tasks.c.kind == TaskKind.ROWS))
        waiting = update(rows).where(rows.c.job_id == job_id, rows.c.status == RowStatus.QUEUED)
        canceled = connection.execute(waiting.values(status=RowStatus.CANCELED)).rowcount
        return change_job(connection, job, canceled=canceled, **_ending(job, JobStatus.CANCELED))
