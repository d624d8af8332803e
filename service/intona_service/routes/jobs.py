"""Reading, canceling and deleting jobs."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Response, request

from intona_service.context import backend, base_url, linker, no_such, owned_job, owner
from intona_service.forms import JobsQuery, ResultsQuery
from intona_service.responses import json_response
from intona_service.routing import Form, Routes, header
from intona_service.schemas import JobPageSchema, JobSchema, RowPageSchema
from intona_service.waiting import wait_if_preferred
from intona_shared.presentation import present_job, present_row
from intona_shared.records import Job, ReferenceSet
from intona_shared.store import jobs, removal
from intona_shared.store.rows import read_rows

routes = Routes("Jobs", "Follow a job, page through its rows, cancel it or delete it.")

Listed = TypeVar("Listed", Job, ReferenceSet)

PREFER = header("Prefer", "`wait=N`: answer as soon as the job ends, or after N seconds (at most 300).")


def page_response(
    results: list[dict[str, Any]], query: Form, next_cursor: object | None, **more: Any
) -> Response:
    next_url = f"{base_url()}{request.path}?{urlencode(query | {'cursor': next_cursor})}"
    return json_response({"results": results, **more, "next": None if next_cursor is None else next_url})


def newest_first(
    found: Sequence[Listed], query: Form, present: Callable[[Listed], dict[str, Any]]
) -> Response:
    """`found` holds one more than the query's limit if there is a next page."""
    shown = found[: query["limit"]]
    return page_response(
        [present(each) for each in shown], query, shown[-1].id if len(found) > len(shown) else None
    )


@routes.endpoint_at("GET", "/v1/jobs", {200: JobPageSchema}, query=JobsQuery)
def list_jobs(query: Form) -> Response:
    """List your jobs, newest first"""
    found = jobs.list_jobs(
        backend().database,
        owner(),
        limit=query["limit"] + 1,
        before=query.get("cursor"),
        status=query.get("status"),
        tag=query.get("metadata"),
    )
    links = linker()
    return newest_first(found, query, lambda job: present_job(backend(), job, links))


@routes.endpoint_at("GET", "/v1/jobs/<job_id>", {200: JobSchema}, parameters=[PREFER])
def read_job(job_id: str) -> Response:
    """Read a job, with fresh links"""
    return json_response(present_job(backend(), wait_if_preferred(owned_job(job_id)), linker()))


@routes.endpoint_at("GET", "/v1/jobs/<job_id>/results", {200: RowPageSchema}, query=ResultsQuery)
def list_results(query: Form, job_id: str) -> Response:
    """Page through a job's rows

    In sheet order. Every row is listed from the start, with its own status.
    """
    job, links = owned_job(job_id), linker()
    stop = query["cursor"] + query["limit"]
    rows = read_rows(backend().database, job.id, query["cursor"], stop)
    return page_response(
        [present_row(job, row, links) for row in rows], query, stop if stop < job.total else None
    )


@routes.endpoint_at("POST", "/v1/jobs/<job_id>/cancel", {200: JobSchema})
def cancel_job(job_id: str) -> Response:
    """Cancel a job

    Rows that have ended keep their results. A job that has ended stays as it is.
    """
    job = jobs.cancel_job(backend().database, owned_job(job_id).id)
    if job is None:
        raise no_such("job")
    return json_response(present_job(backend(), job, linker()))


@routes.endpoint_at("DELETE", "/v1/jobs/<job_id>", {204: None})
def delete_job(job_id: str) -> Response:
    """Delete a job with its audio, results and files"""
    removal.delete_job(backend().database, backend().blobs, owned_job(job_id).id)
    removal.erase_deleted(backend().database)
    return Response(status=204)
