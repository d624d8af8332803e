"""An assignment's attempts. Each is a copy of a job's row, and outlives that job and its audio."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    delete,
    func,
    insert,
    literal,
    select,
    tuple_,
    update,
)

from intona.flags import FlagCode
from intona.gradebook import Learner, attempt_of
from intona.results import Row, RowStatus
from intona_shared.errors import Problem, no_such
from intona_shared.records import Assignment, Job, JobKind, RowKey, StoredAttempt, StoredRow
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import (
    accepted_attempts,
    enrol,
    lock_assignment,
    regrade,
    without_audio,
)
from intona_shared.store.jobs import change_job, lock_job
from intona_shared.store.rows import load_row, rewrite_rows, select_fingerprints, select_rows, stored_json
from intona_shared.store.tables import attempts, jobs

RATE_SECONDS = 60
_WHOLE = select(*attempts.c["job_id", "position", "assignment_id", "created_at", "document"])
_OWN = select(func.count(), func.min(attempts.c.created_at)).where(
    attempts.c.assignment_id == bindparam("assignment"), attempts.c.learner == bindparam("learner")
)
_USED = _OWN.where(
    attempts.c.sent_no == bindparam("sentence"), attempts.c.pending | attempts.c.score.is_not(None)
)
_RECENT = _OWN.where(attempts.c.created_at > bindparam("since"))
_ADD = insert(attempts)
_RELEASE = delete(attempts).where(attempts.c.job_id == bindparam("job"), attempts.c.pending)
_IS_ENDED = (
    (attempts.c.job_id == bindparam("job")) & (attempts.c.position == bindparam("at")) & ~attempts.c.pending
)
_DOCUMENT, _REWRITE = select(attempts.c.document).where(_IS_ENDED), update(attempts).where(_IS_ENDED)
_NAMED_JOBS = select(jobs.c.id).where(jobs.c.id.in_(bindparam("jobs", expanding=True)))
_MARK_STALE = (
    update(jobs)
    .where(jobs.c.id.in_(_NAMED_JOBS.with_for_update(key_share=True, skip_locked=True)))
    .values(revision=jobs.c.revision + 1, has_leftovers=True)
)


def _is(key: RowKey) -> ColumnElement[bool]:
    return (attempts.c.job_id == key.job_id) & (attempts.c.position == key.position)


def _columns(row: Row) -> dict[str, Any]:
    graded = attempt_of(row, "")
    return {
        "learner": row.learner,
        "sent_no": graded.sent_no,
        "pending": row.status == RowStatus.QUEUED,
        "score": row.score,
        "flags": " ".join(graded.flags),
        "feedback": graded.feedback,
        "document": stored_json(row),
    }


def _new(job: Job, row: StoredRow, fingerprint: bytes | None = None) -> dict[str, Any]:
    key = {"job_id": job.id, "position": row.position, "assignment_id": job.assignment}
    return key | {"created_at": job.created_at, "fingerprint": fingerprint} | _columns(row.result)


def _person(row: Row) -> Learner:
    return Learner(row.learner, row.student, row.lms_id)


def reserve_attempt(
    connection: Connection, assignment: Assignment, job: Job, row: StoredRow, per_minute: int
) -> None:
    """Count a learner's post against the assignment's limits. Its lock makes concurrent posts take turns.

    An attempt that ends with no score, such as a silent recording, uses none of `max_attempts`.
    """
    now = time.time()
    if assignment.due_at is not None and now > assignment.due_at:
        raise Problem(409, "past_due", "The assignment is past its due date, and takes no more attempts.")
    own = {"assignment": assignment.id, "learner": row.result.learner}
    if assignment.max_attempts is not None:
        used, _ = connection.execute(_USED, own | {"sentence": row.result.sent_no}).one()
        if used >= assignment.max_attempts:
            detail = f"All {assignment.max_attempts} attempts at this sentence have been used."
            raise Problem(409, "too_many_attempts", detail)
    recent, oldest = connection.execute(_RECENT, own | {"since": now - RATE_SECONDS}).one()
    if recent >= per_minute:
        wait = max(1, math.ceil(oldest + RATE_SECONDS - now))
        raise Problem(429, "too_many_posts", "That is too many recordings in a minute.", retry_after=wait)
    connection.execute(_ADD, _new(job, row))


def record_attempts(connection: Connection, job: Job) -> None:
    """Copy an ended job's rows into its assignment, and grade their learners again."""
    assignment = lock_assignment(connection, job.assignment or "")
    ended = [
        row
        for row in select_rows(connection, job.id, 0, job.positions)
        if row.result.status != RowStatus.CANCELED
    ]
    fingerprints = select_fingerprints(connection, job.id)
    release_attempts(connection, job.id)
    if ended:
        connection.execute(_ADD, [_new(job, row, fingerprints.get(row.position)) for row in ended])
    absent = without_audio(connection, job.id) if job.kind == JobKind.BATCH else []
    people = [*absent, *(_person(row.result) for row in ended)]
    enrol(connection, assignment.id, people)
    regrade(connection, assignment, {person.learner for person in people if person.learner})


