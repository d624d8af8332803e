"""Signed links to a job's files, which a worker makes when they are first asked for."""

import time
from itertools import chain
from pathlib import PurePosixPath

from flask import Response, request

from intona_service.context import backend, no_such, note_job
from intona_service.forms import LinkQuery
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import ContoursSchema, ProgressSchema
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_until
from intona_shared.errors import Problem
from intona_shared.files import MEDIA_TYPES, OUTPUT, file_key, media_type
from intona_shared.links import verify_link
from intona_shared.records import Job, TaskState
from intona_shared.store.file_tasks import (
    file_task_state,
    forget_failed_file,
    request_file,
    rows_left_to_draw,
)
from intona_shared.store.jobs import find_job

routes = Routes("Files", "Take these links from a job or a row. They need no key.", needs_key=False)

_CONTENT = {media.partition(";")[0]: {} for media in MEDIA_TYPES.values()}  # type: ignore[var-annotated]


@routes.endpoint_at(
    "GET",
    "/files/<job_id>/<path:name>",
    {202: ProgressSchema},
    query=LinkQuery,
    problems=(403, 409, 416, 500),
    responses={
        200: {
            "description": "The file",
            "content": _CONTENT | {"application/json": {"schema": ContoursSchema}},
        },
        206: {"description": "A range", "content": _CONTENT},
    },
)
def read_file(query: Form, job_id: str, name: str) -> Response:
    """Fetch a figure, workbook, recording or the output ZIP

    The first request waits while the file is made. Only the ZIP answers 202 until it is ready.
    """
    verify_link(backend().link_secret, job_id, name, **query)
    job = find_job(backend().database, job_id)
    if job is None:
        raise no_such("job")
    note_job(job.id)
    size = _size(job, name)
    if size is None:
        if name == OUTPUT:
            return _output_progress(job)
        size = _made_now(job, name)
    return _send(job, name, size, query["expires"])


def _size(job: Job, name: str) -> int | None:
    return backend().blobs.size(file_key(job.id, name))


def _is_not_being_made(job: Job, name: str) -> bool:
    state = file_task_state(backend().database, job.id, name)
    if state == TaskState.FAILED:
        forget_failed_file(backend().database, job.id, name)
        raise Problem(500, "file_failed", "The file could not be made. The workers' log has the cause.")
    return state is None


def _request(job: Job, name: str) -> None:
    backend().broker.publish(request_file(backend().database, job, name))


def _made_now(job: Job, name: str) -> int:
    is_of_whole_job = "/" not in name
    if is_of_whole_job and job.finished_at is None:
        raise Problem(409, "job_not_finished", "This file is made once the job has ended.", retry_after=2)
    with place_to_wait():
        _request(job, name)
        if not wait_until(lambda: _is_not_being_made(job, name), LONGEST_WAIT_SECONDS):
            raise Problem(503, "busy", "No worker has made the file yet.", retry_after=5)
    if (size := _size(job, name)) is None:  # deleted while we waited
        raise no_such("job")
    return size


def _output_progress(job: Job) -> Response:
    if job.finished_at is None:
        stage, done = "analysing", job.succeeded + job.failed
    else:
        # Looking at the blob again keeps a ZIP that was finished just now from being made twice.
        if _is_not_being_made(job, OUTPUT) and _size(job, OUTPUT) is None:
            _request(job, OUTPUT)
        left = rows_left_to_draw(backend().database, job.id)
        stage, done = "drawing" if left else "packing", job.total - left
    answer = json_response({"stage": stage, "done": done, "total": job.total}, 202)
    answer.headers["Retry-After"] = "1"
    return answer


def _send(job: Job, name: str, size: int, expires: int) -> Response:
    answer = Response(content_type=media_type(name))
    start, stop = 0, size
    if request.range and len(request.range.ranges) == 1:
        if (span := request.range.range_for_length(size)) is None:
            raise Problem(416, "range_not_satisfiable", f"The file has {size} bytes.")
        start, stop = span
        answer.status_code = 206
        answer.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    chunks = backend().blobs.read(file_key(job.id, name), start, stop - start)
    answer.response = chain([next(chunks, b"")], chunks)  # the first read may still fail with a problem
    answer.content_length = stop - start
    answer.headers["Accept-Ranges"] = "bytes"
    answer.headers["Cache-Control"] = f"private, max-age={max(0, expires - int(time.time()))}"
    # Our own names only: no user's text reaches a header.
    disposition = "inline" if "/" in name else "attachment"
    answer.headers.set("Content-Disposition", disposition, filename=PurePosixPath(name).name)
    return answer
