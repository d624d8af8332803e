"""Tells a job's `webhook_url` that it has ended, signed by the Standard Webhooks scheme."""

import logging
import threading
import time
from datetime import UTC, datetime

import orjson
from standardwebhooks.webhooks import Webhook

from intona_shared import outgoing
from intona_shared.backend import Backend
from intona_shared.logs import log_context
from intona_shared.presentation import present_job, timestamp
from intona_shared.records import Job
from intona_shared.store.database import OUTAGES, describe_outage
from intona_shared.store.keys import webhook_secrets
from intona_shared.store.webhooks import claim_due_webhooks, record_delivery

MOST_ATTEMPTS = 10
BACKOFF = 3  # from 5 s, the ten attempts span 14 hours
LONGEST_RETRY_AFTER_SECONDS = 6 * 3600
MOST_IN_FLIGHT = 64
LEASE_SECONDS = 2.5 * outgoing.TIMEOUT_SECONDS

log = logging.getLogger(__name__)


class WebhookSender:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._in_flight: list[threading.Thread] = []

    def send_due(self) -> None:
        """Start a thread for each webhook that is due, and return."""
        self._in_flight = [thread for thread in self._in_flight if thread.is_alive()]
        room = MOST_IN_FLIGHT - len(self._in_flight)
        for job in claim_due_webhooks(self._backend.database, limit=room, lease_seconds=LEASE_SECONDS):
            self._in_flight.append(threading.Thread(target=self._attempt, args=(job,), daemon=True))
            self._in_flight[-1].start()

    def _attempt(self, job: Job) -> None:
        log_context.set({"job_id": job.id})
        try:
            # Past the last attempt only when senders died, or a receiver held them, every time.
            is_spent = job.webhook_attempts > MOST_ATTEMPTS
            failure = outgoing.Failure("The receiver never answered.") if is_spent else self._send(job)
            error = failure.reason if failure else None
            record_delivery(self._backend.database, job, error=error, retry_at=self._retry_at(job, failure))
            log.info("Webhook", extra={"fields": {"attempt": job.webhook_attempts, "error": error}})
        except OUTAGES as outage:
            log.warning("The webhook will be sent again: %s", describe_outage(outage))

    def _retry_at(self, job: Job, failure: outgoing.Failure | None) -> float | None:
        if failure is None or failure.is_final or job.webhook_attempts >= MOST_ATTEMPTS:
            return None
        pause: float = self._backend.settings.webhook_retry_seconds * BACKOFF ** (job.webhook_attempts - 1)
        return time.time() + max(pause, min(failure.retry_after, LONGEST_RETRY_AFTER_SECONDS))

    def _send(self, job: Job) -> outgoing.Failure | None:
        backend, now = self._backend, datetime.now(UTC)
        document = present_job(
            backend, job, backend.linker(backend.settings.public_url.rstrip("/") or job.base_url)
        )
        body = orjson.dumps(
            {"type": f"job.{job.status}", "timestamp": timestamp(job.finished_at), "data": document}
        )
        message_id = f"msg_{job.id}"  # the same on every attempt, so that a receiver can drop repeats
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(webhook_secrets(backend.database)[job.owner]).sign(
                message_id, now, body.decode()
            ),
        }
        return outgoing.post(job.webhook_url or "", body, headers, backend.settings)
