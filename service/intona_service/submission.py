"""From a parsed request to a durable job: store the audio, commit the rows, tell the workers."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import orjson
from flask import request
from sqlalchemy.exc import IntegrityError

from intona.errors import InputError
from intona.gradebook import Missing
from intona.intake.refusals import over_limit
from intona.results import in_languages
from intona_service.access import caller, owner
from intona_service.context import backend, base_url, note_job
from intona_service.routing import Form, header
from intona_service.uploads import Body, Pack
from intona_shared.errors import Problem
from intona_shared.files import pack_key
from intona_shared.records import Job, JobKind, ReferenceSet, WebhookState, new_id
from intona_shared.store.admission import Contents, admit_job
from intona_shared.store.database import OUTAGES
from intona_shared.store.jobs import find_by_idempotency_key, find_job, waiting_rows
from intona_shared.store.reference_sets import find_set
from intona_shared.store.removal import reserve_blobs

IDEMPOTENCY_KEY = header("Idempotency-Key", "A repeat with the same content returns what the first made.")
MOST_UNUSED = 200  # that a job lists, since it is read with every poll. The preview lists them all.
SECONDS_A_DAY = 86_400
CHECK_KEPT_SECONDS = 60  # for the request that is waiting to read its outcome


class Idempotency(NamedTuple):
    key: str
    fingerprint: str

    def require_same_request(self, earlier: Job | ReferenceSet) -> None:
        if earlier.fingerprint != self.fingerprint:
            detail = "This Idempotency-Key was already used with other fields or files."
            raise Problem(422, "idempotency_key_reused", detail, field="Idempotency-Key")


def stored_key(given: str) -> str:
    if caller().learner is not None:  # one learner's key must never find another's job
        given = f"{caller().assignment}\n{caller().learner}\n{given}"
    return hashlib.sha256(given.encode()).hexdigest()


def idempotency_of(kind: JobKind, body: Body) -> Idempotency | None:
    given = request.headers.get("Idempotency-Key", "").strip()
    return Idempotency(stored_key(given), _fingerprint(kind, body)) if given else None


def submit_once(kind: JobKind, form: Form, body: Body, gather: Callable[[], Contents]) -> Job:
    """Submit, unless the request's `Idempotency-Key` already has a job."""
    if (idempotency := idempotency_of(kind, body)) is None:
        return submit(kind, form, body.pack, gather())
    key = idempotency.key
    job = find_by_idempotency_key(backend().database, owner(), key)
    if job is None:
        try:
            return submit(kind, form, body.pack, gather(), idempotency=idempotency)
        except (IntegrityError, InputError, Problem):
            # The same key may have arrived at the same moment, and the other request won.
            if (job := find_by_idempotency_key(backend().database, owner(), key)) is None:
                raise
    idempotency.require_same_request(job)
    note_job(job.id)
    return job


def _fingerprint(kind: JobKind, body: Body) -> str:
    """The same for the same fields and files, whatever their order or the multipart boundary."""
    parts = sorted(
        (name, value, "")
        if isinstance(value, str)
        else (name, value.name, value.pack.hashed(value.extent).digest)
        for name, values in body.parts.items()
        for value in values
    )
    return hashlib.sha256(orjson.dumps([kind, parts])).hexdigest()


def submit(
    kind: JobKind, form: Form, pack: Pack, contents: Contents, *, idempotency: Idempotency | None = None
) -> Job:
    job = _new_job(kind, form, contents)
    contents = _in_languages(contents, form, job.reference_set)
    if idempotency:
        job = replace(job, idempotency_key=idempotency.key, fingerprint=idempotency.fingerprint)
    return _store(job, pack, contents, job.id, pack_key(job.id))


def _in_languages(contents: Contents, form: Form, set_id: str | None) -> Contents:
    """The request's, or else the set's and the assignment's as they are now."""
    language, assignment = form.get("language"), contents.assignment
    if language is None and set_id and (found := find_set(backend().database, set_id)):
        language = found.language
    theirs = form.get("feedback_language") or (assignment.feedback_language if assignment else None)
    if language is None and theirs is None:
        return contents
    rows = [replace(row, result=in_languages(row.result, language, theirs)) for row in contents.rows]
    return replace(contents, rows=rows)


def submit_check(set_id: str, pack: Pack, contents: Contents) -> Job:
    """Store takes for a set, unused as yet, with the job that checks them."""
    job = _new_job(JobKind.REFERENCE_CHECK, {}, contents)
    job = replace(job, reference_set=set_id, expires_at=job.created_at + CHECK_KEPT_SECONDS)
    key = pack_key(set_id, contents.takes[0].pack)
    return _store(job, pack, contents, set_id if contents.new_set else None, key)


def _new_job(kind: JobKind, form: Form, contents: Contents) -> Job:
    now, first, assignment = time.time(), contents.rows[0].result, contents.assignment
    return Job(
        id=new_id(),
        owner=owner(),
        kind=kind,
        profile=first.profile,
        algorithm_version=first.algorithm_version,
        base_url=base_url(),
        created_at=now,
        expires_at=now + backend().settings.retention_days * SECONDS_A_DAY,
        total=len(contents.rows),
        name=form.get("name"),
        metadata_json=form.get("metadata", "{}"),
        encoding=contents.encoding,
        lms=contents.lms,
        reference_set=assignment.reference_set if assignment else form.get("reference_set"),
        assignment=assignment.id if assignment else None,
        unused_json=orjson.dumps(contents.unused[:MOST_UNUSED]).decode(),
        missing=form.get("missing", Missing.HOLD),
        webhook_url=form.get("webhook_url"),
        webhook_state=WebhookState.PENDING if "webhook_url" in form else None,
    )


def _check_backlog(new_rows: int) -> None:
    limits = backend().settings.limits
    if new_rows > limits.max_waiting_rows:  # waiting would not help
        raise over_limit("The job has", "max_waiting_rows", limits, unit="rows", field="recordings")
    waiting = waiting_rows(backend().database, owner())
    if waiting + new_rows > limits.max_waiting_rows:
        detail = (
            f"{waiting:,} of your rows are still waiting, and INTONA_MAX_WAITING_ROWS allows "
            f"{limits.max_waiting_rows:,}. Send this job again when some have ended."
        )
        raise Problem(429, "too_many_rows_waiting", detail, retry_after=5)


def _tags(metadata_json: str) -> set[str]:
    """What the `metadata` filter of the job list can find the job by."""
    tags = set()
    for key, value in orjson.loads(metadata_json).items():
        if not isinstance(value, dict | list):
            text = value if isinstance(value, str) else orjson.dumps(value).decode()
            tags |= {text, f"{key}:{text}"}
    return tags


def _store(job: Job, pack: Pack, contents: Contents, folder: str | None, key: str) -> Job:
    """`folder` is the id whose blobs are new with this job, and go if it is not admitted."""
    database, blobs = backend().database, backend().blobs
    note_job(job.id)
    _check_backlog(sum(row.audio is not None for row in contents.rows))
    pack.file.flush()
    if folder:
        reserve_blobs(database, folder)
    try:
        blobs.put(key, Path(pack.file.name))
        job, tasks = admit_job(database, job, contents, _tags(job.metadata_json))
    except Exception:
        # A commit can succeed and still raise, so the audio goes only if the job is known to be
        # absent. Otherwise the reservation decides later.
        with suppress(*OUTAGES):
            if folder and find_job(database, job.id) is None:
                blobs.remove(folder)
        raise
    backend().broker.publish(tasks)
    return job
