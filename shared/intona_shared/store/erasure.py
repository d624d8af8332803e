"""Finding and erasing all that an owner holds of one learner."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import orjson
from sqlalchemy import Connection, delete, literal, select, tuple_, union, update

from intona.gradebook import Learner
from intona.intake.names import split_path, stem
from intona.results import Row, RowStatus
from intona_shared.backend import Backend
from intona_shared.blobs import keep_only
from intona_shared.files import made_files_prefix, pack_key
from intona_shared.records import Extent, Job, RowKey, StoredAttempt
from intona_shared.store import tables
from intona_shared.store.attempts import rewrite
from intona_shared.store.database import Database
from intona_shared.store.ending import count_ended_rows
from intona_shared.store.gradebooks import (
    delete_gradebook,
    lock_assignment,
    mark_changed,
)
from intona_shared.store.jobs import change_job, find_job, lock_job
from intona_shared.store.lti_grades import forget_learner
from intona_shared.store.removal import delete_analyses, delete_files_job, delete_job, erase_deleted
from intona_shared.store.rows import load_row, read_job_takes, read_rows, select_rows
from intona_shared.store.tables import analyses, assignments, attempts, jobs, learner_tokens, members, rows
from intona_shared.store.worksheets import remove_from_worksheet

_QUOTED = re.compile("“[^”]*”")
_ERASED = "“(erased)”"


def rows_outside_assignments(
    database: Database, owner: str, learner: str, *, limit: int, before: RowKey | None
) -> list[StoredAttempt]:
    """Newest first."""
    query = (
        select(rows.c.job_id, rows.c.position, jobs.c.created_at, rows.c.status, rows.c.document)
        .join_from(rows, jobs)
        .where(jobs.c.owner == owner, jobs.c.assignment.is_(None), rows.c.learner == learner)
        .order_by(rows.c.job_id.desc(), rows.c.position.desc())
    )
    if before is not None:
        query = query.where(tuple_(rows.c.job_id, rows.c.position) < tuple_(*map(literal, before)))
    with database.read() as connection:
        return [
            StoredAttempt(RowKey(job_id, position), None, created_at, load_row(document, status))
            for job_id, position, created_at, status, document in connection.execute(query.limit(limit))
        ]


def places_of(database: Database, owner: str, learner: str) -> tuple[list[str], list[str]]:
    """The ids of the owner's jobs, and of the assignments, that hold anything of the learner."""
    listed = select(members.c.gradebook_id).where(members.c.learner == learner)
    in_jobs = union(listed, select(rows.c.job_id).where(rows.c.learner == learner))
    with database.read() as connection:
        job_ids = connection.scalars(select(jobs.c.id).where(jobs.c.owner == owner, jobs.c.id.in_(in_jobs)))
        owned = select(assignments.c.id).where(assignments.c.owner == owner, assignments.c.id.in_(listed))
        return list(job_ids), list(connection.scalars(owned.order_by(assignments.c.id)))


def erase_learner(backend: Backend, owner: str, learner: str) -> bool:
    """False if nothing was held. Safe to repeat after a failure."""
    database = backend.database
    job_ids, _ = places_of(database, owner, learner)
    for job_id in job_ids:
        delete_analyses(database, job_id)  # in steps, as all at once they might not fit on a full disk
        if _erase_from_job(database, job_id, learner):
            clear_leftovers(backend, job_id)
        else:
            delete_job(database, backend.blobs, job_id)
    # Looked up only now: a job that ended meanwhile has put the learner into its assignment.
    _, assignment_ids = places_of(database, owner, learner)
    for assignment_id in assignment_ids:
        _erase_from_assignment(database, assignment_id, learner)
        delete_files_job(database, backend.blobs, assignment_id)
    erase_deleted(database)
    return bool(job_ids or assignment_ids)


def _erase_from_job(database: Database, job_id: str, learner: str) -> bool:
    """False if the job holds nobody else, and so should go as a whole."""
    with database.write() as connection:
        if (job := lock_job(connection, job_id)) is None:
            return False
        every = select_rows(connection, job_id, 0, job.positions)
        theirs = {row.position: row.result for row in every if row.result.learner == learner}
        if len(theirs) == len(every):
            return False
        if job.assignment:
            lock_assignment(connection, job.assignment)
        names = _erase_from_gradebook(connection, job_id, learner, theirs.values())
        unused = [each for each in orjson.loads(job.unused_json) if not _mentions(each["message"], names)]
        for table in (rows, tables.details):
            connection.execute(delete(table).where(table.c.job_id == job_id, table.c.position.in_(theirs)))
        connection.execute(delete(analyses).where(analyses.c.source_id == job_id))
        without_names = partial(_without_names, names)
        for row in every:
            if row.position not in theirs and without_names(row.result) != row.result:
                rewrite(connection, RowKey(job_id, row.position), without_names)
        gone = Counter(row.status for row in theirs.values())
        job = change_job(
            connection,
            job,
            total=job.total - len(theirs),
            erased=job.erased + len(theirs),
            succeeded=job.succeeded - gone[RowStatus.SUCCEEDED],
            failed=job.failed - gone[RowStatus.FAILED],
            canceled=job.canceled - gone[RowStatus.CANCELED],
            revision=job.revision + 1,
            has_leftovers=True,
            unused_json=orjson.dumps(unused).decode(),
        )
        count_ended_rows(
            connection, job, succeeded=0, failed=0
        )  # the sweeper publishes any task that this adds
    return True


