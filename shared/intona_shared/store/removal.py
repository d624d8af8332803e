"""Deleting jobs and sets. Each owns its blobs, so only a set that jobs use has to wait.

An id goes into `trash` before its blobs are written and again when its job is deleted. Whatever a
crash or a late worker leaves under that id is then removed when the entry falls due.
"""

import time

from sqlalchemy import Connection, delete, exists, insert, select, update

from intona_shared.blobs import Blobs
from intona_shared.store.database import Database
from intona_shared.store.tables import jobs, trash

UPLOAD_SECONDS = 6 * 3600  # more than storing the largest upload can take
LATE_WRITER_SECONDS = 600
AT_ONCE = 100

_users = jobs.alias("users")
_IS_UNUSED = ~exists().where(_users.c.reference_set == jobs.c.id)


def _add_to_trash(connection: Connection, job_id: str, delay: float) -> None:
    connection.execute(insert(trash), {"job_id": job_id, "due_at": time.time() + delay})


def reserve_blobs(database: Database, job_id: str) -> None:
    """Call before storing the audio of a job that is not yet admitted."""
    with database.write() as connection:
        _add_to_trash(connection, job_id, UPLOAD_SECONDS)


def delete_job(database: Database, blobs: Blobs, job_id: str) -> None:
    """Delete a job or set. A set that jobs still use is hidden now and removed after the last of them."""
    with database.write() as connection:
        hide = update(jobs).where(jobs.c.id == job_id).values(withdrawn=True)
        used_set = connection.scalar(hide.returning(jobs.c.reference_set))
        if not connection.execute(delete(jobs).where(jobs.c.id == job_id, _IS_UNUSED)).rowcount:
            return
        _add_to_trash(connection, job_id, LATE_WRITER_SECONDS)
        is_withdrawn = used_set and connection.scalar(select(jobs.c.withdrawn).where(jobs.c.id == used_set))
    blobs.remove_job(job_id)
    if used_set and is_withdrawn:
        delete_job(database, blobs, used_set)


def erase_deleted(database: Database) -> None:
    """Deleted rows stay readable in SQLite's write-ahead log until it is emptied."""
    database.pragma("wal_checkpoint(TRUNCATE)")


def delete_expired(database: Database, blobs: Blobs) -> int:
    expired = select(jobs.c.id).where(jobs.c.expires_at <= time.time(), jobs.c.finished_at.is_not(None))
    abandoned_sets = select(jobs.c.id).where(jobs.c.withdrawn, _IS_UNUSED)
    with database.read() as connection:
        job_ids = [*connection.scalars(expired.limit(AT_ONCE)), *connection.scalars(abandoned_sets)]
    for job_id in job_ids:
        delete_job(database, blobs, job_id)
    if job_ids:
        erase_deleted(database)
    return len(job_ids)


def empty_trash(database: Database, blobs: Blobs) -> None:
    with database.read() as connection:
        due = connection.scalars(
            select(trash.c.job_id).where(trash.c.due_at <= time.time()).limit(AT_ONCE)
        ).all()
    for job_id in due:
        blobs.remove_job(job_id)
        with database.write() as connection:
            connection.execute(delete(trash).where(trash.c.job_id == job_id))
