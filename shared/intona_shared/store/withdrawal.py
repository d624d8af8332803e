"""Undoing a submission by its idempotency key, whether it has arrived yet or not."""

import time

from sqlalchemy import delete, select

from intona_shared.blobs import Blobs
from intona_shared.store import removal
from intona_shared.store.database import Database
from intona_shared.store.ending import cancel_job
from intona_shared.store.gradebooks import lock_assignment, regrade
from intona_shared.store.jobs import find_by_idempotency_key
from intona_shared.store.keys import lock_owner
from intona_shared.store.tables import attempts, reference_sets, withdrawn_keys

KEPT_SECONDS = 86_400  # longer than any upload can be under way


def withdraw(database: Database, blobs: Blobs, owner: str, key: str) -> None:
    now = time.time()
    with database.write() as connection:
        lock_owner(connection, owner)
        old = withdrawn_keys.c.created_at < now - KEPT_SECONDS
        connection.execute(delete(withdrawn_keys).where(withdrawn_keys.c.owner == owner, old))
        entry = {"owner": owner, "key": key, "created_at": now}
        connection.execute(database.upsert(withdrawn_keys).on_conflict_do_nothing(), entry)
        set_ids = connection.scalars(
            select(reference_sets.c.id).filter_by(owner=owner, idempotency_key=key)
        ).all()
    for set_id in set_ids:
        removal.delete_set(database, blobs, set_id)
    if job := find_by_idempotency_key(database, owner, key):
        if job.assignment:
            cancel_job(database, job.id)  # so that it adds no attempts after these have gone
            with database.write() as connection:
                assignment = lock_assignment(connection, job.assignment)
                made = delete(attempts).where(attempts.c.job_id == job.id).returning(attempts.c.learner)
                regrade(connection, assignment, set(filter(None, connection.scalars(made))))
        removal.delete_job(database, blobs, job.id)
