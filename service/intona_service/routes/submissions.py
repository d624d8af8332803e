"""The routes that make jobs."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from flask import Response

from intona.intake import gathering
from intona.intake.files import NameOnly
from intona.intake.names import is_junk, split_path
from intona.intake.preview import preview
from intona_service.access import caller, forbidden, learner_filter, owner
from intona_service.contents import batch_contents, find_assignment, plan_batch, single_contents
from intona_service.context import backend, linker, service
from intona_service.forms import BatchForm, ComparisonForm, LayoutForm, PreviewForm, RecognitionForm
from intona_service.presenting import for_caller
from intona_service.responses import json_response
from intona_service.routes.jobs import PREFER
from intona_service.routing import Form, Routes, header
from intona_service.schemas import JobSchema, LayoutSchema, PreviewSchema, WebhookEventSchema
from intona_service.submission import IDEMPOTENCY_KEY, stored_key, submit_once
from intona_service.uploads import Body
from intona_service.waiting import preferred_wait, wait_if_preferred
from intona_shared.presentation import present_job
from intona_shared.records import SINGLE_ROW_KINDS, JobKind
from intona_shared.store.admission import Contents
from intona_shared.store.withdrawal import withdraw

routes = Routes("Submit", "Send recordings. Each of the three job routes answers with a job to poll.")

_WEBHOOK = {
    "post": {
        "summary": "Sent when the job ends, and signed by the Standard Webhooks scheme",
        "parameters": [
            header("webhook-id", "The same on every attempt."),
            header("webhook-timestamp", "Seconds since the epoch."),
            header("webhook-signature", "Check it with the owner's webhook secret."),
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": WebhookEventSchema}}},
        "responses": {"2XX": {"description": "Any other answer makes it be sent again."}},
    }
}
# With any other, a learner could choose their own model or melody, or make the service call an address.
LEARNERS_FIELDS = {"student", "assignment", "sent_no", "learner", "feedback_language"}
JOB_ROUTE: dict[str, Any] = {
    "answers": {202: JobSchema, 200: JobSchema},
    "problems": (404, 409, 429),  # 404: the job was deleted while the request waited
    "parameters": [PREFER, IDEMPOTENCY_KEY],
    "callbacks": {"jobEnded": {"{$request.body#/webhook_url}": _WEBHOOK}},
}


def _accept(kind: JobKind, form: Form, body: Body, gather: Callable[[], Contents]) -> Response:
    with service().watcher.admitting_a_score() if kind in SINGLE_ROW_KINDS else nullcontext():
        job = submit_once(kind, form, body, gather)
    job = wait_if_preferred(job)
    document = for_caller(present_job(backend(), job, linker()))
    has_waited = preferred_wait() is not None and job.finished_at is not None
    answer = json_response(document, 200 if has_waited else 202)
    answer.headers["Location"] = document["links"]["self"]
    return answer


@routes.endpoint_at("POST", "/v1/comparisons", form=ComparisonForm, admits_learners=True, **JOB_ROUTE)
def create_comparison(form: Form, body: Body) -> Response:
    """Compare one recording with a model

    A learner's token may send only `student`, `assignment`, `sent_no` and `feedback_language`.
    """
    if caller().learner is not None:
        if others := sorted(body.parts.keys() - LEARNERS_FIELDS):
            raise forbidden(others[0])
        form["learner"] = learner_filter(form.get("learner"))
    return _accept(JobKind.COMPARISON, form, body, lambda: single_contents(form, form["student"], body.pack))


@routes.endpoint_at("POST", "/v1/batches", form=BatchForm, **JOB_ROUTE)
def create_batch(form: Form, body: Body) -> Response:
    """Compare a whole class

    One row for each row of the sheet or, with a reference set and no sheet, for each recording.
    """
    return _accept(JobKind.BATCH, form, body, lambda: batch_contents(form, body.pack))


@routes.endpoint_at("POST", "/v1/recognitions", form=RecognitionForm, **JOB_ROUTE)
def create_recognition(form: Form, body: Body) -> Response:
    """Say which word or sentence of a reference set a recording holds"""
    return _accept(
        JobKind.RECOGNITION, form, body, lambda: single_contents(form, form["recording"], body.pack)
    )


@routes.endpoint_at("DELETE", "/v1/submissions/<text:key>", {204: None})
def withdraw_submission(key: str) -> Response:
    """Undo the request that had this Idempotency-Key

    Its job or new set is deleted. If it is still under way, it is refused.
    """
    withdraw(backend().database, backend().blobs, owner(), stored_key(key.strip()))
    return Response(status=204)


@routes.endpoint_at("POST", "/v1/batches/preview", {200: PreviewSchema}, form=PreviewForm)
def preview_batch(form: Form, _: Body) -> Response:
    """See what a batch would match, miss and leave unused

    Matches by names alone. Nothing is stored.
    """
    return json_response(preview(plan_batch(form, find_assignment(form))))


@routes.endpoint_at("POST", "/v1/batches/layout", {200: LayoutSchema}, form=LayoutForm)
def sort_folder(form: Form, _: Body) -> Response:
    """Sort a folder's files into sheet, references and recordings

    By the rules for a ZIP, so that a client can send a folder without zipping it.
    """
    names = [NameOnly(name) for name in form["names"] if not is_junk(split_path(name))]
    files = gathering.sort_folder(names, has_set="reference_set" in form)
    return json_response(
        {
            "sheet": files.sheet.name if files.sheet else None,
            "references": [file.name for file in files.references],
            "recordings": [file.name for file in files.recordings],
            "others": [file.name for file in files.others],
        }
    )
