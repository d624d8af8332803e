"""Who is in a gradebook, what the teacher has said of them, and their grades.

A gradebook has the id of its assignment or of its plain job. A job's grades are worked out from its rows
when they are read. An assignment's are stored for each learner, in the transaction that changes them, so
that a page of them costs one query. Whoever changes them holds the assignment's lock, and takes any job's
lock before that one.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import msgspec
from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from intona.gradebook import (
    GRADED_FIELDS,
    Attempt,
    Gradebook,
    Learner,
    LearnerGrade,
    Missing,
    Override,
    grade_learner,
    make_gradebook,
    sort_key,
    summarize_sentences,
)
from intona.results import Row
from intona_shared.errors import no_such
from intona_shared.lti.records import Cause
from intona_shared.records import Assignment, Job, JobKind, RowKey, attempt_id
from intona_shared.store.database import Database
from intona_shared.store.jobs import change_job, lock_job
from intona_shared.store.lti_grades import queue_grades
from intona_shared.store.narrowing import LearnersQuery, narrow_decoder
from intona_shared.store.reference_sets import sentence_texts
from intona_shared.store.rows import scan_rows
from intona_shared.store.tables import assignments, attempts, members, overrides, worksheets

WHOLE_GRADE = ""  # in place of a sentence's label
_GRADE = msgspec.json.Decoder(LearnerGrade)
_GRADED = narrow_decoder(Row, "status", *GRADED_FIELDS)
_ADD_MEMBER = insert(members)
_STORE_GRADE = update(members).where(
    members.c.gradebook_id == bindparam("book"), members.c.learner == bindparam("who")
)
_LOCK = select(assignments).where(assignments.c.id == bindparam("book")).with_for_update(key_share=True)
_MARK_CHANGED = (
    update(assignments)
    .where(assignments.c.id == bindparam("book"))
    .values(revision=assignments.c.revision + 1)
)
_MEMBERS = LearnersQuery(
    select(*members.c["learner", "name", "lms_id"]).where(members.c.gradebook_id == bindparam("book")),
    members,
)
_OVERRIDES = LearnersQuery(select(overrides).where(overrides.c.gradebook_id == bindparam("book")), overrides)
_ATTEMPTS = LearnersQuery(
    select(*attempts.c["learner", "job_id", "position", "sent_no", "score", "flags", "feedback"])
    .where(attempts.c.assignment_id == bindparam("book"), ~attempts.c.pending)
    .order_by(attempts.c.learner, attempts.c.job_id, attempts.c.position),
    attempts,
)


def lock_assignment(connection: Connection, assignment_id: str) -> Assignment:
    if (found := connection.execute(_LOCK, {"book": assignment_id}).first()) is None:
        raise no_such("assignment")
    return Assignment(*found)


def _members(
    connection: Connection, gradebook_id: str, learners: Collection[str] | None
) -> dict[str, Learner]:
    found = _MEMBERS.read(connection, gradebook_id, learners)
    return {each.learner: Learner(*each) for each in found if learners is None or each.learner in learners}


def _overrides(
    connection: Connection, gradebook_id: str, learners: Collection[str] | None
) -> dict[str, dict[str | None, Override]]:
    said: dict[str, dict[str | None, Override]] = defaultdict(dict)
    for each in _OVERRIDES.read(connection, gradebook_id, learners):
        said[each.learner][each.sent_no or None] = Override(each.grade, each.comment, tuple(each.accepted))
    return said


def accepted_attempts(database: Database, gradebook_ids: Collection[str]) -> set[tuple[RowKey, str | None]]:
    """Each with the learner for whom it was accepted. A plain job's gradebook names rows by position."""
    if not gradebook_ids:
        return set()
    query = select(*overrides.c["gradebook_id", "learner", "accepted"])
    with database.read() as connection:
        return {
            (RowKey.of_attempt(name) or RowKey(book, int(name)), learner)
            for book, learner, names in connection.execute(
                query.where(overrides.c.gradebook_id.in_(gradebook_ids))
            )
            for name in names
        }


def enrol(
    connection: Connection, gradebook_id: str, people: Iterable[Learner], *, rename: bool = False
) -> set[str]:
    """Returns the learners who are new or have changed. A name that is known stays, unless `rename`."""
    given = {person.learner: person for person in people if person.learner}
    known, changed = _members(connection, gradebook_id, given), set()
    for learner, person in given.items():
        if old := known.get(learner):
            name = (person.name or old.name) if rename else (old.name or person.name)
            person = Learner(learner, name, person.lms_id or old.lms_id)
        if person != old:
            changed.add(learner)
            values = vars(person) | {"sort_key": sort_key(person)}
            if old:
                connection.execute(_STORE_GRADE, values | {"book": gradebook_id, "who": learner})
            else:
                connection.execute(_ADD_MEMBER, values | {"gradebook_id": gradebook_id})
    return changed


