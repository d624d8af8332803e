"""The API under gunicorn."""

import gc
import logging
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from intona_service.app import create_app
from intona_service.context import THREADS, Service
from intona_shared.backend import open_backend
from intona_shared.logs import configure_logging
from intona_shared.settings import Settings

GRACE_SECONDS = 20


class _JsonLogger(Logger):  # type: ignore[misc]
    def setup(self, _: Any) -> None:
        """Hand gunicorn's messages to the root logger."""
        self.loglevel = logging.WARNING
        self.error_log.propagate = True


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, socket_fd: int, ready_file: Path | None) -> None:
        self.settings, self.socket_fd, self.ready_file = settings, socket_fd, ready_file
        self.worker: Any = None
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.socket_fd}",
            "workers": self.settings.api_processes,
            "worker_class": "gthread",
            "threads": THREADS,
            "keepalive": 75,
            "graceful_timeout": GRACE_SECONDS,
            "control_socket_disable": True,
            "logger_class": _JsonLogger,
            "post_fork": lambda _, worker: setattr(self, "worker", worker),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in each worker process, after the fork."""
        app = create_app(Service(open_backend(self.settings), self.ready_file, lambda: not self.worker.alive))
        gc.freeze()  # a page of results allocates enough to start collections; spare them the imports
        return app


def run_api(settings: Settings, socket_fd: int, *, ready_file: Path | None = None) -> None:
    """Serve on a listening socket until SIGTERM. The store must have been prepared."""
    configure_logging(settings)
    _Server(settings, socket_fd, ready_file).run()
