"""Webhooks that are due. The schedule is part of the job, so it survives any restart."""

import time

from sqlalchemy import select, update

from intona_shared.records import Job, WebhookState
from intona_shared.store.database import Database
from intona_shared.store.tables import jobs


def claim_due_webhooks(database: Database, *, limit: int, lease_seconds: float) -> list[Job]:
    """Each is due again after `lease_seconds`, in case its sender dies."""
    now = time.time()
    due = select(jobs.c.id).where(jobs.c.webhook_due_at <= now).order_by(jobs.c.webhook_due_at).limit(limit)
    with database.read() as connection:
        if connection.scalar(due) is None:
            return []
    # Races with the senders of other workers: a row that one has locked, the others skip.
    claim = (
        update(jobs)
        .where(jobs.c.id.in_(due.with_for_update(skip_locked=True, key_share=True)))
        .values(webhook_due_at=now + lease_seconds, webhook_attempts=jobs.c.webhook_attempts + 1)
    )
    with database.write() as connection:
        return [Job(**each) for each in connection.execute(claim.returning(jobs)).mappings()]


def record_delivery(database: Database, job: Job, *, error: str | None, retry_at: float | None) -> None:
    state = WebhookState.PENDING if retry_at else WebhookState.FAILED if error else WebhookState.DELIVERED
    this_attempt = update(jobs).where(jobs.c.id == job.id, jobs.c.webhook_attempts == job.webhook_attempts)
    with database.write() as connection:
        connection.execute(
            this_attempt.values(webhook_state=state, webhook_error=error, webhook_due_at=retry_at)
        )
