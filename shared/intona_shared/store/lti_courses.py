"""An LMS's courses: their teachers' tokens, sets, assignments, activities and learners."""

import secrets
import time
from collections.abc import Collection
from dataclasses import fields, replace

from sqlalchemy import CompoundSelect, Connection, delete, exists, insert, select, union, update

from intona.gradebook import Learner
from intona_shared.errors import Problem, no_such
from intona_shared.lti.records import Activity, Cause, Course, DeepLink, Member, Sending, Teacher
from intona_shared.records import Assignment, ReferenceSet, new_id
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import enrol, lock_assignment, regrade
from intona_shared.store.keys import digest
from intona_shared.store.lti_tables import (
    lti_activities,
    lti_assignments,
    lti_courses,
    lti_grades,
    lti_sets,
    lti_teacher_tokens,
)
from intona_shared.store.reference_sets import hold_set
from intona_shared.store.tables import assignments, attempts, jobs, members, reference_sets

TEACHER_PREFIX = "teacher_"
_COURSES = select(*(lti_courses.c[each.name] for each in fields(Course)))


def open_course(database: Database, new: Course) -> Course:
    """It keeps the name that it had at its first launch."""
    if known := find_course(database, new.id):
        return known
    with database.write() as connection:
        connection.execute(database.upsert(lti_courses).on_conflict_do_nothing(), vars(new))
        return Course(*connection.execute(_COURSES.where(lti_courses.c.id == new.id)).one())


def find_course(database: Database, course_id: str) -> Course | None:
    with database.read() as connection:
        found = connection.execute(_COURSES.where(lti_courses.c.id == course_id)).first()
    return Course(*found) if found else None


def list_courses(database: Database, platform_id: str) -> list[Course]:
    query = _COURSES.where(lti_courses.c.platform_id == platform_id).order_by(lti_courses.c.name)
    with database.read() as connection:
        return [Course(*each) for each in connection.execute(query)]


def course_of(database: Database, assignment_id: str) -> str | None:
    """The id of the one course whose teachers may see the assignment."""
    query = select(lti_assignments.c.course_id).where(lti_assignments.c.assignment_id == assignment_id)
    with database.read() as connection:
        found: str | None = connection.scalar(query)
    return found


def create_teacher_token(database: Database, teacher: Teacher, expires_at: float) -> str:
    token = TEACHER_PREFIX + secrets.token_urlsafe(32)
    values = {"digest": digest(token), "course_id": teacher.course.id, "expires_at": expires_at}
    with database.write() as connection:
        connection.execute(delete(lti_teacher_tokens).where(lti_teacher_tokens.c.expires_at < time.time()))
        deep_link = vars(teacher.deep_link) if teacher.deep_link else None
        connection.execute(insert(lti_teacher_tokens), values | {"deep_link": deep_link})
    return token


def find_teacher(database: Database, token: str) -> Teacher:
    query = (
        _COURSES.add_columns(lti_teacher_tokens.c.deep_link)
        .join_from(lti_teacher_tokens, lti_courses)
        .where(lti_teacher_tokens.c.digest == digest(token), lti_teacher_tokens.c.expires_at > time.time())
    )
    with database.read() as connection:
        found = connection.execute(query).first()
    if found is None:
        raise Problem(
            401, "unauthorized", "This visit has expired. Open the activity from your course again."
        )
    *course, deep_link = found
    return Teacher(Course(*course), DeepLink(**deep_link) if deep_link else None)


def _set_ids(course_id: str) -> CompoundSelect[str]:
    assigned = select(assignments.c.reference_set).join(lti_assignments)
    given = select(lti_sets.c.set_id).where(lti_sets.c.course_id == course_id)
    return union(given, assigned.where(lti_assignments.c.course_id == course_id))


def course_sets(database: Database, course_id: str) -> list[ReferenceSet]:
    """Those that were recorded in it or given to it, and those of its assignments. Newest first."""
    query = select(reference_sets).where(
        ~reference_sets.c.hidden, reference_sets.c.id.in_(_set_ids(course_id))
    )
    with database.read() as connection:
        return [
            ReferenceSet(*each) for each in connection.execute(query.order_by(reference_sets.c.id.desc()))
        ]


