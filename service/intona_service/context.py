"""What a request handler reaches for: the backend, the caller, the public address."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import BoundedSemaphore

from flask import current_app, g, request

from intona_shared.backend import Backend
from intona_shared.errors import Problem
from intona_shared.links import Linker
from intona_shared.logs import log_context
from intona_shared.records import Job, JobKind, ReferenceSet, is_id
from intona_shared.store.jobs import find_job
from intona_shared.store.keys import DEFAULT_OWNER, owner_of_key
from intona_shared.store.reference_sets import find_set

# A waiting request holds one of a process's threads. The two caps leave some always free.
THREADS = 128
MOST_PREFERRING_TO_WAIT = 48
MOST_NEEDING_TO_WAIT = 64


@dataclass(frozen=True)
class Service:
    backend: Backend
    ready_file: Path | None = None  # under `serve`: appears once the workers are warm
    is_stopping: Callable[[], bool] = lambda: False
    optional_waits: BoundedSemaphore = field(
        default_factory=lambda: BoundedSemaphore(MOST_PREFERRING_TO_WAIT)
    )
    needed_waits: BoundedSemaphore = field(default_factory=lambda: BoundedSemaphore(MOST_NEEDING_TO_WAIT))


def service() -> Service:
    found: Service = current_app.extensions["intona"]
    return found


def backend() -> Backend:
    return service().backend


def base_url() -> str:
    return (backend().settings.public_url or request.url_root).rstrip("/")


def linker() -> Linker:
    return backend().linker(base_url())


def bearer_token() -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_secret(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(), secret.encode())


def authenticate() -> None:
    if request.method == "OPTIONS":  # a browser's preflight carries no key, and reaches no view
        return
    key = bearer_token()
    if not key:
        raise Problem(401, "unauthorized", "Send an API key in the header `Authorization: Bearer KEY`.")
    is_configured = is_secret(key, backend().settings.api_key)
    g.owner = DEFAULT_OWNER if is_configured else owner_of_key(backend().database, key)
    if g.owner is None:
        raise Problem(401, "unauthorized", "The API key is wrong, or has been revoked.")


def owner() -> str:
    return str(g.owner)


def note_job(job_id: str) -> None:
    log_context.get()["job_id"] = job_id


def find_owned_set(set_id: str) -> ReferenceSet | None:
    return find_set(backend().database, owner(), set_id) if is_id(set_id) else None


def no_such(what: str) -> Problem:
    return Problem(404, "not_found", f"There is no such {what}.")


def owned_job(job_id: str) -> Job:
    """Another owner's job looks exactly like one that does not exist."""
    job = find_job(backend().database, job_id) if is_id(job_id) else None
    if job is None or job.owner != owner() or job.kind == JobKind.REFERENCE_CHECK:
        raise no_such("job")
    note_job(job.id)
    return job
