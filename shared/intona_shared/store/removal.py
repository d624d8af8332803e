"""Deleting jobs and sets. Each owns its blobs, so only a set that jobs use has to wait.

An id goes into `trash` before its blobs are written and again when its job or set is deleted. Whatever a
crash or a late worker leaves under that id is then removed when the entry falls due.
"""

import time

from sqlalchemy import Connection, delete, exists, insert, select, update

from intona_shared.blobs import Blobs
from intona_shared.records import Assignment
from intona_shared.store.attempts import release_attempts
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import delete_gradebook
from intona_shared.store.jobs import files_job_id
from intona_shared.store.tables import analyses, assignments, jobs, reference_sets, trash

UPLOAD_SECONDS = 6 * 3600  # more than storing the largest upload can take
LATE_WRITER_SECONDS = 600
AT_ONCE = 100

_IS_ABANDONED = (
    reference_sets.c.hidden
    & ~exists().where(jobs.c.reference_set == reference_sets.c.id)
    & ~exists().where(assignments.c.reference_set == reference_sets.c.id)
)


def _add_to_trash(connection: Connection, job_id: str, delay: float) -> None:
    connection.execute(delete(trash).where(trash.c.job_id == job_id))
    connection.execute(insert(trash), {"job_id": job_id, "due_at": time.time() + delay})


def reserve_blobs(database: Database, job_id: str) -> None:
    """Call before storing the audio of a job that is not yet admitted."""
    with database.write() as connection:
        _add_to_trash(connection, job_id, UPLOAD_SECONDS)


def _forget(connection: Connection, source_id: str) -> None:
    """What goes with a job or a set, besides the rows that cascade."""
    connection.execute(delete(analyses).where(analyses.c.source_id == source_id))
    _add_to_trash(connection, source_id, LATE_WRITER_SECONDS)


def delete_job(database: Database, blobs: Blobs, job_id: str) -> None:
    with database.write() as connection:
        deleted = connection.execute(
            delete(jobs).where(jobs.c.id == job_id).returning(jobs.c.reference_set)
        ).first()
        if deleted is None:
            return
        release_attempts(connection, job_id)
        delete_gradebook(connection, job_id)
        _forget(connection, job_id)
    blobs.remove(job_id)
    if deleted.reference_set:
        _remove_if_abandoned(database, blobs, deleted.reference_set)


def delete_set(database: Database, blobs: Blobs, set_id: str) -> None:
    """A set that jobs or assignments still use is hidden now, and removed after the last of them."""
    with database.write() as connection:
        connection.execute(update(reference_sets).where(reference_sets.c.id == set_id).values(hidden=True))
    delete_files_job(database, blobs, set_id)
    _remove_if_abandoned(database, blobs, set_id)


def delete_files_job(database: Database, blobs: Blobs, source_id: str) -> None:
    """Remove the files that were made of a set or an assignment."""
    delete_job(database, blobs, files_job_id(source_id))


def delete_assignment(database: Database, blobs: Blobs, assignment: Assignment) -> None:
    """Its jobs go first, one at a time, and any that arrive meanwhile after them."""
    its_jobs = select(jobs.c.id).where(jobs.c.assignment == assignment.id)
    this = assignments.c.id == assignment.id
    while True:
        with database.write() as connection:
            connection.execute(select(assignments.c.id).where(this).with_for_update())
            if not (job_ids := connection.scalars(its_jobs).all()):
                connection.execute(delete(assignments).where(this))
                delete_gradebook(connection, assignment.id)
                break
        for job_id in job_ids:
            delete_job(database, blobs, job_id)
    delete_files_job(database, blobs, assignment.reference_set)
    _remove_if_abandoned(database, blobs, assignment.reference_set)


def _remove_if_abandoned(database: Database, blobs: Blobs, set_id: str) -> None:
    with database.write() as connection:
        if not connection.execute(
            delete(reference_sets).where(reference_sets.c.id == set_id, _IS_ABANDONED)
        ).rowcount:
            return
        _forget(connection, set_id)
    blobs.remove(set_id)


def erase_deleted(database: Database) -> None:
    """Deleted rows stay readable in SQLite's write-ahead log until it is emptied."""
    database.pragma("wal_checkpoint(TRUNCATE)")


def delete_expired(database: Database, blobs: Blobs) -> int:
    expired = select(jobs.c.id).where(jobs.c.expires_at <= time.time(), jobs.c.finished_at.is_not(None))
    with database.read() as connection:
        job_ids = connection.scalars(expired.limit(AT_ONCE)).all()
        set_ids = connection.scalars(select(reference_sets.c.id).where(_IS_ABANDONED)).all()
    for job_id in job_ids:
        delete_job(database, blobs, job_id)
    for set_id in set_ids:
        _remove_if_abandoned(database, blobs, set_id)
    if job_ids or set_ids:
        erase_deleted(database)
    return len(job_ids) + len(set_ids)


def empty_trash(database: Database, blobs: Blobs) -> None:
    with database.read() as connection:
        due = connection.scalars(
            select(trash.c.job_id).where(trash.c.due_at <= time.time()).limit(AT_ONCE)
        ).all()
    for job_id in due:
        blobs.remove(job_id)
        with database.write() as connection:
            connection.execute(delete(trash).where(trash.c.job_id == job_id))
