"""The fingerprints among which a job's rows may have copies."""

from typing import NamedTuple

from sqlalchemy import select

from intona_shared.records import Job, RowKey
from intona_shared.store.database import Database
from intona_shared.store.tables import attempts, jobs, rows


class Fingerprinted(NamedTuple):
    key: RowKey
    learner: str | None
    sent_no: str | None
    fingerprint: bytes


def read_fingerprints(database: Database, job: Job) -> tuple[list[Fingerprinted], list[Fingerprinted]]:
    """The job's own, and those of the same sentences elsewhere in its assignment."""
    names = ("job_id", "position", "learner", "sent_no", "fingerprint")
    in_jobs = select(*rows.c[names]).where(rows.c.fingerprint.is_not(None))
    with database.read() as connection:
        own = connection.execute(in_jobs.where(rows.c.job_id == job.id)).all()
        others = []
        if job.assignment:
            labels = {each.sent_no for each in own}
            running = select(jobs.c.id).where(
                jobs.c.assignment == job.assignment, jobs.c.finished_at.is_(None), jobs.c.id != job.id
            )
            ended = select(*attempts.c[names]).where(
                attempts.c.assignment_id == job.assignment, attempts.c.fingerprint.is_not(None)
            )
            # In this order, so that a job that ends between the two queries is seen by one of them.
            others = [
                *connection.execute(in_jobs.where(rows.c.job_id.in_(running), rows.c.sent_no.in_(labels))),
                *connection.execute(ended.where(attempts.c.sent_no.in_(labels))),
            ]
    ours, theirs = (
        {
            (job_id, at): Fingerprinted(RowKey(job_id, at), who, label, bytes(data))
            for job_id, at, who, label, data in found
        }
        for found in (own, others)
    )
    return list(ours.values()), list(theirs.values())
