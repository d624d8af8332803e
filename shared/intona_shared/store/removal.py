"""Deleting jobs and sets. Each owns its blobs, so only a set that jobs use has to wait.

An id goes into `trash` before its blobs are written and again when its job or set is deleted. Whatever a
crash or a late worker leaves under that id is then removed when the entry falls due.

SQLite first writes whatever it deletes to its log. So a large job goes out of sight at once, and out of
the database in steps that each need little room. Expiry finishes any that was interrupted.
"""

import time
from itertools import accumulate, count

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    tuple_,
    update,
)

from intona_shared.blobs import Blobs
from intona_shared.records import Assignment, Job, TaskState
from intona_shared.store.attempts import release_attempts
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import delete_gradebook
from intona_shared.store.jobs import change_job, files_job_id, lock_job
from intona_shared.store.tables import (
    analyses,
    assignments,
    attempts,
    details,
    jobs,
    reference_sets,
    rows,
    tasks,
    trash,
)

UPLOAD_SECONDS = 6 * 3600  # more than storing the largest upload can take
LATE_WRITER_SECONDS = 600
AT_ONCE = 100
STEP_BYTES = 1 << 20
STEP_ROWS = 500
ERASING_PATIENCE_SECONDS = 0.5

# The tables that grow with a job, a set or an assignment: the column that names it, and a row's size.
_Bulk = tuple[Column[str], ColumnElement[int]]
_ANALYSES: _Bulk = analyses.c.source_id, func.length(analyses.c.data)
_ATTEMPTS: _Bulk = (
    attempts.c.assignment_id,
    func.length(attempts.c.document) + func.coalesce(func.length(attempts.c.fingerprint), 0),
)
_OF_A_JOB: tuple[_Bulk, ...] = (
    (tasks.c.job_id, literal(0)),
    _ANALYSES,
    (details.c.job_id, func.length(details.c.data)),
    (rows.c.job_id, func.length(rows.c.document) + func.coalesce(func.length(rows.c.fingerprint), 0)),
)

_IS_ABANDONED = (
    reference_sets.c.hidden
    & ~exists().where(jobs.c.reference_set == reference_sets.c.id)
    & ~exists().where(assignments.c.reference_set == reference_sets.c.id)
)
_ADD_TO_TRASH = insert(trash)


def _add_to_trash(connection: Connection, job_id: str, delay: float) -> None:
    connection.execute(delete(trash).where(trash.c.job_id == job_id))
    connection.execute(_ADD_TO_TRASH, {"job_id": job_id, "due_at": time.time() + delay})


def reserve_blobs(database: Database, job_id: str) -> None:
    """Call before storing the audio of a new job or set that is not yet admitted."""
    with database.write() as connection:
        connection.execute(_ADD_TO_TRASH, {"job_id": job_id, "due_at": time.time() + UPLOAD_SECONDS})


def _has_deleted_all(connection: Connection, source_id: str, *bulk: _Bulk) -> bool:
    """Take one step in deleting these tables' rows."""
    for holder, size in bulk:
        table = holder.table
        some = select(size, *table.primary_key).where(holder == source_id).limit(STEP_ROWS)
        found = connection.execute(some).all()
        taken = max(1, sum(total <= STEP_BYTES for total in accumulate(each[0] for each in found)))
        if taken < len(found) or taken == STEP_ROWS:
            chosen = tuple_(*table.primary_key).in_([each[1:] for each in found[:taken]])
            connection.execute(delete(table).where(holder == source_id, chosen))
            return False
        if found:
            connection.execute(delete(table).where(holder == source_id))
    return True


def _between_steps(database: Database) -> None:
    if not database.has_room_for_rows():
        erase_deleted(database)  # only then does the file shrink


def _hide(connection: Connection, job: Job) -> None:
    """Make the job one that has expired, and that no worker has in hand."""
    connection.execute(delete(tasks).where(tasks.c.job_id == job.id, tasks.c.state != TaskState.HELD))
    ended = job.finished_at or time.time()
    change_job(connection, job, finished_at=ended, expires_at=0, webhook_due_at=None, idempotency_key=None)


def delete_job(database: Database, blobs: Blobs, job_id: str) -> None:
    for step in count():
        with database.write() as connection:
            if (job := lock_job(connection, job_id)) is None:
                return
            release_attempts(connection, job_id)
            if is_gone := _has_deleted_all(connection, job_id, *_OF_A_JOB):
                connection.execute(delete(jobs).where(jobs.c.id == job_id))
                delete_gradebook(connection, job_id)
                _add_to_trash(connection, job_id, LATE_WRITER_SECONDS)
            else:
                _hide(connection, job)
        if is_gone or step == 0:
            blobs.remove(job_id)
        _between_steps(database)
        if is_gone:
            break
    if job and job.reference_set:
        _remove_if_abandoned(database, blobs, job.reference_set)


def delete_analyses(database: Database, source_id: str) -> None:
    """Of a job or a set. They are only a cache, so this is safe at any time."""
    is_done = False
    while not is_done:
        with database.write() as connection:
            is_done = _has_deleted_all(connection, source_id, _ANALYSES)
        _between_steps(database)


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
            job_ids = connection.scalars(its_jobs).all()
            if not job_ids and _has_deleted_all(connection, assignment.id, _ATTEMPTS):
                connection.execute(delete(assignments).where(this))
                delete_gradebook(connection, assignment.id)
                break
        _between_steps(database)
        for job_id in job_ids:
            delete_job(database, blobs, job_id)
    delete_files_job(database, blobs, assignment.reference_set)
    _remove_if_abandoned(database, blobs, assignment.reference_set)


def _remove_if_abandoned(database: Database, blobs: Blobs, set_id: str) -> None:
    abandoned = (reference_sets.c.id == set_id) & _IS_ABANDONED
    with database.read() as connection:
        if connection.scalar(select(reference_sets.c.id).where(abandoned)) is None:
            return
    delete_analyses(database, set_id)
    with database.write() as connection:
        if not connection.execute(delete(reference_sets).where(abandoned)).rowcount:
            return
        connection.execute(delete(analyses).where(analyses.c.source_id == set_id))
        _add_to_trash(connection, set_id, LATE_WRITER_SECONDS)
    blobs.remove(set_id)


def erase_deleted(database: Database) -> None:
    """Call after deleting, so that nothing of it stays in the database's files."""
    database.empty_log(patience=ERASING_PATIENCE_SECONDS)


def delete_expired(database: Database, blobs: Blobs) -> int:
    expired = select(jobs.c.id).where(jobs.c.expires_at <= time.time(), jobs.c.finished_at.is_not(None))
    with database.read() as connection:
        job_ids = connection.scalars(expired.limit(AT_ONCE)).all()
        set_ids = connection.scalars(select(reference_sets.c.id).where(_IS_ABANDONED)).all()
    if job_ids or set_ids:
        database.make_room()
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
