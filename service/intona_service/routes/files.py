"""Signed links to a job's files, which a worker makes when they are first asked for."""

import time
from typing import NamedTuple

from flask import Response

from intona.results import ALGORITHM_VERSIONS, Profile, Row
from intona_service.context import backend, note_job
from intona_service.downloads import blob_response, disposition, download_name
from intona_service.forms import LinkQuery
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import ContoursSchema, ProgressSchema
from intona_service.waiting import LONGEST_WAIT_SECONDS, give_way_to_scores, place_to_wait, wait_for_file
from intona_shared.disk import require_room
from intona_shared.errors import Problem, no_such
from intona_shared.files import MEDIA_TYPES, OUTPUT, is_of_whole_job, lasting_file_key, media_type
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
from intona_shared.store.rows import read_rows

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
    problems=(403, 409, 416, 500, 507),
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
    found = None
    if _position_of(name) is not None and not (found := _blob_at(lasting_file_key(job_id, name))):
        give_way_to_scores()
    job = find_job(backend().database, job_id) or _files_job(job_id)
    note_job(job.id)
    found = found or _stored(job, name)
    if found is None and name == OUTPUT:
        return _output_progress(job)
    row = _row_of(job, name)
    return _send(name, row, found or _made_now(job, name), query["expires"])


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


def _position_of(name: str) -> int | None:
    """None for a file that is no row's."""
    folder = name.partition("/")[0]
    return int(folder) if folder.isdigit() else None


def _row_of(job: Job, name: str) -> Row | None:
    if (position := _position_of(name)) is None:
        return None
    for row in read_rows(backend().database, job.id, position, position + 1):
        return row.result
    raise no_such("file")  # it has been erased


def _stored(job: Job, name: str) -> _Blob | None:
    return _blob_at(backend().file_key(job, name))


def _blob_at(key: str) -> _Blob | None:
    size = backend().blobs.size(key)
    return None if size is None else _Blob(key, size)


def _failure() -> Problem:
    require_room(backend().settings.scratch)  # the likeliest cause has an answer of its own
    return Problem(500, "file_failed", "The file could not be made. The workers' log has the cause.")


def _request(job: Job, name: str) -> None:
    require_room(backend().settings.scratch)
    backend().broker.publish(request_file(backend().database, job, name))


def _made_now(job: Job, name: str) -> _Blob:
    if is_of_whole_job(name) and job.finished_at is None:
        raise Problem(409, "job_not_finished", "This file is made once the job has ended.", retry_after=2)
    with place_to_wait():
        for _ in range(MOST_TRIES):
            key = backend().file_key(job, name)
            _request(job, name)
            if not wait_for_file(job, name):
                break
            if (now := find_job(backend().database, job.id)) is None:
                raise no_such("job")
            # The file is as new as this request if it is the one that was wanted then, or is wanted now.
            job = now
            if found := _blob_at(key) or _stored(job, name):
                return found
            # The failure stays until the next request, so that all who waited hear of it.
            if file_task_state(backend().database, job.id, name) == TaskState.FAILED:
                _row_of(job, name)  # which may have been erased meanwhile
                raise _failure()
    raise Problem(503, "busy", "No worker has made the file yet.", retry_after=5)


def _output_progress(job: Job) -> Response:
    if job.finished_at is None:
        stage, done = "analysing", job.succeeded + job.failed
    else:
        state = file_task_state(backend().database, job.id, OUTPUT)
        if state == TaskState.FAILED:
            forget_failed_file(backend().database, job.id, OUTPUT)
            raise _failure()
        # Looking at the blob again keeps a ZIP that was finished just now from being made twice.
        if state is None and _stored(job, OUTPUT) is None:
            _request(job, OUTPUT)
        left = rows_left_to_draw(backend().database, job.id)
        stage, done = "drawing" if left else "packing", max(job.total - left, 0)
    answer = json_response({"stage": stage, "done": done, "total": job.total}, 202)
    answer.headers["Retry-After"] = "1"
    return answer


def _send(name: str, row: Row | None, blob: _Blob, expires: int) -> Response:
    file_name = download_name(name, row)
    headers = {
        "Content-Disposition": disposition("attachment" if is_of_whole_job(name) else "inline", file_name)
    }
    if not is_of_whole_job(name):  # a table changes with every override
        headers["Cache-Control"] = f"private, max-age={max(0, expires - int(time.time()))}"
    return blob_response(blob.key, blob.size, media_type(name), headers)