def _erase_from_assignment(database: Database, assignment_id: str, learner: str) -> None:
    with database.write() as connection:
        lock_assignment(connection, assignment_id)
        own = delete(attempts).where(attempts.c.assignment_id == assignment_id, attempts.c.learner == learner)
        theirs = [load_row(document) for document in connection.scalars(own.returning(attempts.c.document))]
        names = _erase_from_gradebook(connection, assignment_id, learner, theirs)
        connection.execute(delete(learner_tokens).filter_by(assignment_id=assignment_id, learner=learner))
        forget_learner(connection, assignment_id, learner)
        without_names = partial(_without_names, names)
        unscored = select(attempts.c.job_id, attempts.c.position, attempts.c.document).where(
            attempts.c.assignment_id == assignment_id, attempts.c.score.is_(None) | (attempts.c.flags != "")
        )
        for job_id, position, document in connection.execute(unscored).all():
            if without_names(row := load_row(document)) != row:
                rewrite(connection, RowKey(job_id, position), without_names)
        mark_changed(connection, assignment_id)


def _erase_from_gradebook(
    connection: Connection, gradebook_id: str, learner: str, theirs: Collection[Row]
) -> set[str]:
    """Returns what the learner and their files are called."""
    listed = select(members.c.name, members.c.lms_id).filter_by(gradebook_id=gradebook_id, learner=learner)
    people = {Learner(learner, *each) for each in connection.execute(listed)}
    people |= {Learner(learner, row.student, row.lms_id) for row in theirs}
    delete_gradebook(connection, gradebook_id, learner)
    for person in people:
        remove_from_worksheet(connection, gradebook_id, person)
    stems = {stem(split_path(row.audio_file or "")[-1]) for row in theirs}
    return {name.casefold() for name in (learner, *stems, *(person.name for person in people)) if name}


def _mentions(text: str, names: set[str]) -> bool:
    return any(name in text.casefold() for name in names)


def _without_names(names: set[str], row: Row) -> Row:
    """A classmate's message may quote one of the learner's files, as the nearest name or an equal match."""

    def cleaned(message: str) -> str:
        own = f"“{row.audio_file}”"
        return _QUOTED.sub(
            lambda quote: _ERASED if quote[0] != own and _mentions(quote[0], names) else quote[0],
            message,
        )

    return replace(
        row,
        error=row.error and replace(row.error, message=cleaned(row.error.message)),
        flags=tuple(replace(flag, message=cleaned(flag.message)) for flag in row.flags),
    )


def clear_leftovers(backend: Backend, job_id: str) -> None:
    """Remove the files that were made before a job's rows changed, and the audio of erased rows."""
    while (job := find_job(backend.database, job_id)) and job.has_leftovers:
        if job.erased:
            _rewrite_pack(backend, job)
        backend.blobs.remove(made_files_prefix(job.id))
        with backend.database.write() as connection:
            # Races with another erasure, whose pack ours may just have replaced: then we go round again.
            this_job = update(jobs).where(jobs.c.id == job.id)
            connection.execute(this_job.values(has_leftovers=jobs.c.revision != job.revision))


def clear_all_leftovers(backend: Backend) -> None:
    with backend.database.read() as connection:
        job_ids = connection.scalars(select(jobs.c.id).where(jobs.c.has_leftovers)).all()
    for job_id in job_ids:
        clear_leftovers(backend, job_id)


def _rewrite_pack(backend: Backend, job: Job) -> None:
    """Keep each file that is still used at its offset. The sheet and unused uploads go too."""
    used: set[Extent] = set()
    for holder in (
        *read_rows(backend.database, job.id, 0, job.positions),
        *read_job_takes(backend.database, job.id),
    ):
        used |= {value for value in vars(holder).values() if isinstance(value, Extent)}
    keep_only(backend.settings, backend.blobs, pack_key(job.id), used)
