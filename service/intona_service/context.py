"""What a request handler reaches for: the backend and the public address."""

from collections.abc import Callable
from pathlib import Path
from threading import BoundedSemaphore

from flask import current_app, request

from intona_service.watcher import Watcher
from intona_shared.backend import Backend
from intona_shared.links import Linker
from intona_shared.logs import log_context

# Of one process, started as they are needed. A request that waits or uploads holds one, asleep.
MOST_THREADS = 2048
# The two shares leave some threads always free.
SHARE_PREFERRING_TO_WAIT = 3 / 8
SHARE_NEEDING_TO_WAIT = 1 / 2


class Service:
    """One API process. Make it after forking, as it starts a thread."""

    def __init__(
        self,
        backend: Backend,
        ready_file: Path | None = None,
        is_stopping: Callable[[], bool] = lambda: False,
        *,
        threads: int = MOST_THREADS,
    ) -> None:
        self.backend = backend
        self.ready_file = ready_file  # under `serve`: appears once the workers are warm
        self.is_stopping = is_stopping
        self.watcher = Watcher(backend.database, is_stopping)
        self.optional_waits = BoundedSemaphore(int(threads * SHARE_PREFERRING_TO_WAIT))
        self.needed_waits = BoundedSemaphore(int(threads * SHARE_NEEDING_TO_WAIT))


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
