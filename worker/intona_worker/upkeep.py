"""The duties that keep an installation sound. Every worker runs them; they are safe side by side."""

import logging
import threading
import time
from collections.abc import Callable

from intona_shared.backend import Backend, open_backend
from intona_shared.logs import describe
from intona_shared.records import Queue
from intona_shared.scratch import clear_abandoned
from intona_shared.settings import Settings
from intona_shared.store.database import OUTAGES, describe_outage
from intona_shared.store.erasure import clear_all_leftovers
from intona_shared.store.recovery import recover_expired, take_unanswered
from intona_shared.store.removal import delete_expired, empty_trash
from intona_worker.grades import GradeSender
from intona_worker.webhooks import WebhookSender

# A queued task with nothing in the broker has lost its message. Behind a backlog it is more likely
# just waiting, and repeating it often would only lengthen the backlog.
REPUBLISH_SECONDS_IF_EMPTY = 2
REPUBLISH_SECONDS_IF_BUSY = 20
CONNECTIONS = 3  # to the database, as the duties often wake together

log = logging.getLogger(__name__)


def _recover(backend: Backend) -> None:
    if tasks := recover_expired(backend.database):
        log.warning("Took back work whose lease ran out", extra={"fields": {"tasks": len(tasks)}})
        backend.broker.publish(tasks)


def _republish(backend: Backend) -> None:
    for queue in Queue:
        is_empty = backend.broker.is_empty(queue)
        age = REPUBLISH_SECONDS_IF_EMPTY if is_empty else REPUBLISH_SECONDS_IF_BUSY
        backend.broker.publish(
            take_unanswered(backend.database, queue, older_than=age, limit=500 if is_empty else 20)
        )


def _remove(backend: Backend) -> None:
    delete_expired(backend.database, backend.blobs)
    empty_trash(backend.database, backend.blobs)
    clear_all_leftovers(backend)


def _tidy(backend: Backend) -> None:
    clear_abandoned(backend.settings.scratch)
    backend.database.tidy()


def _repeat(name: str, duty: Callable[[], None], seconds: float) -> None:
    is_failing = False
    while True:
        try:
            duty()
            is_failing = False
        except Exception as error:
            if not is_failing:  # once for each outage
                cause = describe_outage(error) if isinstance(error, OUTAGES) else describe(error)
                log.warning("The duty “%s” failed and will be tried again: %s", name, cause)
            is_failing = True
        time.sleep(seconds)


def keep_up(settings: Settings) -> None:
    """Run for ever, each duty on its own thread so that one that is stuck holds up no other."""
    backend = open_backend(settings, connections=CONNECTIONS)
    duties: list[tuple[str, Callable[[], None], float]] = [
        ("recover", lambda: _recover(backend), 1),
        ("republish", lambda: _republish(backend), 1),
        ("tidy", lambda: _tidy(backend), 2),
        ("remove", lambda: _remove(backend), 2),
        ("webhooks", WebhookSender(backend).send_due, 0.2),
        ("grades", GradeSender(backend).send_due, 0.2),
    ]
    for duty in duties:
        threading.Thread(target=_repeat, args=duty, daemon=True).start()
    threading.Event().wait()