def regrade(
    connection: Connection,
    assignment: Assignment,
    learners: Collection[str] | None,
    cause: Cause = Cause.OTHER,
) -> list[LearnerGrade]:
    """Store these learners' grades, or all, and queue them for any LMS. Needs the assignment's lock.

    The assignment counts as changed even with no learner, since its files also show rows that name nobody.
    """
    mark_changed(connection, assignment.id)
    if learners is not None and not learners:
        return []
    found = _ATTEMPTS.read(connection, assignment.id, learners)
    made: dict[str, list[Attempt]] = defaultdict(list)
    for learner, job_id, position, sent_no, score, flags, feedback in found:
        made[learner].append(Attempt(attempt_id(job_id, position), sent_no, score, flags.split(), feedback))
    said, missing = _overrides(connection, assignment.id, learners), Missing(assignment.missing)
    grades = [
        grade_learner(person, made[learner], assignment.sentences, missing, said[learner])
        for learner, person in _members(connection, assignment.id, learners).items()
    ]
    if values := [
        {"book": assignment.id, "who": g.learner, "grade": msgspec.json.encode(g).decode()} for g in grades
    ]:
        connection.execute(_STORE_GRADE, values)
    queue_grades(connection, assignment.id, grades, cause)
    return grades


def mark_changed(connection: Connection, assignment_id: str) -> None:
    """Files that were made from the assignment are no longer served."""
    connection.execute(_MARK_CHANGED, {"book": assignment_id})


def read_grade_documents(
    database: Database,
    assignment_id: str,
    *,
    start: int = 0,
    limit: int | None = None,
    learner: str | None = None,
) -> list[str]:
    """Each learner's LearnerGrade as JSON, by name."""
    query = select(members.c.grade).where(members.c.gradebook_id == assignment_id)
    if learner is not None:
        query = query.where(members.c.learner == learner)
    with database.read() as connection:
        return list(
            connection.scalars(
                query.order_by(members.c.sort_key, members.c.learner).offset(start).limit(limit)
            )
        )


def read_grades(database: Database, assignment_id: str, *, learner: str | None = None) -> list[LearnerGrade]:
    return [_GRADE.decode(each) for each in read_grade_documents(database, assignment_id, learner=learner)]


def assignment_gradebook(database: Database, assignment_id: str, set_id: str) -> Gradebook:
    grades = read_grades(database, assignment_id)
    return Gradebook(tuple(grades), summarize_sentences(grades, sentence_texts(database, set_id)))


def graded_rows(database: Database, job: Job) -> dict[int, Row]:
    """By position, with only the fields that a grade depends on."""
    return scan_rows(database, job.id, 0, job.positions, _GRADED)


def job_gradebook(
    database: Database, job: Job, rows: Mapping[int, Row] | None = None, *, only: str | None = None
) -> Gradebook:
    """`rows` are all of the job's by position, if the caller has read them already.

    A job that was sent to an assignment shows that assignment's grades, for those who are in the job.
    Any other job can be asked for `only` one learner.
    """
    if rows is None:
        rows = graded_rows(database, job)
    with database.read() as connection:
        without_audio, said = _members(connection, job.id, None), _overrides(connection, job.id, None)
    if not job.assignment:
        return make_gradebook(
            list(rows.values()),
            missing=Missing(job.missing),
            without_audio=without_audio.values(),
            overrides=said,
            positions=list(rows),
            only=only,
        )
    whole = assignment_gradebook(database, job.assignment, job.references_id)
    if job.kind == JobKind.FILES:
        return whole
    present = {*without_audio, *(row.learner for row in rows.values())}
    return replace(whole, learners=tuple(each for each in whole.learners if each.learner in present))


def without_audio(connection: Connection, job_id: str) -> list[Learner]:
    return list(_members(connection, job_id, None).values())


def change_override(
    database: Database,
    book: Assignment | Job,
    learner: str,
    sent_no: str | None,
    change: Callable[[Override], Override],
) -> None:
    """Replace what the teacher has said of a whole grade, or of one sentence, by `change` of it."""
    key = {"gradebook_id": book.id, "learner": learner, "sent_no": sent_no or WHOLE_GRADE}

    def write(connection: Connection) -> None:
        new = change(_overrides(connection, book.id, [learner])[learner].get(sent_no, Override()))
        connection.execute(delete(overrides).filter_by(**key))
        if new != Override():
            connection.execute(insert(overrides), key | vars(new))

    _change(database, book, write, [learner])


def put_worksheet(database: Database, book: Assignment | Job, data: bytes | None) -> None:
    _change(database, book, lambda connection: store_worksheet(connection, book.id, data), [])


def store_worksheet(connection: Connection, gradebook_id: str, data: bytes | None) -> None:
    connection.execute(delete(worksheets).where(worksheets.c.gradebook_id == gradebook_id))
    if data is not None:
        connection.execute(insert(worksheets), {"gradebook_id": gradebook_id, "data": data})


def _change(
    database: Database, book: Assignment | Job, write: Callable[[Connection], None], learners: Collection[str]
) -> None:
    with database.write() as connection:
        if isinstance(book, Assignment):
            assignment = lock_assignment(connection, book.id)
            write(connection)
            regrade(connection, assignment, learners, Cause.TEACHER)
        elif job := lock_job(connection, book.id):
            write(connection)
            change_job(connection, job, revision=job.revision + 1)


def delete_gradebook(connection: Connection, gradebook_id: str, learner: str | None = None) -> None:
    """All of it, or one learner's part."""
    for table in (members, overrides):
        part = true() if learner is None else table.c.learner == learner
        connection.execute(delete(table).where(table.c.gradebook_id == gradebook_id, part))
    if learner is None:
        store_worksheet(connection, gradebook_id, None)
