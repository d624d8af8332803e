"""Signed links to a job's files, which a worker makes when they are first asked for."""

import time
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

from flask import Response, request

from intona.results import ALGORITHM_VERSIONS, Profile
from intona_service.context import backend, note_job
from intona_service.forms import LinkQuery
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import ContoursSchema, ProgressSchema
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_until
from intona_shared.errors import Problem, no_such
from intona_shared.files import MEDIA_TYPES, OUTPUT, is_of_whole_job, media_type
from intona_shared.links import verify_link
from intona_shared.records import Job, JobKind, JobStatus, TaskState
from intona_shared.store.assignments import find_assignment, list_assignments
from intona_shared.store.file_tasks import (
    file_task_state,
    forget_failed_file,
    request_file,
    rows_left_to_draw,
)
from intona_shared.store.jobs import files_job_id, find_job, keep_files_job
from intona_shared.store.reference_sets import find_set

routes = Routes("Files", "Take these links from a job or a row. They need no key.", needs_key=False)

_CONTENT = {media.partition(";")[0]: {} for media in MEDIA_TYPES.values()}  # type: ignore[var-annotated]
FILES_KEPT_SECONDS = 86_400
MOST_TRIES = 5  # a table that is outdated by the time it is made is made again


class _Blob(NamedTuple):
    key: str
    size: int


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
    job = find_job(backend().database, job_id) or _files_job(job_id)
    note_job(job.id)
    if found := _stored(job, name):
        return _send(name, found, query["expires"])
    return _output_progress(job) if name == OUTPUT else _send(name, _made_now(job, name), query["expires"])


def _files_job(source_id: str) -> Job:
    """The job under which the files of a set or an assignment are made."""
    database, now = backend().database, time.time()
    if (job := find_job(database, files_job_id(source_id))) and job.expires_at > now + LONGEST_WAIT_SECONDS:
        return job
    assignment = find_assignment(database, source_id)
    found = find_set(database, assignment.reference_set if assignment else source_id)
    if found is None or (
        found.hidden and not list_assignments(database, found.owner, reference_set=found.id, limit=1)
    ):
        raise no_such("job")
    job = Job(
        id=files_job_id(source_id),
        owner=found.owner,
        kind=JobKind.FILES,
        profile=Profile.SPEECH,
        algorithm_version=ALGORITHM_VERSIONS[Profile.SPEECH],
        base_url="",
        created_at=now,
        expires_at=now + FILES_KEPT_SECONDS,
        total=0,
        status=JobStatus.SUCCEEDED,
        finished_at=now,
        reference_set=found.id,
        assignment=assignment.id if assignment else None,
    )
    keep_files_job(database, job)
    return job


def _stored(job: Job, name: str) -> _Blob | None:
    key = backend().file_key(job, name)
    size = backend().blobs.size(key)
    return None if size is None else _Blob(key, size)


def _is_not_being_made(job: Job, name: str) -> bool:
    state = file_task_state(backend().database, job.id, name)
    if state == TaskState.FAILED:
        forget_failed_file(backend().database, job.id, name)
        raise Problem(500, "file_failed", "The file could not be made. The workers' log has the cause.")
    return state is None


def _request(job: Job, name: str) -> None:
    backend().broker.publish(request_file(backend().database, job, name))


def _made_now(job: Job, name: str) -> _Blob:
    if is_of_whole_job(name) and job.finished_at is None:
        raise Problem(409, "job_not_finished", "This file is made once the job has ended.", retry_after=2)
    with place_to_wait():
        for _ in range(MOST_TRIES):
            key = backend().file_key(job, name)
            _request(job, name)
            if not wait_until(partial(_is_not_being_made, job, name), LONGEST_WAIT_SECONDS):
                break
            if (now := find_job(backend().database, job.id)) is None:
                raise no_such("job")
            # The file is as new as this request if it is the one that was wanted then, or is wanted now.
            job, size = now, backend().blobs.size(key)
            if found := _stored(job, name) if size is None else _Blob(key, size):
                return found
    raise Problem(503, "busy", "No worker has made the file yet.", retry_after=5)


def _output_progress(job: Job) -> Response:
    if job.finished_at is None:
        stage, done = "analysing", job.succeeded + job.failed
    else:
        # Looking at the blob again keeps a ZIP that was finished just now from being made twice.
        if _is_not_being_made(job, OUTPUT) and _stored(job, OUTPUT) is None:
            _request(job, OUTPUT)
        left = rows_left_to_draw(backend().database, job.id)
        stage, done = "drawing" if left else "packing", max(job.total - left, 0)
    answer = json_response({"stage": stage, "done": done, "total": job.total}, 202)
    answer.headers["Retry-After"] = "1"
    return answer


def _send(name: str, blob: _Blob, expires: int) -> Response:
    key, size = blob
    answer = Response(content_type=media_type(name))
    start, stop = 0, size
    if request.range and len(request.range.ranges) == 1:
        if (span := request.range.range_for_length(size)) is None:
            raise Problem(416, "range_not_satisfiable", f"The file has {size} bytes.")
        start, stop = span
        answer.status_code = 206
        answer.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    chunks = backend().blobs.read(key, start, stop - start)
    answer.response = chain([next(chunks, b"")], chunks)  # the first read may still fail with a problem
    answer.content_length = stop - start
    answer.headers["Accept-Ranges"] = "bytes"
    if not is_of_whole_job(name):  # a table changes with every override
        answer.headers["Cache-Control"] = f"private, max-age={max(0, expires - int(time.time()))}"
    # Our own names only: no user's text reaches a header.
    disposition = "attachment" if is_of_whole_job(name) else "inline"
    answer.headers.set("Content-Disposition", disposition, filename=PurePosixPath(name).name)
    return answer
