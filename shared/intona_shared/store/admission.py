"""The transaction that accepts a job. Once it commits, every row will end."""

import time
from collections.abc import Collection, Sequence

from sqlalchemy import delete, insert, update

from intona.results import RowStatus
from intona_shared.errors import Problem
from intona_shared.records import (
    SINGLE_ROW_KINDS,
    Job,
    Queue,
    ReferenceSet,
    StoredRow,
    StoredTake,
    Task,
    TaskKind,
)
from intona_shared.store import tables
from intona_shared.store.database import Database
from intona_shared.store.jobs import count_ended_rows, tag_digest
from intona_shared.store.metrics import add_to_counters
from intona_shared.store.reference_sets import hold_set, insert_set
from intona_shared.store.rows import insert_rows, insert_takes
from intona_shared.store.tables import jobs, tags, trash
from intona_shared.store.tasks import add_chunks

# A chunk is a fraction of a second of work: long enough to spread the cost of two commits, short
# enough that batches take turns and little is repeated after a crash.
CHUNK_ROWS = 24
CHUNK_BYTES = 4 << 20
FEWEST_CHUNKS = 16  # so that a small batch still uses every core

UNKNOWN_SET = "There is no such reference set."


def chunk_rows(rows: Sequence[StoredRow]) -> list[range]:
    """Runs of positions that together hold every row that is waiting."""
    waiting = [row for row in rows if row.result.status == RowStatus.QUEUED]
    most_rows = min(CHUNK_ROWS, max(1, len(waiting) // FEWEST_CHUNKS))
    chunks: list[range] = []
    count = size = 0
    for row in waiting:
        row_size = row.audio.size if row.audio else 0
        if chunks and count < most_rows and size + row_size <= CHUNK_BYTES:
            chunks[-1] = range(chunks[-1].start, row.position + 1)
            count, size = count + 1, size + row_size
        else:
            chunks.append(range(row.position, row.position + 1))
            count, size = 1, row_size
    return chunks


def admit_job(
    database: Database,
    job: Job,
    rows: Sequence[StoredRow],
    takes: Sequence[StoredTake],
    job_tags: Collection[str],
    new_set: ReferenceSet | None = None,
) -> tuple[Job, list[Task]]:
    """Returns the job and the tasks to publish. Raises IntegrityError if its idempotency key is taken.

    With `new_set`, the takes are that set's, and the job checks them.
    """
    with database.write() as connection:
        if new_set:
            insert_set(connection, new_set, takes)
        # Races with deleting the set: either we see it hidden, or the deletion sees our job.
        elif job.reference_set and not hold_set(connection, job.reference_set):
            raise Problem(422, "unknown_reference_set", UNKNOWN_SET, field="reference_set")
        if job.idempotency_key:
            expired = update(jobs).where(
                jobs.c.owner == job.owner,
                jobs.c.idempotency_key == job.idempotency_key,
                jobs.c.finished_at.is_not(None),
                jobs.c.expires_at <= time.time(),
            )
            connection.execute(expired.values(idempotency_key=None))
        connection.execute(insert(jobs), vars(job))
        connection.execute(delete(trash).where(trash.c.job_id == (new_set or job).id))
        insert_rows(connection, job.id, rows)
        insert_takes(connection, tables.takes.c.job_id, job.id, [] if new_set else takes)
        if job_tags:
            connection.execute(
                insert(tags), [{"job_id": job.id, "digest": tag_digest(tag)} for tag in job_tags]
            )
        queue = Queue.QUICK if job.kind in SINGLE_ROW_KINDS else Queue.BATCH
        released = add_chunks(connection, job.id, TaskKind.ROWS, chunk_rows(rows), queue=queue)
        if failed := sum(row.result.status == RowStatus.FAILED for row in rows):
            job = count_ended_rows(connection, job, succeeded=0, failed=failed)
            add_to_counters(database, connection, {"rows:failed": failed})
    return job, released
