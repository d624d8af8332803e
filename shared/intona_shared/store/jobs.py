"""Finding, locking and changing a job."""

import hashlib
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, or_, select, update

from intona_shared.records import Job
from intona_shared.store.database import Database
from intona_shared.store.tables import jobs, trash

# Expiry takes effect at once, though the sweeper removes the data a moment later.
VISIBLE = select(jobs).where(or_(jobs.c.finished_at.is_(None), jobs.c.expires_at > bindparam("now")))
_FIND = VISIBLE.where(jobs.c.id == bindparam("job"))
_FIND_BY_KEY = VISIBLE.where(jobs.c.owner == bindparam("owner"), jobs.c.idempotency_key == bindparam("key"))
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


def find_jobs(database: Database, job_ids: Collection[str]) -> dict[str, Job]:
    with database.read() as connection:
        found = connection.execute(VISIBLE.where(jobs.c.id.in_(job_ids)), {"now": time.time()})
        return {each.id: Job(*each) for each in found}


def find_by_idempotency_key(database: Database, owner: str, key: str) -> Job | None:
    with database.read() as connection:
        found = connection.execute(_FIND_BY_KEY, {"owner": owner, "key": key, "now": time.time()}).first()
    return Job(*found) if found else None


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


def files_job_id(source_id: str) -> str:
    """No real id starts like this, as ids start with the time."""
    return f"f{source_id[1:]}"


def keep_files_job(database: Database, job: Job) -> None:
    """Add the job under which a set's or an assignment's files are made, or put off its expiry."""
    add = database.upsert(jobs).on_conflict_do_update(
        index_elements=["id"], set_={"expires_at": job.expires_at}
    )
    with database.write() as connection:
        connection.execute(add, vars(job))
        connection.execute(delete(trash).where(trash.c.job_id == job.id))
