"""The API under gunicorn."""

import gc
import logging
import resource
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from intona.allocator import keep_working_memory
from intona_service.app import create_app
from intona_service.connections import Worker
from intona_service.context import MOST_THREADS, Service
from intona_shared.backend import open_backend
from intona_shared.logs import configure_logging
from intona_shared.settings import Settings

GRACE_SECONDS = 20
API_CONNECTIONS = 8  # to the database
OWN_DESCRIPTORS = 64  # the database, the broker, the log
# A request's socket, pack, archive and one blob, and an idle connection beside it.
DESCRIPTORS_A_THREAD = 5
FEWEST_THREADS = 8
MOST_DESCRIPTORS = 10_240  # macOS refuses more, whatever its hard limit says


def _affordable_threads() -> int:
    """Raise the limit on open files as far as we may. A process that exceeds it could accept nobody."""
    soft, hard = (
        MOST_DESCRIPTORS if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    allowed = max(soft, min(hard, MOST_DESCRIPTORS))
    if allowed > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return max(FEWEST_THREADS, min(MOST_THREADS, (allowed - OWN_DESCRIPTORS) // DESCRIPTORS_A_THREAD))


def _is_news(record: logging.LogRecord) -> bool:
    """A client that falls silent, in its headers or in a download, is no fault of ours."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))


class _JsonLogger(Logger):  # type: ignore[misc]
    def setup(self, _: Any) -> None:
        """Hand gunicorn's messages to the root logger."""
        self.loglevel = logging.WARNING
        self.error_log.propagate = True
        self.error_log.addFilter(_is_news)


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, socket_fd: int, ready_file: Path | None) -> None:
        self.settings, self.socket_fd, self.ready_file = settings, socket_fd, ready_file
        self.worker: Any = None
        self.threads = _affordable_threads()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.socket_fd}",
            "workers": self.settings.api_processes,
            "worker_class": Worker,
            "threads": self.threads,
            "worker_connections": 2 * self.threads,
            "keepalive": 75,
            "limit_request_line": 8190,  # its most, and about what nginx takes
            "graceful_timeout": GRACE_SECONDS,
            "control_socket_disable": True,
            "logger_class": _JsonLogger,
            "post_fork": lambda _, worker: setattr(self, "worker", worker),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in each worker process, after the fork."""
        backend = open_backend(self.settings, connections=API_CONNECTIONS)
        app = create_app(
            Service(backend, self.ready_file, lambda: not self.worker.alive, threads=self.threads)
        )
        backend.broker.warm_up()
        keep_working_memory()
        gc.freeze()  # a page of results allocates enough to start collections; spare them the imports
        return app


def run_api(settings: Settings, socket_fd: int, *, ready_file: Path | None = None) -> None:
    """Serve on a listening socket until SIGTERM. The store must have been prepared."""
    configure_logging(settings)
    _Server(settings, socket_fd, ready_file).run()
