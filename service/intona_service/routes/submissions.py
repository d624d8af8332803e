"""The routes that make jobs."""

from collections.abc import Callable
from typing import Any

from flask import Response

from intona.errors import ErrorCode
from intona.intake.layout import sort_entries
from intona.intake.names import is_junk, split_path, stem
from intona.intake.references import find_label
from intona.intake.students import student_from_path
from intona_service.context import backend, linker
from intona_service.forms import BatchForm, ComparisonForm, LayoutForm, PreviewForm, RecognitionForm
from intona_service.gathering import (
    Contents,
    batch_contents,
    describe_row,
    plan_request,
    require_set,
    takes_of_set,
)
from intona_service.responses import json_response
from intona_service.routes.jobs import PREFER
from intona_service.routing import Form, Routes, header
from intona_service.schemas import JobSchema, LayoutSchema, PreviewSchema
from intona_service.submission import submit_once
from intona_service.uploads import Body, Upload
from intona_service.waiting import preferred_wait, wait_if_preferred
from intona_shared.presentation import present_job
from intona_shared.records import JobKind, Row, Take, blank_document

routes = Routes("Submit", "Send recordings. Each of the three job routes answers with a job to poll.")

JOB_ROUTE: dict[str, Any] = {
    "answers": {202: JobSchema, 200: JobSchema},
    "problems": (404, 429),  # 404: the job was deleted while the request waited
    "parameters": [PREFER, header("Idempotency-Key", "A repeat with the same content returns the same job.")],
}


def _accept(kind: JobKind, form: Form, body: Body, gather: Callable[[], Contents]) -> Response:
    job = wait_if_preferred(submit_once(kind, form, body, gather))
    document = present_job(backend(), job, linker())
    has_waited = preferred_wait() is not None and job.finished_at is not None
    answer = json_response(document, 200 if has_waited else 202)
    answer.headers["Location"] = document["links"]["self"]
    return answer


def _only_row(recording: Upload, takes: list[int] | None, **known: Any) -> list[Row]:
    student = student_from_path(split_path(recording.name)[-1:])
    return [
        Row(
            0, blank_document(1, audio_file=recording.name, student=student, **known), recording.extent, takes
        )
    ]


def _comparison_contents(form: Form) -> Contents:
    student, sentence = form["student"], form.get("sentence")
    if reference := form.get("reference"):
        label = form.get("sent_no") or stem(split_path(reference.name)[-1])
        rows = _only_row(student, [0], sent_no=label, sentence=sentence, reference_file=reference.name)
        return Contents(rows, [Take(0, label, reference.name, sentence, reference.extent)])
    takes = takes_of_set(form["reference_set"])
    if "sent_no" not in form:
        return Contents(_only_row(student, None, sentence=sentence), [])
    label = find_label(form["sent_no"], [take.label for take in takes])
    takes = [take for take in takes if take.label == label]
    positions = [take.position for take in takes]
    return Contents(_only_row(student, positions, sent_no=label, sentence=sentence or takes[0].sentence), [])


@routes.endpoint_at("POST", "/v1/comparisons", form=ComparisonForm, **JOB_ROUTE)
def create_comparison(form: Form, body: Body) -> Response:
    """Compare one recording with a model"""
    return _accept(JobKind.COMPARISON, form, body, lambda: _comparison_contents(form))


@routes.endpoint_at("POST", "/v1/batches", form=BatchForm, **JOB_ROUTE)
def create_batch(form: Form, body: Body) -> Response:
    """Compare a whole class

    One row for each row of the sheet or, with a reference set and no sheet, for each recording.
    """
    return _accept(JobKind.BATCH, form, body, lambda: batch_contents(form, body.pack))


@routes.endpoint_at("POST", "/v1/recognitions", form=RecognitionForm, **JOB_ROUTE)
def create_recognition(form: Form, body: Body) -> Response:
    """Say which word or sentence of a reference set a recording holds"""

    def gather() -> Contents:
        require_set(form["reference_set"])
        return Contents(_only_row(form["recording"], None), [])

    return _accept(JobKind.RECOGNITION, form, body, gather)


@routes.endpoint_at("POST", "/v1/batches/preview", {200: PreviewSchema}, form=PreviewForm)
def preview_batch(form: Form, body: Body) -> Response:
    """See what a batch would match, miss and leave unused

    Matches by names alone. Nothing is stored.
    """
    batch = plan_request(form, body.pack)
    plan, by_label = batch.plan, batch.takes_by_label()
    rows = [
        {
            "row": row.row,
            **describe_row(row, batch.references, by_label.get(row.label or "")),
            "recording_file": None if row.recording is None else batch.recording_names[row.recording],
        }
        for row in plan.rows
    ]
    missing = (ErrorCode.MISSING_REFERENCE, ErrorCode.MISSING_RECORDING)
    lacking = [row for row in plan.rows if row.error and row.error["code"] in missing]
    failed = sum(row.error is not None for row in plan.rows)
    return json_response(
        {
            "counts": {"total": len(rows), "matched": len(rows) - failed, "failed": failed},
            "rows": rows,
            "missing_references": list(dict.fromkeys(row.sent_no for row in lacking if row.label is None)),
            "missing_recordings": list(
                dict.fromkeys(row.audio_file for row in lacking if row.recording is None)
            ),
            "unused_references": plan.unused_references,
            "unused_recordings": plan.unused_recordings,
            "encoding": batch.material.encoding,
            "lms": plan.lms,
        }
    )


@routes.endpoint_at("POST", "/v1/batches/layout", {200: LayoutSchema}, form=LayoutForm)
def sort_folder(form: Form, _: Body) -> Response:
    """Sort a folder's files into sheet, references and recordings

    By the rules for a ZIP, so that a client can send a folder without zipping it.
    """
    names = [name for name in form["names"] if not is_junk(split_path(name))]
    layout = sort_entries(names, has_sheet=False, has_references="reference_set" in form)
    return json_response(
        {
            "sheet": None if layout.sheet is None else names[layout.sheet],
            "references": [names[index] for index in layout.references],
            "recordings": [names[index] for index in layout.recordings],
        }
    )