def release_attempts(connection: Connection, job_id: str) -> None:
    """Give back what a job has reserved."""
    connection.execute(_RELEASE, {"job": job_id})


def _load(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[StoredAttempt]:
    found = connection.execute(query).all()
    return [StoredAttempt(RowKey(job, at), book, made, load_row(row)) for job, at, book, made, row in found]


def find_attempt(database: Database, assignment_id: str, key: RowKey) -> StoredAttempt | None:
    with database.read() as connection:
        return next(
            iter(_load(connection, _WHOLE.where(_is(key), attempts.c.assignment_id == assignment_id))), None
        )


def list_attempts(
    database: Database,
    assignment_ids: Collection[str],
    *,
    limit: int | None = None,
    before: RowKey | None = None,
    learner: str | None = None,
    sent_no: str | None = None,
    to_check: bool = False,
) -> list[StoredAttempt]:
    """Newest first. `to_check` keeps those with an unaccepted flag, no score or no learner."""
    query = _WHOLE.where(attempts.c.assignment_id.in_(assignment_ids))
    if before is not None:
        query = query.where(tuple_(attempts.c.job_id, attempts.c.position) < tuple_(*map(literal, before)))
    if learner is not None:
        query = query.where(attempts.c.learner == learner)
    if sent_no is not None:
        query = query.where(attempts.c.sent_no == sent_no)
    if to_check:
        accepted = [(*key, learner) for key, learner in accepted_attempts(database, assignment_ids)]
        is_accepted = tuple_(*attempts.c["job_id", "position", "learner"]).in_(accepted)
        is_odd = (
            ((attempts.c.flags != "") & ~is_accepted)
            | attempts.c.score.is_(None)
            | attempts.c.learner.is_(None)
        )
        query = query.where(~attempts.c.pending, is_odd)
    with database.read() as connection:
        return _load(
            connection, query.order_by(attempts.c.job_id.desc(), attempts.c.position.desc()).limit(limit)
        )


def rewrite(connection: Connection, key: RowKey, change: Callable[[Row], Row]) -> Row | None:
    """Change a row in its job and in its assignment, wherever it still is. Returns the attempt's new row."""
    rewrite_rows(connection, key.job_id, [key.position], change)
    this = {"job": key.job_id, "at": key.position}
    if (document := connection.scalar(_DOCUMENT, this)) is None:
        return None
    connection.execute(_REWRITE, this | _columns(row := change(load_row(document))))
    return row


def mark_files_stale(connection: Connection, job_ids: Collection[str]) -> None:
    """A job whose lock is held has no files yet, or is being deleted, and waiting for it could deadlock."""
    connection.execute(_MARK_STALE, {"jobs": list(job_ids)})


def move_attempt(database: Database, attempt: StoredAttempt, learner: str) -> None:
    """Give an ended attempt to another learner, which also settles any doubt about whose it is."""

    def moved(row: Row) -> Row:
        flags = tuple(flag for flag in row.flags if flag.code != FlagCode.STUDENT_UNCLEAR)
        return replace(row, learner=learner, student=None, lms_id=None, flags=flags)

    with database.write() as connection:
        if job := lock_job(connection, attempt.key.job_id):
            change_job(connection, job, revision=job.revision + 1, has_leftovers=True)
        assignment = lock_assignment(connection, attempt.assignment_id or "")
        before = connection.scalar(select(attempts.c.learner).where(_is(attempt.key)))
        if rewrite(connection, attempt.key, moved) is None:
            raise no_such("attempt")
        enrol(connection, assignment.id, [Learner(learner)])
        regrade(connection, assignment, {learner, before or learner})


def delete_attempt(database: Database, attempt: StoredAttempt) -> None:
    with database.write() as connection:
        assignment = lock_assignment(connection, attempt.assignment_id or "")
        learner = connection.scalar(delete(attempts).where(_is(attempt.key)).returning(attempts.c.learner))
        regrade(connection, assignment, [learner] if learner else [])
