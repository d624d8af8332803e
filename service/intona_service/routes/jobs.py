"""Reading, canceling and deleting jobs."""

from collections.abc import Callable
from typing import Any

import msgspec
import orjson
from flask import Response
from marshmallow import fields, validate

from intona.results import Row
from intona_service.access import owned_job, owner
from intona_service.context import backend, linker
from intona_service.forms import ListQuery, ResultsQuery, text_field
from intona_service.paging import newest_first, page_response
from intona_service.presenting import for_caller
from intona_service.responses import json_response
from intona_service.routing import Form, Routes, header
from intona_service.schemas import BRIEF_FIELDS, JobPageSchema, JobSchema, MarkPageSchema, RowPageSchema
from intona_service.waiting import wait_if_preferred
from intona_shared.errors import no_such
from intona_shared.presentation import present_job, present_row
from intona_shared.records import HIDDEN_KINDS, Job, JobKind, JobStatus, StoredRow
from intona_shared.store import ending, job_list, removal
from intona_shared.store.narrowing import narrow_decoder
from intona_shared.store.rows import WHOLE_ROW, scan_rows

routes = Routes("Jobs", "Follow a job, page through its rows, cancel it or delete it.")

_BRIEF = narrow_decoder(Row, *BRIEF_FIELDS, "feedback.message")

PREFER = header("Prefer", "`wait=N`: answer as soon as the job ends, or after N seconds (at most 300).")


class JobsQuery(ListQuery):
    """A job is listed if it passes every filter."""

    status = fields.String(validate=validate.OneOf([status.value for status in JobStatus]))
    kind = fields.String(
        validate=validate.OneOf([kind.value for kind in JobKind if kind not in HIDDEN_KINDS])
    )
    metadata = fields.List(
        text_field("", longest=300),
        validate=validate.Length(max=20),
        metadata={"description": "`KEY:VALUE`, or a `VALUE` under any key, at the top of the metadata."},
    )
    search = text_field(
        "Part of the job's name, or of its one row's file name or learner. Case and accents are ignored.",
        checks=(validate.Length(min=1),),
    )


@routes.endpoint_at("GET", "/v1/jobs", {200: JobPageSchema}, query=JobsQuery)
def list_jobs(query: Form) -> Response:
    """List your jobs, newest first"""
    found = job_list.list_jobs(
        backend().database,
        owner(),
        limit=query["limit"] + 1,
        before=query.get("cursor"),
        status=query.get("status"),
        kind=query.get("kind"),
        with_tags=query.get("metadata", ()),
        search=query.get("search"),
    )
    links = linker()
    return newest_first(found, query, lambda shown: [present_job(backend(), job, links) for job in shown])


@routes.endpoint_at("GET", "/v1/jobs/<job_id>", {200: JobSchema}, parameters=[PREFER], admits_learners=True)
def read_job(job_id: str) -> Response:
    """Read a job, with fresh links"""
    return json_response(for_caller(present_job(backend(), wait_if_preferred(owned_job(job_id)), linker())))


@routes.endpoint_at(
    "GET", "/v1/jobs/<job_id>/results", {200: RowPageSchema}, query=ResultsQuery, admits_learners=True
)
def list_results(query: Form, job_id: str) -> Response:
    """Page through a job's rows

    In sheet order. Every row is listed from the start, with its own status.
    """
    job, links = owned_job(job_id), linker()
    return _row_page(job, query, WHOLE_ROW, lambda at, row: present_row(job, StoredRow(at, row), links))


@routes.endpoint_at("GET", "/v1/jobs/<job_id>/marks", {200: MarkPageSchema}, query=ResultsQuery)
def list_marks(query: Form, job_id: str) -> Response:
    """Page through a job's rows in brief

    As its results, with only what a table of them shows. `feedback` holds the worst item's message.
    """

    def present(position: int, row: Any) -> dict[str, Any]:
        return msgspec.structs.asdict(row) | {"feedback": row.feedback[:1], "position": position}

    return _row_page(owned_job(job_id), query, _BRIEF, present)


def _row_page(
    job: Job, query: Form, decoder: "msgspec.json.Decoder[Row]", present: Callable[[int, Row], object]
) -> Response:
    stop = query["cursor"] + query["limit"]
    rows = scan_rows(backend().database, job.id, query["cursor"], stop, decoder)
    results = [orjson.Fragment(msgspec.json.encode(present(*each))) for each in rows.items()]
    return page_response(results, query, stop if stop < job.positions else None)


@routes.endpoint_at("POST", "/v1/jobs/<job_id>/cancel", {200: JobSchema})
def cancel_job(job_id: str) -> Response:
    """Cancel a job

    Rows that have ended keep their results. A job that has ended stays as it is.
    """
    job = ending.cancel_job(backend().database, owned_job(job_id).id)
    if job is None:
        raise no_such("job")
    return json_response(present_job(backend(), job, linker()))


@routes.endpoint_at("DELETE", "/v1/jobs/<job_id>", {204: None})
def delete_job(job_id: str) -> Response:
    """Delete a job with its audio, results and files

    Attempts that it made in an assignment keep their scores there.
    """
    removal.delete_job(backend().database, backend().blobs, owned_job(job_id).id)
    removal.erase_deleted(backend().database)
    return Response(status=204)
