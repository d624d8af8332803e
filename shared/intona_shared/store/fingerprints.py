"""The fingerprints among which a job's rows may have copies."""

from typing import NamedTuple

from sqlalchemy import bindparam, select, union_all

from intona_shared.records import Job, RowKey
from intona_shared.store.database import Database
from intona_shared.store.tables import attempts, jobs, rows

_NAMES = ("job_id", "position", "learner", "sent_no", "fingerprint")
_IN_JOBS = select(*rows.c[_NAMES]).where(rows.c.fingerprint.is_not(None))
_OWN = _IN_JOBS.where(rows.c.job_id == bindparam("job"))
_LABELS = bindparam("labels", expanding=True, type_=rows.c.sent_no.type)
_RUNNING = select(jobs.c.id).where(
    jobs.c.assignment == bindparam("assignment"), jobs.c.finished_at.is_(None), jobs.c.id != bindparam("job")
)
# One statement sees one moment, so a job that is just ending is in one of the two parts.
_OTHERS = union_all(
    _IN_JOBS.where(rows.c.job_id.in_(_RUNNING.where(jobs.c.succeeded > 0)), rows.c.sent_no.in_(_LABELS)),
    select(*attempts.c[_NAMES])
    .where(attempts.c.assignment_id == bindparam("assignment"), attempts.c.fingerprint.is_not(None))
    .where(attempts.c.sent_no.in_(_LABELS)),
)


class Fingerprinted(NamedTuple):
    key: RowKey
    learner: str | None
    sent_no: str | None
    fingerprint: bytes


def read_fingerprints(database: Database, job: Job) -> tuple[list[Fingerprinted], list[Fingerprinted]]:
    """The job's own, and those of the same sentences elsewhere in its assignment."""
    with database.read() as connection:
        own = connection.execute(_OWN, {"job": job.id}).all()
        among = {"job": job.id, "assignment": job.assignment, "labels": list({each.sent_no for each in own})}
        others = connection.execute(_OTHERS, among).all() if job.assignment else []
    ours, theirs = (
        [Fingerprinted(RowKey(job_id, at), who, label, bytes(data)) for job_id, at, who, label, data in found]
        for found in (own, others)
    )
    return ours, theirs
