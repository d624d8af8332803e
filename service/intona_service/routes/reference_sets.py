"""Model recordings that are uploaded once and used all term."""

from typing import Any

from flask import Response

from intona_service.contents import set_contents
from intona_service.context import backend, base_url, find_owned_set, no_such, owner
from intona_service.forms import ListQuery, ReferenceSetForm
from intona_service.responses import json_response
from intona_service.routes.jobs import newest_first
from intona_service.routing import Form, Routes
from intona_service.schemas import ReferenceSetPageSchema, ReferenceSetSchema
from intona_service.submission import submit_set
from intona_service.uploads import Body
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_for_end
from intona_shared.errors import Problem
from intona_shared.presentation import timestamp
from intona_shared.records import Job, JobStatus, ReferenceSet
from intona_shared.store import removal
from intona_shared.store.reference_sets import list_sets, publish_set, read_set_takes
from intona_shared.store.rows import read_rows

routes = Routes("Reference sets", "Model recordings with labels, kept until they are deleted.")


def _summary(found: ReferenceSet) -> dict[str, Any]:
    return {
        "id": found.id,
        "name": found.name,
        "created_at": timestamp(found.created_at),
        "takes": found.takes,
        "encoding": found.encoding,
    }


def _whole(found: ReferenceSet) -> dict[str, Any]:
    by_label: dict[str, dict[str, Any]] = {}
    for take in read_set_takes(backend().database, found.id):
        entry = by_label.setdefault(take.label, {"label": take.label, "sentence": take.sentence, "files": []})
        entry["files"].append(take.name)
    return _summary(found) | {"references": list(by_label.values())}


def _owned_set(set_id: str) -> ReferenceSet:
    if found := find_owned_set(set_id):
        return found
    raise no_such("reference set")


def _refusal(check: Job) -> Problem:
    if check.status != JobStatus.FAILED:
        return Problem(
            503, "busy", "The workers did not analyse the set in time. Nothing was kept.", retry_after=30
        )
    rows = [row.result for row in read_rows(backend().database, check.id, 0, check.total)]
    errors = [
        {"file": row.audio_file or "", "code": row.error.code, "message": row.error.message}
        for row in rows
        if row.error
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
    database = backend().database
    with place_to_wait():
        made, check = submit_set(form, body.pack, set_contents(form, body.pack))
        check = wait_for_end(check, LONGEST_WAIT_SECONDS)
    is_sound = check.status == JobStatus.SUCCEEDED and publish_set(database, made.id)
    refusal = None if is_sound else _refusal(check)
    removal.delete_job(database, backend().blobs, check.id)  # and with it a set that is still hidden
    if refusal:
        removal.erase_deleted(database)
        raise refusal
    answer = json_response(_whole(made), 201)
    answer.headers["Location"] = f"{base_url()}/v1/reference-sets/{made.id}"
    return answer


@routes.endpoint_at("GET", "/v1/reference-sets", {200: ReferenceSetPageSchema}, query=ListQuery)
def list_reference_sets(query: Form) -> Response:
    """List your reference sets, newest first"""
    found = list_sets(backend().database, owner(), limit=query["limit"] + 1, before=query.get("cursor"))
    return newest_first(found, query, _summary)


@routes.endpoint_at("GET", "/v1/reference-sets/<set_id>", {200: ReferenceSetSchema})
def read_reference_set(set_id: str) -> Response:
    """Read a reference set's labels, sentences and takes"""
    return json_response(_whole(_owned_set(set_id)))


@routes.endpoint_at("DELETE", "/v1/reference-sets/<set_id>", {204: None})
def delete_reference_set(set_id: str) -> Response:
    """Delete a reference set

    Jobs that use it go on working. Its audio is removed with the last of them.
    """
    removal.delete_set(backend().database, backend().blobs, _owned_set(set_id).id)
    removal.erase_deleted(backend().database)
    return Response(status=204)
