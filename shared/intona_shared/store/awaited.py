"""What requests wait for: a job's end, one of its files, or a free worker."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import bindparam, select

from intona_shared.records import TaskKind, TaskState
from intona_shared.store.crowds import IS_QUEUED_SCORE
from intona_shared.store.database import Database
from intona_shared.store.tables import jobs, tasks

_JOBS = bindparam("jobs", expanding=True, type_=jobs.c.id.type)
_RUNNING = select(jobs.c.id).where(jobs.c.id.in_(_JOBS), jobs.c.finished_at.is_(None))
_BEING_MADE = select(tasks.c.job_id, tasks.c.name).where(
    tasks.c.job_id.in_(_JOBS), tasks.c.kind == TaskKind.FILE, tasks.c.state != TaskState.FAILED
)
_A_QUEUED_SCORE = select(tasks.c.id).where(IS_QUEUED_SCORE).limit(1)


class Awaited(NamedTuple):
    job_id: str
    file: str | None = None


def are_scores_queued(database: Database) -> bool:
    with database.read() as connection:
        return connection.scalar(_A_QUEUED_SCORE) is not None


def still_to_come(database: Database, awaited: Collection[Awaited]) -> set[Awaited]:
    """Holds those of `awaited` that have not ended, failed or been deleted."""
    found: set[Awaited] = set()
    for query, job_ids in (
        (_RUNNING, {each.job_id for each in awaited if each.file is None}),
        (_BEING_MADE, {each.job_id for each in awaited if each.file is not None}),
    ):
        if job_ids:
            with database.read() as connection:
                found.update(
                    Awaited(*each) for each in connection.execute(query, {"jobs": list(job_ids)}).all()
                )
    return found
