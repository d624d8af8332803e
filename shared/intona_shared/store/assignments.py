"""Assignments, and the tokens that let one learner practise one of them."""

import secrets
import time
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from intona.gradebook import Learner
from intona_shared.errors import Problem
from intona_shared.records import Assignment
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import enrol, lock_assignment, regrade
from intona_shared.store.keys import digest
from intona_shared.store.lti_tables import lti_assignments
from intona_shared.store.reference_sets import hold_set
from intona_shared.store.tables import assignments, learner_tokens

TOKEN_PREFIX = "learner_"

_FIND = select(assignments).where(assignments.c.id == bindparam("id"))
_FIND_TOKEN = (
    select(assignments.c.owner, assignments.c.id, learner_tokens.c.learner)
    .join_from(learner_tokens, assignments)
    .where(learner_tokens.c.digest == bindparam("given"), learner_tokens.c.expires_at > bindparam("now"))
)


def create_assignment(database: Database, new: Assignment, *, lms_course: str | None = None) -> None:
    with database.write() as connection:
        hold_set(connection, new.reference_set)
        connection.execute(insert(assignments), vars(new))
        if lms_course:
            connection.execute(insert(lti_assignments), {"assignment_id": new.id, "course_id": lms_course})


def find_assignment(database: Database, assignment_id: str) -> Assignment | None:
    """Any owner's. Callers that act for an owner must compare `Assignment.owner`."""
    with database.read() as connection:
        found = connection.execute(_FIND, {"id": assignment_id}).first()
    return Assignment(*found) if found else None


def list_assignments(
    database: Database,
    owner: str,
    *,
    limit: int | None = None,
    before: str | None = None,
    course: str | None = None,
    reference_set: str | None = None,
    lms_course: str | None = None,
) -> list[Assignment]:
    """Newest first."""
    query = select(assignments).where(assignments.c.owner == owner).order_by(assignments.c.id.desc())
    if before is not None:
        query = query.where(assignments.c.id < before)
    if course is not None:
        query = query.where(assignments.c.course == course)
    if reference_set is not None:
        query = query.where(assignments.c.reference_set == reference_set)
    if lms_course is not None:
        query = query.join(lti_assignments).where(lti_assignments.c.course_id == lms_course)
    with database.read() as connection:
        return [Assignment(*each) for each in connection.execute(query.limit(limit))]


def change_assignment(database: Database, assignment_id: str, changes: dict[str, Any]) -> Assignment:
    with database.write() as connection:
        before = lock_assignment(connection, assignment_id)
        after = replace(before, **changes, revision=before.revision + 1)
        connection.execute(update(assignments).where(assignments.c.id == assignment_id), vars(after))
        if (after.sentences, after.missing) != (before.sentences, before.missing):
            regrade(connection, after, None)
    return after


def create_token(database: Database, assignment_id: str, person: Learner, expires_at: float) -> str:
    """Also puts the learner in the gradebook. The token cannot be read again."""
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    with database.write() as connection:
        assignment = lock_assignment(connection, assignment_id)
        if changed := enrol(connection, assignment_id, [person], rename=True):
            regrade(connection, assignment, changed)
        _delete_tokens(connection, assignment_id, learner_tokens.c.expires_at < time.time())
        values = {"assignment_id": assignment_id, "learner": person.learner, "expires_at": expires_at}
        connection.execute(insert(learner_tokens), values | {"digest": digest(token)})
    return token


def find_token(database: Database, token: str) -> tuple[str, str, str]:
    """The owner, the assignment's id and the learner."""
    with database.read() as connection:
        found = connection.execute(_FIND_TOKEN, {"given": digest(token), "now": time.time()}).first()
    if found is None:
        detail = (
            "This link has expired or was withdrawn. Ask your teacher for a new one. "
            "If you came from your course, open the activity there again."
        )
        raise Problem(401, "unauthorized", detail)
    return found.owner, found.id, found.learner


def token_expiries(database: Database, assignment_id: str) -> dict[str, float]:
    """For each learner who has a working token, when the last of them expires."""
    query = (
        select(learner_tokens.c.learner, func.max(learner_tokens.c.expires_at))
        .where(learner_tokens.c.assignment_id == assignment_id, learner_tokens.c.expires_at > time.time())
        .group_by(learner_tokens.c.learner)
        .order_by(learner_tokens.c.learner)
    )
    with database.read() as connection:
        return dict(connection.execute(query).all())


def revoke_tokens(database: Database, assignment_id: str, learner: str) -> bool:
    with database.write() as connection:
        return _delete_tokens(connection, assignment_id, learner_tokens.c.learner == learner) > 0


def _delete_tokens(connection: Connection, assignment_id: str, which: Any) -> int:
    unwanted = delete(learner_tokens).where(learner_tokens.c.assignment_id == assignment_id, which)
    return connection.execute(unwanted).rowcount
