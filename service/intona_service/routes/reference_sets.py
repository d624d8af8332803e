"""Model recordings that are uploaded once and used all term."""

from typing import Any

from flask import Response

from intona_service.context import backend, base_url, find_owned, no_such
from intona_service.forms import ListQuery, ReferenceSetForm
from intona_service.gathering import reference_set_contents
from intona_service.responses import json_response
from intona_service.routes.jobs import delete_for_good, page_of_jobs
from intona_service.routing import Form, Routes
from intona_service.schemas import ReferenceSetPageSchema, ReferenceSetSchema
from intona_service.submission import submit
from intona_service.uploads import Body
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_for_end
from intona_shared.errors import Problem
from intona_shared.presentation import timestamp
from intona_shared.records import Job, JobKind, Status
from intona_shared.store.rows import read_rows, read_takes

routes = Routes("Reference sets", "Model recordings with labels, kept until they are deleted.")


def _summary(found: Job) -> dict[str, Any]:
    return {
        "id": found.id,
        "name": found.name,
        "created_at": timestamp(found.created_at),
        "takes": found.total,
        "encoding": found.encoding,
    }


def _whole(found: Job) -> dict[str, Any]:
    by_label: dict[str, dict[str, Any]] = {}
    for take in read_takes(backend().database, found.id):
        entry = by_label.setdefault(take.label, {"label": take.label, "sentence": take.sentence, "files": []})
        entry["files"].append(take.name)
    return _summary(found) | {"references": list(by_label.values())}


def _owned_set(set_id: str) -> Job:
    if found := find_owned(set_id, is_set=True):
        return found
    raise no_such("reference set")


def _refusal(refused: Job) -> Problem:
    if refused.finished_at is None:
        return Problem(
            503, "busy", "The workers did not analyse the set in time. Nothing was kept.", retry_after=30
        )
    documents = [row.document for row in read_rows(backend().database, refused.id, 0, refused.total)]
    errors = [
        {"file": document["audio_file"] or "", "code": error["code"], "message": error["message"]}
        for document in documents
        if (error := document["error"])
    ]
    detail = " ".join(error["message"] for error in errors)
    return Problem(422, "unusable_references", detail, field="references", errors=errors)


@routes.endpoint_at(
    "POST", "/v1/reference-sets", {201: ReferenceSetSchema}, form=ReferenceSetForm, problems=(429,)
)
def create_reference_set(form: Form, body: Body) -> Response:
    """Make a reference set

    Waits for the analysis. If any file is unusable, the answer names each one and nothing is kept.
    """
    with place_to_wait():
        submitted = submit(JobKind.REFERENCE_SET, form, body.pack, reference_set_contents(form, body.pack))
        made = wait_for_end(submitted, LONGEST_WAIT_SECONDS)
    if made.status != Status.SUCCEEDED:
        problem = _refusal(made)
        delete_for_good(made)
        raise problem
    answer = json_response(_whole(made), 201)
    answer.headers["Location"] = f"{base_url()}/v1/reference-sets/{made.id}"
    return answer


@routes.endpoint_at("GET", "/v1/reference-sets", {200: ReferenceSetPageSchema}, query=ListQuery)
def list_reference_sets(query: Form) -> Response:
    """List your reference sets, newest first"""
    return page_of_jobs(query, [JobKind.REFERENCE_SET], _summary, status=Status.SUCCEEDED)


@routes.endpoint_at("GET", "/v1/reference-sets/<set_id>", {200: ReferenceSetSchema})
def read_reference_set(set_id: str) -> Response:
    """Read a reference set's labels, sentences and takes"""
    return json_response(_whole(_owned_set(set_id)))


@routes.endpoint_at("DELETE", "/v1/reference-sets/<set_id>", {204: None})
def delete_reference_set(set_id: str) -> Response:
    """Delete a reference set

    Jobs that use it go on working. Its audio is removed with the last of them.
    """
    return delete_for_good(_owned_set(set_id))
