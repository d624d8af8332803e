"""`intona worker`: warm up once, then fork a consumer for each core and queue, and the upkeep."""

import gc
import importlib
import logging
import multiprocessing
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

from intona.limits import usable_cores
from intona.warmup import warm_up_everything, warm_up_figures
from intona_shared.logs import configure_logging
from intona_shared.records import Queue
from intona_shared.settings import Settings
from intona_shared.supervisor import supervise
from intona_worker.consumer import consume
from intona_worker.upkeep import keep_up

GRACE_SECONDS = 20
# Celery loads these by name when a worker starts. Loaded here, they are shared by every child.
CELERY_MODULES = (
    "celery.worker.worker",
    "celery.worker.consumer",
    "celery.worker.components",
    "celery.worker.strategy",
    "celery.app.amqp",
    "celery.app.control",
    "celery.app.events",
    "celery.backends.base",
    "celery.events.dispatcher",
)

log = logging.getLogger(__name__)


def run_worker(settings: Settings, *, ready_file: Path | None = None) -> None:
    """Run until SIGTERM. The store must have been prepared."""
    configure_logging(settings)
    if ready_file:
        ready_file.unlink(missing_ok=True)  # an earlier run's
    warm_up_everything()
    warm_up_figures()
    for module in CELERY_MODULES:
        importlib.import_module(module)
    gc.freeze()  # or each child's collector would touch, and so copy, all that they share
    concurrency = settings.concurrency or usable_cores()
    pool = secrets.token_hex(4)
    consumers = [(queue, f"{queue}-{number}") for queue in Queue for number in range(concurrency)]
    started, starting = multiprocessing.Pipe(duplex=False)
    children: dict[str, Callable[[], None]] = {
        name: partial(consume, settings, queue, f"{name}@{pool}", partial(starting.send, name))
        for queue, name in consumers
    }
    awaited = set(children)

    def announce() -> None:
        """Once every consumer has started, or the first work would share the cores with their start."""
        while started.poll():
            name = started.recv()
            if awaited == {name}:
                if ready_file:
                    ready_file.touch()
                log.info("The workers are warm", extra={"fields": {"concurrency": concurrency}})
            awaited.discard(name)

    upkeep = {"upkeep": partial(keep_up, settings)}
    supervise(children | upkeep, grace_seconds=GRACE_SECONDS, on_tick=announce)
