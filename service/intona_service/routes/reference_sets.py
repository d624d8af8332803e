"""Model recordings that are uploaded once and used all term."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Response

from intona.errors import ErrorCode, InputError
from intona.intake.gathering import Models
from intona.intake.names import quoted
from intona.intake.preview import preview_set
from intona.intake.unused import Unused
from intona_service.access import find_owned_set, owner
from intona_service.contents import plan_set, set_contents
from intona_service.context import backend, base_url, service
from intona_service.forms import (
    ListQuery,
    ReferenceSetChangeForm,
    ReferenceSetForm,
    SetPreviewForm,
    TakesForm,
)
from intona_service.paging import newest_first
from intona_service.presenting import present_references
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import ReferenceSetPageSchema, ReferenceSetSchema, SetPreviewSchema
from intona_service.submission import IDEMPOTENCY_KEY, Idempotency, idempotency_of, submit_check
from intona_service.uploads import Body, Pack
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_for_end
from intona_shared.errors import Problem, no_such
from intona_shared.presentation import timestamp
from intona_shared.records import Job, JobKind, JobStatus, ReferenceSet, new_id
from intona_shared.store import reference_sets as store
from intona_shared.store import removal
from intona_shared.store.admission import Contents
from intona_shared.store.rows import read_rows

routes = Routes("Reference sets", "Model recordings with labels, kept until they are deleted.")


def _summary(found: ReferenceSet) -> dict[str, Any]:
    return {
        "id": found.id,
        "name": found.name,
        "created_at": timestamp(found.created_at),
        "takes": found.takes,
        "language": found.language,
        "encoding": found.encoding,
    }


def _whole(found: ReferenceSet, unused: Sequence[Unused] = ()) -> dict[str, Any]:
    references = list(present_references(found.id).values())
    return _summary(found) | {"references": references} | ({"unused": unused} if unused else {})


def _owned_set(set_id: str) -> ReferenceSet:
    if found := find_owned_set(set_id):
        return found
    raise no_such("reference set")


def _refusal(check: Job) -> Problem:
    if check.status != JobStatus.FAILED:
        cause = (
            "The service is restarting"
            if service().is_stopping()
            else "The workers did not analyse the set in time"
        )
        return Problem(503, "busy", f"{cause}. Nothing was kept, so send it again.", retry_after=30)
    rows = [row.result for row in read_rows(backend().database, check.id, 0, check.total)]
    errors = [
        {"file": row.audio_file or "", "code": row.error.code, "message": row.error.message}
        for row in rows
        if row.error
    ]
    detail = " ".join(error["message"] for error in errors)
    return Problem(422, "unusable_references", detail, field="references", errors=errors)


def _add_checked(
    set_id: str, pack: Pack, contents: Contents, idempotency: Idempotency | None
) -> ReferenceSet:
    """Put the takes into the set if every one of them is usable."""
    database = backend().database
    with place_to_wait():
        check = wait_for_end(submit_check(set_id, pack, contents), LONGEST_WAIT_SECONDS)
    try:
        if check.status != JobStatus.SUCCEEDED:
            raise _refusal(check)
        return store.publish_takes(
            database, owner(), set_id, contents.takes, idempotency.key if idempotency else None
        )
    finally:
        removal.delete_job(database, backend().blobs, check.id)  # and with it a new set that is still hidden


def _new_set(form: Form, models: Models, pack: Pack, idempotency: Idempotency | None) -> ReferenceSet:
    contents = set_contents(models, pack)
    new = ReferenceSet(
        id=new_id(),
        owner=owner(),
        name=form.get("name"),
        encoding=contents.encoding,
        created_at=time.time(),
        takes=0,
        language=form.get("language"),
        next_position=len(contents.takes),
        idempotency_key=idempotency.key if idempotency else None,
        fingerprint=idempotency.fingerprint if idempotency else None,
    )
    return _add_checked(new.id, pack, replace(contents, new_set=new), idempotency)


@routes.endpoint_at(
    "POST",
    "/v1/reference-sets",
    {201: ReferenceSetSchema},
    form=ReferenceSetForm,
    problems=(409, 429),
    parameters=[IDEMPOTENCY_KEY],
)
def create_reference_set(form: Form, body: Body) -> Response:
    """Make a reference set

    Waits for the analysis. If any file is unusable, the answer names each one and nothing is kept.
    """
    models, idempotency = plan_set(form), idempotency_of(JobKind.REFERENCE_CHECK, body)
    made = store.find_set_by_key(backend().database, owner(), idempotency.key) if idempotency else None
    made = made or _new_set(form, models, body.pack, idempotency)
    if idempotency:
        idempotency.require_same_request(made)
    answer = json_response(_whole(made, models.unused), 201)
    answer.headers["Location"] = f"{base_url()}/v1/reference-sets/{made.id}"
    return answer


@routes.endpoint_at("POST", "/v1/reference-sets/preview", {200: SetPreviewSchema}, form=SetPreviewForm)
def preview_reference_set(form: Form, _: Body) -> Response:
    """See which labels, texts and takes a set would have

    By names alone. Nothing is stored.
    """
    return json_response(preview_set(plan_set(form)))


@routes.endpoint_at("GET", "/v1/reference-sets", {200: ReferenceSetPageSchema}, query=ListQuery)
def list_reference_sets(query: Form) -> Response:
    """List your reference sets, newest first"""
    found = store.list_sets(backend().database, owner(), limit=query["limit"] + 1, before=query.get("cursor"))
    return newest_first(found, query, lambda shown: list(map(_summary, shown)))


@routes.endpoint_at("GET", "/v1/reference-sets/<set_id>", {200: ReferenceSetSchema})
def read_reference_set(set_id: str) -> Response:
    """Read a reference set's labels, sentences and takes"""
    return json_response(_whole(_owned_set(set_id)))


