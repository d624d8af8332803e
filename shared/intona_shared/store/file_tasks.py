"""Tasks that make a job's files when they are first asked for."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from intona_shared.files import OUTPUT
from intona_shared.records import Job, Queue, Task, TaskKind, TaskState
from intona_shared.store.database import Database
from intona_shared.store.jobs import lock_job
from intona_shared.store.metrics import add_to_counters
from intona_shared.store.tables import tasks
from intona_shared.store.tasks import (
    IS_CURRENT,
    add_chunks,
    new_task,
    queue_task,
    release_next,
    remove_if_current,
    this_attempt,
)

ROWS_DRAWN_AT_ONCE = 2

_IS_FILE = (
    (tasks.c.job_id == bindparam("job"))
    & (tasks.c.kind == TaskKind.FILE)
    & (tasks.c.name == bindparam("file"))
)
_STATE = select(tasks.c.state).where(_IS_FILE)
_FORGET_FAILED = delete(tasks).where(_IS_FILE, tasks.c.state == TaskState.FAILED)


def file_task_state(database: Database, job_id: str, name: str) -> TaskState | None:
    """None when the file is not being made: it was never asked for, or it has been made."""
    with database.read() as connection:
        state = connection.scalar(_STATE, {"job": job_id, "file": name})
    return TaskState(state) if state else None


def request_file(database: Database, job: Job, name: str) -> list[Task]:
    """Returns the tasks to publish: none if the file is being made. One that failed is tried again."""
    with database.write(durable=False) as connection:
        if not lock_job(connection, job.id):
            return []
        state = connection.scalar(_STATE, {"job": job.id, "file": name})
        if state == TaskState.FAILED:
            connection.execute(_FORGET_FAILED, {"job": job.id, "file": name})
        elif state:
            return []
        if name != OUTPUT:
            return [queue_task(connection, job.id, TaskKind.FILE, name)]
        # All workers draw the figures; the last to finish releases the task that packs them.
        connection.execute(insert(tasks), new_task(job.id, TaskKind.FILE, name, Queue.BATCH, TaskState.HELD))
        starts = range(0, job.positions, ROWS_DRAWN_AT_ONCE)
        chunks = [range(start, min(start + ROWS_DRAWN_AT_ONCE, job.positions)) for start in starts]
        return add_chunks(connection, job.id, TaskKind.FIGURES, chunks, queue=Queue.BATCH)


def rows_left_to_draw(database: Database, job_id: str) -> int:
    query = select(func.sum(tasks.c.stop - tasks.c.start)).where(
        tasks.c.job_id == job_id, tasks.c.kind == TaskKind.FIGURES
    )
    with database.read() as connection:
        return connection.scalar(query) or 0


def release_packing(connection: Connection, job_id: str) -> list[Task]:
    drawing = select(tasks.c.id).where(tasks.c.job_id == job_id, tasks.c.kind == TaskKind.FIGURES).limit(1)
    return [] if connection.scalar(drawing) else release_next(connection, job_id, TaskKind.FILE)


def commit_files(database: Database, task: Task, counts: Mapping[str, float]) -> list[Task] | None:
    """The tasks to publish, or None if the task is no longer ours."""
    with database.write(durable=False) as connection:
        if remove_if_current(connection, task) is None:
            return None
        released = release_packing(connection, task.job_id) if task.kind == TaskKind.FIGURES else []
        add_to_counters(connection, counts)
    return released


def mark_file_failed(connection: Connection, task: Task) -> None:
    connection.execute(update(tasks).where(IS_CURRENT).values(state=TaskState.FAILED), this_attempt(task))


def give_up_file(database: Database, task: Task) -> None:
    """Fail at once the file that the task makes or draws for, as another attempt would fare no better."""
    with database.write() as connection:
        lock_job(connection, task.job_id)
        if task.kind == TaskKind.FILE:
            mark_file_failed(connection, task)
        elif remove_if_current(connection, task):
            connection.execute(delete(tasks).filter_by(job_id=task.job_id, kind=TaskKind.FIGURES))
            fail = update(tasks).where(_IS_FILE).values(state=TaskState.FAILED)
            connection.execute(fail, {"job": task.job_id, "file": OUTPUT})


def forget_failed_file(database: Database, job_id: str, name: str) -> None:
    """Call once a client that polls has been told, so that its next request tries again."""
    with database.write() as connection:
        connection.execute(_FORGET_FAILED, {"job": job_id, "file": name})
