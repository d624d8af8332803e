"""What a worker does with a message: claim the task, keep its lease, do it, commit."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar, cast

from intona.screening.duplicates import flag_duplicate
from intona.steps import Steps, finished, together
from intona_shared.backend import Backend
from intona_shared.files import made_files_prefix
from intona_shared.logs import log_context
from intona_shared.records import Task, TaskKind
from intona_shared.store.crowds import claim_tasks
from intona_shared.store.database import OUTAGES, describe_outage, is_out_of_space
from intona_shared.store.ending import commit_copies, commit_rows
from intona_shared.store.file_tasks import commit_files, give_up_file
from intona_shared.store.jobs import find_job
from intona_shared.store.recovery import MOST_ATTEMPTS, fail_if_lost, report_failure
from intona_shared.store.tasks import Claim, Lease, hand_back, move_to_batch_queue
from intona_worker.chunks import running_chunk
from intona_worker.context import LongWork, TaskContext
from intona_worker.copies import find_copies
from intona_worker.job_files import draw_figures, ensure_file
from intona_worker.leases import LeaseKeeper

RETRY_PAUSE_SECONDS = 0.5

Result = TypeVar("Result")
log = logging.getLogger(__name__)


def run_task(backend: Backend, keeper: LeaseKeeper, job_id: str, task_id: int) -> None:
    log_context.set({"job_id": job_id, "task_id": task_id})
    if not backend.database.has_room_for_rows():
        log.warning("The disk is full, so the task waits for room")
        return
    with _leaving_it_to_the_sweeper():
        claims = claim_tasks(backend.database, job_id, task_id, keeper.lease)
        finished(together([_following(backend, keeper, claim) for claim in claims]))


@contextmanager
def _leaving_it_to_the_sweeper() -> Iterator[None]:
    """The task is still queued, or its lease will run out. Either way the sweeper finds it."""
    try:
        yield
    except OUTAGES as error:
        log.warning("The database is away: %s", describe_outage(error))


def _following(backend: Backend, keeper: LeaseKeeper, claim: Claim | None) -> Steps[None]:
    """A task may lead to another, and someone may be waiting for the job to end."""
    with _leaving_it_to_the_sweeper():
        while claim:
            job, task, released = claim
            backend.broker.publish(released)
            with keeper.keeping(task):
                claim = yield from _logged_as(
                    task, _attempt(TaskContext.of(backend, job, task), task, keeper.lease)
                )


def _logged_as(task: Task, steps: Steps[Result]) -> Steps[Result]:
    """Other tasks run between the steps."""
    try:
        while True:
            yield
            log_context.set({"job_id": task.job_id, "task_id": task.id})
            next(steps)
    except StopIteration as end:
        return cast("Result", end.value)


def _attempt(context: TaskContext, task: Task, lease: Lease) -> Steps[Claim | None]:
    """Returns the task that this one leads to."""
    backend, database, job = context.backend, context.backend.database, context.job
    following: list[Claim] | None = []
    try:
        if task.kind == TaskKind.ROWS:
            outcomes, analyses = yield from running_chunk(context, task)
            yield
            following = retry_on_outage(
                backend, lambda: commit_rows(database, job, task, outcomes, analyses, context.counts, lease)
            )
            is_committed = following is not None
        elif task.kind == TaskKind.COPIES:
            copies = find_copies(context)
            yield
            is_committed = retry_on_outage(
                backend, lambda: commit_copies(database, task, copies, flag_duplicate)
            )
        else:
            is_committed = _make_files(context, task)
        log.debug("Committed" if is_committed else "Dropped: the task is no longer this worker's")
    except LongWork:
        backend.broker.publish(retry_on_outage(backend, lambda: move_to_batch_queue(database, task)))
    except OUTAGES as error:
        backend.broker.publish(retry_on_outage(backend, partial(_after_outage, backend, task, error)))
    except Exception:
        if find_job(database, task.job_id):  # otherwise it was only deleted under us
            log.exception("A task raised")
            backend.broker.publish(report_failure(database, task))
    return following[0] if following else None


def _after_outage(backend: Backend, task: Task, error: Exception) -> list[Task]:
    """Rows wait for the storage to return. A file can be asked for again, so it need not."""
    database, cause = backend.database, describe_outage(error)
    is_missing = isinstance(error, FileNotFoundError)
    if is_missing and find_job(database, task.job_id) is None:
        return []  # it was deleted under us
    # A blob may also be missing for a moment, while a job's outdated files are cleared.
    is_hopeless = is_out_of_space(error) or (is_missing and task.attempt >= MOST_ATTEMPTS)
    if task.kind in (TaskKind.FILE, TaskKind.FIGURES) and is_hopeless:
        log.error("A file could not be made: %s", cause)
        give_up_file(database, task)
        return []
    if task.kind == TaskKind.ROWS and is_missing:
        following = fail_if_lost(database, task, after_seconds=backend.settings.lost_audio_seconds)
        if following is not None:
            log.error("The audio is lost, and its rows have failed: %s", cause)
            return following
    log.warning("Handing the task back: %s", cause)
    hand_back(database, task)
    return []


def _make_files(context: TaskContext, task: Task) -> bool:
    backend = context.backend
    try:
        if task.kind == TaskKind.FIGURES:
            draw_figures(context, task)
        else:
            ensure_file(context, task.name)
    finally:
        # Races with deleting the job or erasing from it, which may have emptied its folder before we wrote.
        if (now := find_job(backend.database, task.job_id)) is None:
            backend.blobs.remove(task.job_id)
        elif now.erased != context.job.erased:
            backend.blobs.remove(made_files_prefix(task.job_id))
    released = retry_on_outage(backend, lambda: commit_files(backend.database, task, context.counts))
    backend.broker.publish(released or [])
    return released is not None


def retry_on_outage(backend: Backend, transaction: Callable[[], Result]) -> Result:
    """Ride out a database restart. Repeating is safe: only the current attempt commits, and only once."""
    deadline = time.monotonic() + backend.settings.lease_seconds
    while time.monotonic() < deadline:
        with suppress(*OUTAGES):
            return transaction()
        time.sleep(RETRY_PAUSE_SECONDS)
    return transaction()