@routes.endpoint_at(
    "PATCH", "/v1/reference-sets/<set_id>", {200: ReferenceSetSchema}, json=ReferenceSetChangeForm
)
def change_reference_set(form: Form, set_id: str) -> Response:
    """Change a set's name, its language or its sentences' texts

    Earlier results stay as they are.
    """
    found, texts = _owned_set(set_id), form.pop("sentences", {})
    if unknown := sorted(texts.keys() - store.sentence_texts(backend().database, found.id).keys()):
        raise InputError(
            ErrorCode.MISSING_REFERENCE, f"The set has no sentence {quoted(unknown)}.", "sentences"
        )
    return json_response(_whole(store.change_set(backend().database, found.id, form, texts)))


@routes.endpoint_at(
    "POST",
    "/v1/reference-sets/<set_id>/references",
    {200: ReferenceSetSchema},
    form=TakesForm,
    problems=(409, 429),
)
def add_references(form: Form, body: Body, set_id: str) -> Response:
    """Add sentences to a set, or replace their recordings

    The takes of a label that the set has already are replaced. Earlier results keep the takes that they used.
    """
    found, models = _owned_set(set_id), plan_set(form)
    first = store.reserve_positions(backend().database, found.id, len(models.references))
    contents = set_contents(models, body.pack, first=first, pack_name=new_id())
    edited = _add_checked(found.id, body.pack, contents, idempotency_of(JobKind.REFERENCE_CHECK, body))
    return json_response(_whole(edited, models.unused))


@routes.endpoint_at(
    "DELETE", "/v1/reference-sets/<set_id>/references/<text:label>", {204: None}, problems=(409,)
)
def remove_reference(set_id: str, label: str) -> Response:
    """Take a sentence out of a set, unless an assignment has it"""
    store.remove_label(backend().database, _owned_set(set_id).id, label)
    return Response(status=204)


@routes.endpoint_at("DELETE", "/v1/reference-sets/<set_id>", {204: None})
def delete_reference_set(set_id: str) -> Response:
    """Delete a reference set

    Jobs and assignments that use it go on working. Its audio is removed with the last of them.
    """
    removal.delete_set(backend().database, backend().blobs, _owned_set(set_id).id)
    removal.erase_deleted(backend().database)
    return Response(status=204)
