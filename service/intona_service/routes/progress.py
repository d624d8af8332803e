"""How a class, a course and one learner are getting on; and erasing a learner."""

from typing import Any

from flask import Response

from intona.gradebook import Gradebook, Learner, LearnerGrade, sort_key
from intona_service.access import owned_assignment, owner
from intona_service.assignment_forms import HistoryQuery
from intona_service.assignment_schemas import CoursePageSchema, HistorySchema, SummarySchema
from intona_service.context import backend
from intona_service.forms import ResultsQuery
from intona_service.paging import counted_page, newest_first
from intona_service.presenting import assignment_summary, present_attempts
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_shared.errors import no_such
from intona_shared.records import Assignment, RowKey
from intona_shared.store import erasure
from intona_shared.store.assignments import find_assignment, list_assignments
from intona_shared.store.attempts import list_attempts
from intona_shared.store.counted import class_hardest_words
from intona_shared.store.gradebooks import assignment_gradebook, read_grades

routes = Routes(
    "Progress", "A class's figures, a course from week to week, and all that is held of a learner."
)


def _gradebook(assignment: Assignment) -> Gradebook:
    return assignment_gradebook(backend().database, assignment.id, assignment.reference_set)


def _summary(assignment: Assignment, gradebook: Gradebook) -> dict[str, Any]:
    words = class_hardest_words(backend().database, assignment, gradebook.learners)
    return {"learners": len(gradebook.learners), "sentences": gradebook.sentences, "words": words}


def _progress(assignment: Assignment, grade: LearnerGrade) -> dict[str, Any]:
    figures = {name: getattr(grade, name) for name in ("grade", "first_mean", "mean", "scored")}
    return {
        "assignment": assignment.id,
        **figures,
        "attempts": sum(each.attempts for each in grade.sentences),
    }


@routes.endpoint_at("GET", "/v1/assignments/<assignment_id>/summary", {200: SummarySchema})
def read_summary(assignment_id: str) -> Response:
    """Read how the whole class did on each sentence, and its hardest words"""
    assignment = owned_assignment(assignment_id)
    return json_response(_summary(assignment, _gradebook(assignment)))


@routes.endpoint_at("GET", "/v1/courses/<text:course>", {200: CoursePageSchema}, query=ResultsQuery)
def read_course(query: Form, course: str) -> Response:
    """Page through a course's learners, with their first and best attempts in each assignment"""
    found = list_assignments(backend().database, owner(), course=course)
    if not found:
        raise no_such("course")
    weeks: list[dict[str, Any]] = []
    learners: dict[str | None, dict[str, Any]] = {}
    for assignment in sorted(found, key=lambda each: each.due_at or each.created_at):
        gradebook = _gradebook(assignment)
        weeks.append(assignment_summary(assignment) | {"summary": _summary(assignment, gradebook)})
        for grade in gradebook.learners:
            entry = learners.setdefault(
                grade.learner, {"learner": grade.learner, "name": None, "assignments": []}
            )
            entry["name"] = grade.name or entry["name"]
            entry["assignments"].append(_progress(assignment, grade))
    by_name = sorted(learners.values(), key=lambda entry: sort_key(Learner(entry["learner"], entry["name"])))
    return counted_page(by_name[query["cursor"] :], query, assignments=weeks)


@routes.endpoint_at("GET", "/v1/learners/<text:learner>", {200: HistorySchema}, query=HistoryQuery)
def read_history(query: Form, learner: str) -> Response:
    """Read a learner's grades, and page through their attempts in all your jobs and assignments

    Newest first. The id is the `learner` of a row or a gradebook.
    """
    database, limit, before = (
        backend().database,
        query["limit"] + 1,
        RowKey.of_attempt(query.get("cursor", "")),
    )
    job_ids, assignment_ids = erasure.places_of(database, owner(), learner)
    if not job_ids and not assignment_ids:
        raise no_such("learner")
    found = [
        *erasure.rows_outside_assignments(database, owner(), learner, limit=limit, before=before),
        *list_attempts(database, assignment_ids, limit=limit, before=before, learner=learner),
    ]
    assignments = [
        assignment_summary(assignment) | {"gradebook": grade}
        for assignment_id in assignment_ids
        if (assignment := find_assignment(database, assignment_id))
        for grade in read_grades(database, assignment_id, learner=learner)
    ]
    found.sort(key=lambda attempt: attempt.key, reverse=True)
    return newest_first(found, query, present_attempts, learner=learner, assignments=assignments)


@routes.endpoint_at("DELETE", "/v1/learners/<text:learner>", {204: None}, problems=(507,))
def erase_learner(learner: str) -> Response:
    """Erase a learner's audio, results, grades, tokens and name from all your jobs and assignments

    Classmates' work in the same batches stays.
    """
    if not erasure.erase_learner(backend(), owner(), learner):
        raise no_such("learner")
    return Response(status=204)