def give_set(database: Database, course_id: str, set_id: str) -> None:
    """The caller has checked that they have one owner."""
    with database.write() as connection:
        hold_set(connection, set_id)
        giving = database.upsert(lti_sets).on_conflict_do_nothing()
        connection.execute(giving, {"course_id": course_id, "set_id": set_id})


def assignment_in_course(database: Database, course: Course, named: str) -> str | None:
    """The id of the course's own assignment for an activity that names `named`.

    Any teacher can type any id, and a copied course names last term's. So an assignment that is another
    course's, or has a gradebook already, is copied without its learners. Another owner's is not found.
    """
    own = select(lti_assignments.c.assignment_id).where(
        lti_assignments.c.course_id == course.id,
        (lti_assignments.c.assignment_id == named) | (lti_assignments.c.copy_of == named),
    )
    with database.read() as connection:
        if found := connection.scalar(own):
            return str(found)
    # If last term's was deleted, a copy of it serves.
    copies = select(lti_assignments.c.assignment_id).where(lti_assignments.c.copy_of == named)
    sources = select(assignments.c.id).where(
        assignments.c.owner == course.owner, (assignments.c.id == named) | assignments.c.id.in_(copies)
    )
    with database.write() as connection:
        if (source_id := connection.scalar(sources.order_by(assignments.c.id).limit(1))) is None:
            return None
        source = lock_assignment(connection, source_id)
        # A class opens a new activity all at once: whoever got the lock first has done the rest.
        if found := connection.scalar(own):
            return str(found)
        if _is_used(connection, source.id):
            return _copy(connection, source, course, named)
        connection.execute(insert(lti_assignments), {"assignment_id": source.id, "course_id": course.id})
        this = update(assignments).where(assignments.c.id == source.id)
        connection.execute(this, {"course": source.course or course.name})
        return source.id


def _is_used(connection: Connection, assignment_id: str) -> bool:
    holders = (lti_assignments.c.assignment_id, members.c.gradebook_id, attempts.c.assignment_id)
    running = exists().where(jobs.c.assignment == assignment_id, jobs.c.finished_at.is_(None))
    signs = (running, *(exists().where(column == assignment_id) for column in holders))
    return any(connection.execute(select(*signs)).one())


def _copy(connection: Connection, source: Assignment, course: Course, named: str) -> str:
    """Without its due date, which would be last term's."""
    copy = replace(source, id=new_id(), created_at=time.time(), course=course.name, due_at=None, revision=0)
    connection.execute(insert(assignments), vars(copy))
    place = {"assignment_id": copy.id, "course_id": course.id, "copy_of": named}
    connection.execute(insert(lti_assignments), place)
    return copy.id


def open_activity(database: Database, activity: Activity, people: Collection[Member]) -> None:
    """Note where the activity's grades go, and put `people` in its assignment's gradebook."""
    with database.write() as connection:
        assignment = lock_assignment(connection, activity.assignment_id)
        has_moved = _store_activity(connection, activity)
        changed = _add_members(connection, assignment.id, people)
        if has_moved or changed:
            regrade(connection, assignment, None if has_moved else changed)


def add_roster(database: Database, assignment_id: str, people: Collection[Member]) -> None:
    with database.write() as connection:
        assignment = lock_assignment(connection, assignment_id)
        if changed := _add_members(connection, assignment_id, people):
            regrade(connection, assignment, changed)


