"""Who is calling, and what they may reach. What is not theirs looks exactly like what does not exist."""

import hmac
from dataclasses import dataclass

from flask import g, request

from intona_service.context import backend, note_job
from intona_shared.errors import Problem, no_such
from intona_shared.lti.records import Course, Teacher
from intona_shared.records import HIDDEN_KINDS, Assignment, Job, JobKind, ReferenceSet, is_id
from intona_shared.store.assignments import TOKEN_PREFIX, find_assignment, find_token, list_assignments
from intona_shared.store.jobs import find_job
from intona_shared.store.keys import DEFAULT_OWNER, owner_of_key
from intona_shared.store.lti_courses import TEACHER_PREFIX, course_of, course_sets, find_teacher
from intona_shared.store.reference_sets import find_set
from intona_shared.store.rows import read_rows

# The only operations that a teacher's token may call. Each finds what it acts on through this module.
OPEN_TO_TEACHERS = {
    *("create_assignment", "list_assignments", "read_assignment", "change_assignment", "read_summary"),
    *("read_assignment_gradebook", "override_assignment_grade", "override_assignment_sentence"),
    *("restore_assignment_grade", "restore_assignment_sentence", "read_sending", "send_again"),
    *("list_attempts", "read_attempt", "move_attempt", "delete_attempt", "read_job", "list_results"),
    *("read_reference_set", "read_choices", "record_set", "answer_deep_link"),
}


@dataclass(frozen=True)
class Caller:
    """A key reaches all that is its owner's. A learner's token reaches their work in one assignment.

    A teacher's token, which an LMS's launch gives, reaches the assignments and sets of one course.
    """

    owner: str
    assignment: str | None = None
    learner: str | None = None
    teacher: Teacher | None = None

    @property
    def is_owner(self) -> bool:
        return self.learner is None and self.teacher is None


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_secret(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(), secret.encode())


def authenticate(*, admits_learners: bool) -> None:
    g.caller = _identify(bearer_token())
    if caller().learner is not None and not admits_learners:
        raise forbidden()
    if caller().teacher and (request.endpoint or "").rpartition(".")[2] not in OPEN_TO_TEACHERS:
        raise forbidden()


def _identify(key: str) -> Caller:
    if not key:
        raise Problem(401, "unauthorized", "Send an API key in the header `Authorization: Bearer KEY`.")
    if is_secret(key, backend().settings.api_key):
        return Caller(DEFAULT_OWNER)
    if key.startswith(TOKEN_PREFIX):
        return Caller(*find_token(backend().database, key))
    if key.startswith(TEACHER_PREFIX):
        teacher = find_teacher(backend().database, key)
        return Caller(teacher.course.owner, teacher=teacher)
    if name := owner_of_key(backend().database, key):
        return Caller(name)
    raise Problem(401, "unauthorized", "The API key is wrong, or has been revoked.")


def forbidden(field: str | None = None) -> Problem:
    detail = "A learner's token only reads its assignment and that learner's results, and posts attempts."
    if caller().teacher:
        detail = "A teacher's token only reaches the assignments, grades and sentences of its own course."
    return Problem(403, "forbidden", detail, field=field)


def caller() -> Caller:
    found: Caller = g.caller
    return found


def owner() -> str:
    return caller().owner


def lms_course() -> Course | None:
    """The one course that the caller is kept to, if a teacher is calling."""
    teacher = caller().teacher
    return teacher.course if teacher else None


def _is_in_course(assignment_id: str | None) -> bool:
    course = lms_course()
    return course is None or course_of(backend().database, assignment_id or "") == course.id


def learner_filter(asked: str | None) -> str | None:
    """Whose work a list may show: anyone's for an owner, and only their own for a learner."""
    if caller().learner is not None and asked not in (None, caller().learner):
        raise forbidden("learner")
    return caller().learner or asked


def find_owned_set(set_id: str) -> ReferenceSet | None:
    found = find_set(backend().database, set_id) if is_id(set_id) else None
    if (course := lms_course()) and set_id not in (
        each.id for each in course_sets(backend().database, course.id)
    ):
        return None
    return found if found and found.owner == owner() and not found.hidden else None


def find_owned_assignment(assignment_id: str) -> Assignment | None:
    if not is_id(assignment_id) or caller().assignment not in (None, assignment_id):
        return None
    found = find_assignment(backend().database, assignment_id)
    return found if found and found.owner == owner() and _is_in_course(found.id) else None


def owned_assignments(
    *, limit: int | None = None, before: str | None = None, course: str | None = None
) -> list[Assignment]:
    """Newest first."""
    only = lms_course()
    return list_assignments(
        backend().database,
        owner(),
        limit=limit,
        before=before,
        course=course,
        lms_course=only.id if only else None,
    )


def owned_assignment(assignment_id: str) -> Assignment:
    if found := find_owned_assignment(assignment_id):
        return found
    raise no_such("assignment")


def owned_job(job_id: str) -> Job:
    job = find_job(backend().database, job_id) if is_id(job_id) else None
    if job is None or job.owner != owner() or job.kind in HIDDEN_KINDS or not _is_callers(job):
        raise no_such("job")
    note_job(job.id)
    return job


def _is_callers(job: Job) -> bool:
    if caller().learner is None:
        return _is_in_course(job.assignment)
    if (job.kind, job.assignment) != (JobKind.COMPARISON, caller().assignment):
        return False
    return [row.result.learner for row in read_rows(backend().database, job.id, 0, 1)] == [caller().learner]
