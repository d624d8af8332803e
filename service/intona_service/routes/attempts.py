"""An assignment's attempts: listing them, and putting right those that went to the wrong place."""

from dataclasses import replace

from flask import Response

from intona.gradebook import Learner
from intona.intake.files import Source
from intona.intake.gathering import Options, gather_attempt
from intona.results import RowStatus
from intona_service.access import learner_filter, owned_assignment
from intona_service.assignment_forms import AttemptsQuery, MoveForm
from intona_service.assignment_schemas import AttemptPageSchema, AttemptSchema
from intona_service.contents import assigned_models, job_contents, said_by
from intona_service.context import backend
from intona_service.paging import newest_first
from intona_service.presenting import present_attempts
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.submission import submit
from intona_service.uploads import Pack, Upload
from intona_service.waiting import LONGEST_WAIT_SECONDS, place_to_wait, wait_for_end
from intona_shared.blobs import scratch_file
from intona_shared.errors import Problem, no_such
from intona_shared.files import pack_key
from intona_shared.records import Assignment, JobKind, RowKey, StoredAttempt
from intona_shared.store import attempts, removal
from intona_shared.store.jobs import find_job
from intona_shared.store.rows import read_rows

routes = Routes("Attempts", "What learners have recorded for an assignment. Scores outlast the audio.")

_ONE = "/v1/assignments/<assignment_id>/attempts/<attempt_id>"


def _attempt(assignment: Assignment, attempt_id: str) -> StoredAttempt:
    key = RowKey.of_attempt(attempt_id)
    found = key and attempts.find_attempt(backend().database, assignment.id, key)
    if not found or learner_filter(None) not in (None, found.result.learner):
        raise no_such("attempt")
    return found


def _ended(assignment: Assignment, attempt_id: str) -> StoredAttempt:
    attempt = _attempt(assignment, attempt_id)
    if attempt.result.status == RowStatus.QUEUED:
        raise Problem(409, "job_not_finished", "The attempt is still being analysed.", retry_after=1)
    return attempt


@routes.endpoint_at(
    "GET",
    "/v1/assignments/<assignment_id>/attempts",
    {200: AttemptPageSchema},
    query=AttemptsQuery,
    admits_learners=True,
)
def list_attempts(query: Form, assignment_id: str) -> Response:
    """List an assignment's attempts, newest first

    A learner's token sees only that learner's.
    """
    found = attempts.list_attempts(
        backend().database,
        [owned_assignment(assignment_id).id],
        limit=query["limit"] + 1,
        before=RowKey.of_attempt(query.get("cursor", "")),
        learner=learner_filter(query.get("learner")),
        sent_no=query.get("sent_no"),
        to_check=query.get("to_check", False),
    )
    return newest_first(found, query, present_attempts)


@routes.endpoint_at("GET", _ONE, {200: AttemptSchema}, admits_learners=True)
def read_attempt(assignment_id: str, attempt_id: str) -> Response:
    """Read one attempt, with fresh links while its audio lasts"""
    return json_response(present_attempts([_attempt(owned_assignment(assignment_id), attempt_id)])[0])


@routes.endpoint_at("PATCH", _ONE, {200: AttemptSchema}, json=MoveForm, problems=(409, 429, 507))
def move_attempt(form: Form, assignment_id: str, attempt_id: str) -> Response:
    """Move an attempt to another learner or sentence

    For another sentence it is scored again, which needs its audio, and it gets a new `id`.
    """
    assignment = owned_assignment(assignment_id)
    attempt = _ended(assignment, attempt_id)
    if "sent_no" in form and form["sent_no"] != attempt.result.sent_no:
        attempt = _scored_again(assignment, attempt, form["sent_no"], form.get("learner"))
    elif "learner" in form:
        attempts.move_attempt(backend().database, attempt, form["learner"])
    return json_response(present_attempts([_attempt(assignment, attempt.key.attempt_id)])[0])


@routes.endpoint_at("DELETE", _ONE, {204: None}, problems=(409,))
def delete_attempt(assignment_id: str, attempt_id: str) -> Response:
    """Take an attempt out of the assignment

    It no longer counts, nor uses one of `max_attempts`. If it came alone, its audio goes too.
    """
    _remove(_ended(owned_assignment(assignment_id), attempt_id))
    removal.erase_deleted(backend().database)
    return Response(status=204)


def _remove(attempt: StoredAttempt) -> None:
    database = backend().database
    attempts.delete_attempt(database, attempt)
    if (job := find_job(database, attempt.key.job_id)) and job.kind == JobKind.COMPARISON:
        removal.delete_job(database, backend().blobs, job.id)


def _scored_again(
    assignment: Assignment, old: StoredAttempt, sent_no: str, learner: str | None
) -> StoredAttempt:
    """The old attempt goes only once the new one has ended, so that a failure loses nothing."""
    job_id, position = old.key
    stored = next(iter(read_rows(backend().database, job_id, position, position + 1)), None)
    if stored is None or stored.audio is None:
        raise Problem(409, "no_audio", "The attempt's audio is not kept, so it cannot be scored again.")
    with scratch_file(backend().settings) as file, place_to_wait():
        pack, row = Pack(file), old.result
        audio = pack.append(backend().blobs.read(pack_key(job_id), stored.audio.offset, stored.audio.size))
        student, models = Source(Upload(row.audio_file or "", audio, pack)), assigned_models(assignment)
        work = gather_attempt(student, models, Options(pitch_range=row.pitch_range), sent_no=sent_no)
        person = Learner(learner) if learner else Learner(row.learner, row.student, row.lms_id)
        contents = replace(said_by(job_contents(work, row.profile, pack), person), assignment=assignment)
        job = wait_for_end(submit(JobKind.COMPARISON, {}, pack, contents), LONGEST_WAIT_SECONDS)
    if job.finished_at is None:
        removal.delete_job(backend().database, backend().blobs, job.id)
        raise Problem(503, "busy", "No worker has scored it yet. Nothing was changed.", retry_after=30)
    _remove(old)
    return _attempt(assignment, RowKey(job.id, 0).attempt_id)
