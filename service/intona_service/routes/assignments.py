"""Assignments, and their learners' tokens."""

import time
from collections.abc import Sequence

from flask import Response

from intona.errors import InputError
from intona.gradebook import Learner, natural_order
from intona.intake.references import find_label
from intona_service.access import (
    find_owned_set,
    forbidden,
    lms_course,
    owned_assignment,
    owned_assignments,
    owner,
)
from intona_service.assignment_forms import AssignmentChangeForm, AssignmentForm, AssignmentsQuery, TokenForm
from intona_service.assignment_schemas import (
    AssignmentPageSchema,
    AssignmentSchema,
    TokenPageSchema,
    TokenSchema,
)
from intona_service.context import backend, base_url
from intona_service.forms import ResultsQuery
from intona_service.paging import counted_page, newest_first
from intona_service.presenting import assignment_summary, practice_url, present_assignment
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_shared.errors import no_such, unknown_set
from intona_shared.presentation import timestamp
from intona_shared.records import Assignment, new_id
from intona_shared.store import assignments, removal
from intona_shared.store.reference_sets import sentence_texts

TOKEN_SECONDS = 180 * 86_400  # a term, and some weeks after it

routes = Routes("Assignments", "Sentences that a class practises, with a gradebook that lasts.")


def _labels(set_id: str, wanted: Sequence[str] | None) -> list[str]:
    """As the set spells them."""
    labels = sentence_texts(backend().database, set_id)
    if wanted is None:
        return sorted(labels, key=natural_order)
    try:
        return list(
            dict.fromkeys(each if each in labels else find_label(each, list(labels)) for each in wanted)
        )
    except InputError as error:
        raise InputError(error.code, error.message, "sentences") from None


def _refuse_course(form: Form) -> None:
    """A teacher must not put an assignment among those of the owner's other courses."""
    if lms_course() and "course" in form:
        raise forbidden("course")


@routes.endpoint_at("POST", "/v1/assignments", {201: AssignmentSchema}, json=AssignmentForm)
def create_assignment(form: Form) -> Response:
    """Make an assignment from a reference set"""
    if find_owned_set(form["reference_set"]) is None:
        raise unknown_set()
    form["sentences"] = _labels(form["reference_set"], form.get("sentences"))
    if course := lms_course():
        _refuse_course(form)
        form["course"] = course.name
    new = Assignment(id=new_id(), owner=owner(), created_at=time.time(), **form)
    assignments.create_assignment(backend().database, new, lms_course=course.id if course else None)
    response = json_response(present_assignment(new), 201)
    response.headers["Location"] = f"{base_url()}/v1/assignments/{new.id}"
    return response


@routes.endpoint_at("GET", "/v1/assignments", {200: AssignmentPageSchema}, query=AssignmentsQuery)
def list_assignments(query: Form) -> Response:
    """List your assignments, newest first"""
    found = owned_assignments(
        limit=query["limit"] + 1, before=query.get("cursor"), course=query.get("course")
    )
    return newest_first(found, query, lambda shown: list(map(assignment_summary, shown)))


@routes.endpoint_at("GET", "/v1/assignments/<assignment_id>", {200: AssignmentSchema}, admits_learners=True)
def read_assignment(assignment_id: str) -> Response:
    """Read an assignment, with its sentences and their audio"""
    return json_response(present_assignment(owned_assignment(assignment_id)))


@routes.endpoint_at(
    "PATCH", "/v1/assignments/<assignment_id>", {200: AssignmentSchema}, json=AssignmentChangeForm
)
def change_assignment(form: Form, assignment_id: str) -> Response:
    """Change an assignment

    Other `sentences`, or another rule for `missing`, change every grade at once. Attempts stay.
    """
    assignment = owned_assignment(assignment_id)
    _refuse_course(form)
    if "sentences" in form:
        form["sentences"] = _labels(assignment.reference_set, form["sentences"])
    return json_response(
        present_assignment(assignments.change_assignment(backend().database, assignment.id, form))
    )


@routes.endpoint_at("DELETE", "/v1/assignments/<assignment_id>", {204: None})
def delete_assignment(assignment_id: str) -> Response:
    """Delete an assignment with its attempts, their audio, its grades and its tokens"""
    removal.delete_assignment(backend().database, backend().blobs, owned_assignment(assignment_id))
    removal.erase_deleted(backend().database)
    return Response(status=204)


@routes.endpoint_at("POST", "/v1/assignments/<assignment_id>/tokens", {201: TokenSchema}, json=TokenForm)
def create_token(form: Form, assignment_id: str) -> Response:
    """Make a learner's token, with the link to their practice page

    It also puts the learner in the gradebook. Their earlier tokens go on working.
    """
    assignment, learner = owned_assignment(assignment_id), form["learner"]
    expires_at = form.get("expires_at", time.time() + TOKEN_SECONDS)
    token = assignments.create_token(
        backend().database, assignment.id, Learner(learner, form.get("name")), expires_at
    )
    url = practice_url(assignment.id, token)
    return json_response(
        {"learner": learner, "token": token, "url": url, "expires_at": timestamp(expires_at)}, 201
    )


@routes.endpoint_at(
    "GET", "/v1/assignments/<assignment_id>/tokens", {200: TokenPageSchema}, query=ResultsQuery
)
def list_tokens(query: Form, assignment_id: str) -> Response:
    """List the learners who have a token that works"""
    expiries = assignments.token_expiries(backend().database, owned_assignment(assignment_id).id)
    listed = [{"learner": learner, "expires_at": timestamp(until)} for learner, until in expiries.items()]
    return counted_page(listed[query["cursor"] :], query)


@routes.endpoint_at("DELETE", "/v1/assignments/<assignment_id>/tokens/<text:learner>", {204: None})
def revoke_tokens(assignment_id: str, learner: str) -> Response:
    """Revoke all of a learner's tokens for this assignment

    Their attempts and their grade stay.
    """
    if not assignments.revoke_tokens(backend().database, owned_assignment(assignment_id).id, learner):
        raise no_such("token")
    return Response(status=204)
