"""The transaction that accepts a job. Once it commits, every row will end."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, insert, update

from intona.gradebook import Learner
from intona.intake.unused import Unused
from intona.results import Lms, RowStatus
from intona_shared.records import (
    SINGLE_ROW_KINDS,
    Assignment,
    Job,
    JobKind,
    Queue,
    ReferenceSet,
    StoredRow,
    StoredTake,
    Task,
    TaskKind,
)
from intona_shared.store.attempts import reserve_attempt
from intona_shared.store.crowds import add_single
from intona_shared.store.database import Database
from intona_shared.store.ending import count_ended_rows
from intona_shared.store.gradebooks import enrol, lock_assignment, store_worksheet
from intona_shared.store.jobs import tag_digest
from intona_shared.store.keys import refuse_if_withdrawn
from intona_shared.store.metrics import add_to_counters
from intona_shared.store.reference_sets import hold_set, insert_set, insert_unchecked_takes
from intona_shared.store.rows import insert_job_takes, insert_rows
from intona_shared.store.tables import jobs, tags, trash
from intona_shared.store.tasks import add_chunks

# A chunk is a fraction of a second of work: long enough to spread the cost of two commits, short
# enough that batches take turns and little is repeated after a crash.
CHUNK_ROWS = 48
CHUNK_BYTES = 8 << 20
FEWEST_CHUNKS = 16  # so that a small batch still uses every core
# Chunks are smaller at a batch's ends, so that workers soon share the models' analyses, and finish together.
END_CHUNK_ROWS = 8
END_CHUNK_SHARE = 1 / 3  # of the rows between the chunk and the nearer end

_ADD_JOB = insert(jobs)
_KEEP_BLOBS = delete(trash).where(trash.c.job_id == bindparam("id"))
_FREE_EXPIRED_KEY = (
    update(jobs)
    .where(jobs.c.owner == bindparam("whose"), jobs.c.idempotency_key == bindparam("key"))
    .where(jobs.c.finished_at.is_not(None), jobs.c.expires_at <= bindparam("now"))
    .values(idempotency_key=None)
)


def chunk_rows(rows: Sequence[StoredRow]) -> list[range]:
    """Runs of positions that together hold every row that is waiting."""
    waiting = [row for row in rows if row.result.status == RowStatus.QUEUED]
    largest = min(CHUNK_ROWS, max(1, len(waiting) // FEWEST_CHUNKS))
    chunks: list[range] = []
    count = size = most_rows = 0
    for before, row in enumerate(waiting):
        row_size = row.audio.size if row.audio else 0
        if chunks and count < most_rows and size + row_size <= CHUNK_BYTES:
            chunks[-1] = range(chunks[-1].start, row.position + 1)
            count, size = count + 1, size + row_size
        else:
            chunks.append(range(row.position, row.position + 1))
            count, size = 1, row_size
            near_an_end = int(END_CHUNK_SHARE * min(before, len(waiting) - before))
            most_rows = min(largest, max(END_CHUNK_ROWS, near_an_end))
    return chunks


@dataclass(frozen=True)
class Contents:
    """What a new job holds."""

    rows: Sequence[StoredRow]
    takes: Sequence[StoredTake] = ()  # the job's own or, for a check, those that its set is to get
    encoding: str | None = None
    lms: Lms | None = None
    new_set: ReferenceSet | None = None
    assignment: Assignment | None = None
    posts_a_minute: int | None = None  # set where the row is an attempt that the assignment's limits apply to
    without_audio: Sequence[Learner] = ()
    worksheet: bytes | None = None
    unused: Sequence[Unused] = ()


def admit_job(
    database: Database, job: Job, contents: Contents, job_tags: Collection[str]
) -> tuple[Job, list[Task]]:
    """Returns the job and the tasks to publish. Raises IntegrityError if its idempotency key is taken."""
    rows = contents.rows
    with database.write() as connection:
        refuse_if_withdrawn(connection, job.owner, job.idempotency_key)
        if contents.new_set:
            insert_set(connection, contents.new_set)
        elif job.assignment:  # which keeps its set even after that is deleted
            assignment = lock_assignment(connection, job.assignment)
            if contents.posts_a_minute:
                reserve_attempt(connection, assignment, job, rows[0], contents.posts_a_minute)
        elif job.reference_set:
            hold_set(connection, job.reference_set)
        if job.idempotency_key:
            key = {"whose": job.owner, "key": job.idempotency_key}
            connection.execute(_FREE_EXPIRED_KEY, key | {"now": time.time()})
        connection.execute(_ADD_JOB, vars(job))
        connection.execute(_KEEP_BLOBS, {"id": (contents.new_set or job).id})
        insert_rows(connection, job.id, rows)
        if job.kind == JobKind.REFERENCE_CHECK:
            insert_unchecked_takes(connection, job.references_id, contents.takes)
        else:
            insert_job_takes(connection, job.id, contents.takes)
        if contents.without_audio:
            enrol(connection, job.id, contents.without_audio)
        if contents.worksheet is not None:
            store_worksheet(connection, job.id, contents.worksheet)
        if job_tags:
            connection.execute(
                insert(tags), [{"job_id": job.id, "digest": tag_digest(tag)} for tag in job_tags]
            )
        if (chunks := chunk_rows(rows)) and job.kind in SINGLE_ROW_KINDS:
            released = add_single(connection, job.id)
        else:
            released = add_chunks(connection, job.id, TaskKind.ROWS, chunks, queue=Queue.BATCH)
        if failed := sum(row.result.status == RowStatus.FAILED for row in rows):
            job, _ = count_ended_rows(connection, job, succeeded=0, failed=failed)
            add_to_counters(connection, {"rows:failed": failed})
    return job, released
