"""Grades on their way to an LMS: one row for each learner and activity, so that the latest wins.

A grade is queued in the transaction that changes it. A sender leases the row, which keeps a newer grade
from overtaking a post that is still under way.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, delete, select, tuple_, update

from intona.gradebook import LearnerGrade
from intona_shared.lti.records import Cause, Delivery, Sending
from intona_shared.store.database import Database
from intona_shared.store.lti_tables import lti_activities, lti_courses, lti_grades
from intona_shared.store.narrowing import LearnersQuery

SECONDS_BETWEEN_POSTS = 1  # Moodle refuses a learner's second score within one second
NO_COLUMN = "The activity has no grade in the LMS. Give it one in its settings there, then open it again."
ONLY_FLAGGED = "Only flagged attempts have a score. Accept one, or give a grade."
_KEY = (lti_grades.c.activity_id, lti_grades.c.learner)
_LOCKED = LearnersQuery(
    select(lti_grades, lti_activities.c.line_item)
    .join_from(lti_grades, lti_activities)
    .where(lti_activities.c.assignment_id == bindparam("book"))
    .with_for_update(of=lti_grades),
    lti_grades,
)


@dataclass(frozen=True)
class SendingState:
    learner: str
    state: str
    reason: str | None
    sent_grade: float | None
    sent_at: float | None


def _is(activity_id: str, learner: str) -> ColumnElement[bool]:
    return (lti_grades.c.activity_id == activity_id) & (lti_grades.c.learner == learner)


def queue_grades(
    connection: Connection, assignment_id: str, grades: Sequence[LearnerGrade], cause: Cause
) -> None:
    """The caller holds the assignment's lock. Ours keeps a sender from raising `floor` meanwhile."""
    by_learner = {grade.learner: grade for grade in grades}
    for row in _LOCKED.read(connection, assignment_id, by_learner):
        if row.learner in by_learner and (changes := _plan(row, by_learner[row.learner], cause)):
            this = update(lti_grades).where(_is(row.activity_id, row.learner))
            connection.execute(this, changes | {"version": row.version + 1})


def _plan(row: Row[*tuple[Any, ...]], grade: LearnerGrade, cause: Cause) -> dict[str, Any]:
    """What changes in the row."""
    if kept_back := _why_not_sent(row, grade, cause):
        state, reason = kept_back
        is_known = (row.state, row.reason) == kept_back
        return {} if is_known else {"state": state, "reason": reason, "due_at": None}
    wanted = {"grade": grade.grade, "comment": grade.comment_for_lms}
    is_same = row.grade == wanted["grade"] and row.comment == wanted["comment"]
    is_queued = is_same and row.state not in (Sending.NONE, Sending.HELD)
    if is_queued and cause not in (Cause.SEND_AGAIN, Cause.SEND_LOWER):
        return {}
    floor = None if row.floor is None else min(row.floor, grade.grade or 0)
    fresh = {"state": Sending.WAITING, "reason": None, "tries": 0, "due_at": time.time()}
    return wanted | fresh | {"floor": floor}


def _why_not_sent(
    row: Row[*tuple[Any, ...]], grade: LearnerGrade, cause: Cause
) -> tuple[Sending, str | None] | None:
    assigned = [each for each in grade.sentences if each.assigned]
    # Under `missing: zero` a learner who has handed in nothing has a 0, which is no result.
    if row.floor is None and not grade.overridden and all(each.mark is None for each in assigned):
        return (
            (Sending.HELD, ONLY_FLAGGED) if any(each.flagged for each in assigned) else (Sending.NONE, None)
        )
    if grade.grade is None:
        return Sending.HELD, grade.held
    if row.line_item is None:
        return Sending.HELD, NO_COLUMN
    # A comment, or a mark for one sentence, is no consent to a fall that was already held.
    is_meant = cause == Cause.SEND_LOWER or grade.overridden
    is_meant |= cause == Cause.TEACHER and row.state != Sending.HELD
    if row.floor is not None and grade.grade < row.floor and not is_meant:
        return Sending.HELD, (
            f"The grade fell from {row.floor:g} to {grade.grade:g}, as it does when an attempt is flagged, "
            "moved or deleted, or the assignment changes. “Send again” lowers it in the LMS."
        )
    return None


def claim_due_grades(database: Database, *, limit: int, lease_seconds: float) -> list[Delivery]:
    """Each is due again after `lease_seconds`, in case its sender dies."""
    now = time.time()
    due = (
        select(*_KEY)
        .where(lti_grades.c.due_at <= now, lti_grades.c.leased_until <= now)
        .order_by(lti_grades.c.due_at)
        .limit(limit)
    )
    with database.read() as connection:
        if connection.execute(due).first() is None:
            return []
    with database.write() as connection:
        # Races with the senders of other workers: a row that one has locked, the others skip.
        keys = [tuple(each) for each in connection.execute(due.with_for_update(skip_locked=True))]
        claimed = tuple_(*_KEY).in_(keys)
        lease = {"leased_until": now + lease_seconds, "tries": lti_grades.c.tries + 1}
        connection.execute(update(lti_grades).where(claimed).values(**lease, floor=lti_grades.c.grade))
        own = (lti_grades.c[each.name] for each in fields(Delivery) if each.name in lti_grades.c)
        whole = select(*own, lti_courses.c.platform_id, *lti_activities.c["assignment_id", "line_item"])
        found = connection.execute(
            whole.select_from(lti_grades.join(lti_activities).join(lti_courses)).where(claimed)
        )
        return [Delivery(**each) for each in found.mappings()]


def record_post(database: Database, tried: Delivery, *, error: str | None, retry_at: float | None) -> None:
    now = time.time()
    state = Sending.WAITING if retry_at else Sending.REFUSED if error else Sending.SENT
    is_latest = lti_grades.c.version == tried.version
    outcome: dict[str, Any] = {
        name: case((is_latest, value), else_=lti_grades.c[name])
        for name, value in {"state": state.value, "reason": error, "due_at": retry_at}.items()
    }
    if error is None:
        outcome |= {"sent_grade": tried.grade, "sent_at": now}
    still_ours = (_is(tried.activity_id, tried.learner), lti_grades.c.leased_until == tried.leased_until)
    with database.write() as connection:
        released = update(lti_grades).where(*still_ours).values(leased_until=now + SECONDS_BETWEEN_POSTS)
        connection.execute(released.values(outcome))


def sending_states(database: Database, assignment_id: str) -> list[SendingState]:
    """By learner. Where several activities open the assignment, that which most needs the teacher."""
    query = (
        select(lti_activities.c.title, *(lti_grades.c[each.name] for each in fields(SendingState)))
        .join_from(lti_grades, lti_activities)
        .where(lti_activities.c.assignment_id == assignment_id)
    )
    with database.read() as connection:
        found = sorted(
            connection.execute(query), key=lambda row: (row.learner, list(Sending).index(row.state))
        )
    has_several = len({row.title for row in found}) > 1
    worst = {
        learner: SendingState(
            learner, state, f"{title}: {reason}" if reason and has_several else reason, *sent
        )
        for title, learner, state, reason, *sent in found
    }
    return list(worst.values())


def forget_learner(connection: Connection, assignment_id: str, learner: str) -> None:
    activities = select(lti_activities.c.id).where(lti_activities.c.assignment_id == assignment_id)
    theirs = (lti_grades.c.activity_id.in_(activities), lti_grades.c.learner == learner)
    connection.execute(delete(lti_grades).where(*theirs))
