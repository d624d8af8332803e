"""Requests that wait for a worker. The watcher reads SQL, so any API process can wait for any job."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from flask import request

from intona_service.context import backend, service
from intona_service.watcher import SCORES_BEGUN
from intona_shared.errors import Problem, no_such
from intona_shared.records import Job
from intona_shared.store.awaited import Awaited
from intona_shared.store.jobs import find_job

LONGEST_WAIT_SECONDS = 300
GIVING_WAY_SECONDS = 20  # at most, so that files are still made under a load that never lets up
_PREFER_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)


def wait_for_end(job: Job, seconds: float) -> Job:
    """The job as it stands once it has ended, or the time has run out."""
    service().watcher.wait(Awaited(job.id), seconds)
    if (found := find_job(backend().database, job.id)) is None:
        raise no_such("job")
    return found


def give_way_to_scores() -> None:
    """When a whole class posts at once, the first learners' files must not delay the last ones' scores."""
    if service().watcher.are_scores_waiting():
        with place_to_wait():
            service().watcher.wait(SCORES_BEGUN, GIVING_WAY_SECONDS)


def wait_for_file(job: Job, name: str) -> bool:
    """False if it is still being made when the time runs out."""
    return service().watcher.wait(Awaited(job.id, name), LONGEST_WAIT_SECONDS)


def preferred_wait() -> int | None:
    """The seconds of RFC 7240's `Prefer: wait=N`."""
    preference = _PREFER_WAIT.search(request.headers.get("Prefer", ""))
    return min(int(preference[1]), LONGEST_WAIT_SECONDS) if preference else None


def wait_if_preferred(job: Job) -> Job:
    seconds, places = preferred_wait(), service().optional_waits
    if not seconds or job.finished_at is not None or not places.acquire(blocking=False):
        return job
    try:
        return wait_for_end(job, seconds)
    finally:
        places.release()


@contextmanager
def place_to_wait() -> Iterator[None]:
    """For a request that has no answer until a worker is done."""
    places = service().needed_waits
    if not places.acquire(blocking=False):
        raise Problem(503, "busy", "Too many requests are waiting for the workers.", retry_after=1)
    try:
        yield
    finally:
        places.release()