def _store_activity(connection: Connection, new: Activity) -> bool:
    """True if it is new, or has another column or assignment than before."""
    this = (lti_activities.c.course_id == new.course_id, lti_activities.c.resource_link == new.resource_link)
    old = connection.execute(select(lti_activities).where(*this)).first()
    has_same_column = old is not None and new.line_item in (None, old.line_item)
    if old and has_same_column and old.assignment_id == new.assignment_id:
        if old.title != new.title:
            connection.execute(update(lti_activities).where(*this).values(title=new.title))
        return False
    known = _known_users(connection, new.assignment_id)
    floors = _floors(connection, old.id) if old and has_same_column else {}
    connection.execute(delete(lti_activities).where(*this))
    connection.execute(insert(lti_activities), vars(new) | {"id": (activity_id := new_id())})
    _add_grade_rows(connection, [activity_id], known)
    # The column still has the grades of its earlier assignment, which a first attempt must not lower.
    _add_members(connection, new.assignment_id, floors)
    for person, floor in floors.items():
        row = update(lti_grades).filter_by(activity_id=activity_id, learner=person.learner)
        connection.execute(row.values(floor=floor))
    return True


def _floors(connection: Connection, activity_id: str) -> dict[Member, float]:
    is_member = (members.c.gradebook_id == lti_activities.c.assignment_id) & (
        members.c.learner == lti_grades.c.learner
    )
    query = (
        select(lti_grades.c.learner, lti_grades.c.user_id, members.c.name, lti_grades.c.floor)
        .select_from(lti_grades.join(lti_activities).join(members, is_member))
        .where(lti_activities.c.id == activity_id, lti_grades.c.floor.is_not(None))
    )
    return {Member(*person): floor for *person, floor in connection.execute(query)}


def _known_users(connection: Connection, assignment_id: str) -> dict[str, str]:
    """The platform's ids, by learner."""
    query = select(lti_grades.c.learner, lti_grades.c.user_id).join(lti_activities)
    return dict(connection.execute(query.where(lti_activities.c.assignment_id == assignment_id)).all())


def _add_grade_rows(connection: Connection, activity_ids: Collection[str], users: dict[str, str]) -> None:
    if rows := [
        {"activity_id": activity_id, "learner": learner, "user_id": user_id, "state": Sending.NONE}
        for activity_id in activity_ids
        for learner, user_id in users.items()
    ]:
        connection.execute(insert(lti_grades), rows)


def _add_members(connection: Connection, assignment_id: str, people: Collection[Member]) -> set[str]:
    """Returns the learners who are new or have changed."""
    known = _known_users(connection, assignment_id)
    new = {person.learner: person.user_id for person in people if person.learner not in known}
    activities = select(lti_activities.c.id).where(lti_activities.c.assignment_id == assignment_id)
    _add_grade_rows(connection, connection.scalars(activities).all(), new)
    named = [Learner(person.learner, person.name) for person in people]
    return enrol(connection, assignment_id, named, rename=True) | new.keys()


def drop_deleted_activity(database: Database, activity_id: str) -> None:
    """Its column is gone from the LMS. An assignment's last activity stays, to show its teacher why."""
    this = lti_activities.c.id == activity_id
    with database.write() as connection:
        if assignment_id := connection.scalar(select(lti_activities.c.assignment_id).where(this)):
            lock_assignment(connection, assignment_id)
            others = exists().where(lti_activities.c.assignment_id == assignment_id, ~this)
            if connection.scalar(select(others)):
                connection.execute(delete(lti_activities).where(this))


def send_again(database: Database, assignment_id: str, learner: str | None, cause: Cause) -> None:
    with database.write() as connection:
        assignment = lock_assignment(connection, assignment_id)
        if learner is not None and learner not in _known_users(connection, assignment_id):
            raise no_such("learner from the LMS")
        regrade(connection, assignment, None if learner is None else [learner], cause)


def note_roster_error(database: Database, course_id: str, error: str | None) -> None:
    with database.write() as connection:
        connection.execute(
            update(lti_courses).where(lti_courses.c.id == course_id).values(roster_error=error)
        )


def roster_error(database: Database, assignment_id: str) -> str | None:
    query = select(lti_courses.c.roster_error).join(lti_assignments)
    with database.read() as connection:
        found: str | None = connection.scalar(query.where(lti_assignments.c.assignment_id == assignment_id))
    return found
