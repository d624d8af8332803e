"""Posts the grades that are due to their LMS."""

import logging
import threading
import time
from http import HTTPStatus

from intona_shared import outgoing
from intona_shared.backend import Backend
from intona_shared.lti.calls import PlatformError, Services
from intona_shared.lti.records import Delivery
from intona_shared.store.counted import handed_in_at
from intona_shared.store.database import OUTAGES, describe_outage
from intona_shared.store.lti_courses import drop_deleted_activity
from intona_shared.store.lti_grades import claim_due_grades, record_post
from intona_shared.store.lti_platforms import find_platform

BACKOFF = 3
LONGEST_PAUSE_SECONDS = 1800
MOST_TRIES = 200  # four days, which outlasts a long weekend's outage
MOST_IN_FLIGHT = 16  # gentle on an LMS, even when a whole class's grades change at once
LEASE_SECONDS = 2.5 * outgoing.TIMEOUT_SECONDS
LOCKED_HINT = " Moodle answers so for a grade that is locked."

log = logging.getLogger(__name__)


class GradeSender:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._services = Services(backend.database)
        self._in_flight: list[threading.Thread] = []

    def send_due(self) -> None:
        """Start a thread for each grade that is due, and return."""
        self._in_flight = [thread for thread in self._in_flight if thread.is_alive()]
        room = MOST_IN_FLIGHT - len(self._in_flight)
        for delivery in claim_due_grades(self._backend.database, limit=room, lease_seconds=LEASE_SECONDS):
            self._in_flight.append(threading.Thread(target=self._try, args=(delivery,), daemon=True))
            self._in_flight[-1].start()

    def _try(self, delivery: Delivery) -> None:
        database = self._backend.database
        try:
            try:
                if (platform := find_platform(database, delivery.platform_id)) is None:
                    raise PlatformError("The LMS is no longer registered with Intona.", may_pass=False)
                handed_in = handed_in_at(database, delivery.assignment_id, delivery.learner)
                self._services.post_score(platform, delivery, handed_in)
                record_post(database, delivery, error=None, retry_at=None)
            except PlatformError as error:
                self._record_failure(delivery, error)
        except OUTAGES as outage:
            log.warning("The grade will be sent again: %s", describe_outage(outage))

    def _record_failure(self, delivery: Delivery, error: PlatformError) -> None:
        pause = self._backend.settings.webhook_retry_seconds * BACKOFF ** (delivery.tries - 1)
        may_retry = error.may_pass and delivery.tries < MOST_TRIES
        record_post(
            self._backend.database,
            delivery,
            error=f"{error}{LOCKED_HINT if error.status == HTTPStatus.INTERNAL_SERVER_ERROR else ''}",
            retry_at=time.time() + min(pause, LONGEST_PAUSE_SECONDS) if may_retry else None,
        )
        if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            drop_deleted_activity(self._backend.database, delivery.activity_id)
        # Not the message, in which the LMS may name the learner.
        fields = {"platform": delivery.platform_id, "attempt": delivery.tries, "status": error.status}
        log.info("The LMS did not take a grade", extra={"fields": fields})
