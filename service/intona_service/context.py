"""What a request handler reaches for: the backend and the public address."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import BoundedSemaphore

from flask import current_app, request

from intona_shared.backend import Backend
from intona_shared.links import Linker
from intona_shared.logs import log_context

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


def linker(*, steady: bool = False) -> Linker:
    return backend().linker(base_url(), steady=steady)


def note_job(job_id: str) -> None:
    log_context.get()["job_id"] = job_id
