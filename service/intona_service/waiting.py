"""Requests that wait for a worker. They poll SQL, so any API process can wait for any job."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from flask import request

from intona_service.context import backend, service
from intona_shared.errors import Problem, no_such
from intona_shared.records import Job
from intona_shared.store.jobs import find_job

LONGEST_WAIT_SECONDS = 300
SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.05
_PREFER_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)


def wait_until(is_done: Callable[[], bool], seconds: float) -> bool:
    """False if the time ran out, or the process is stopping."""
    start = time.monotonic()
    while not is_done():
        waited = time.monotonic() - start
        if waited >= seconds or service().is_stopping():
            return False
        time.sleep(min(max(waited / 20, SHORTEST_PAUSE), LONGEST_PAUSE))
    return True


def wait_for_end(job: Job, seconds: float) -> Job:
    """The job as it last stood."""

    def has_ended() -> bool:
        nonlocal job
        if (found := find_job(backend().database, job.id)) is None:
            raise no_such("job")
        job = found
        return job.finished_at is not None

    wait_until(has_ended, seconds)
    return job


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
