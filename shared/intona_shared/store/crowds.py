"""Single jobs that arrive faster than they end.

Only the first few get a message. A worker that has one also claims some of the others, and publishes the
next, so a crowd spreads over any number of workers. Where that chain breaks, the sweeper publishes the rest.
"""

import time

from sqlalchemy import Connection, bindparam, select, update

from intona_shared.records import Job, Queue, Task, TaskKind, TaskState
from intona_shared.store.database import Database
from intona_shared.store.jobs import lock_job
from intona_shared.store.tables import jobs, tasks
from intona_shared.store.tasks import TASK_COLUMNS, Claim, Lease, claim_in, queue_task

PUBLISHED_AHEAD = 4
MOST_COMPANIONS = 11
NEVER = 0.0  # as `published_at`, which the sweeper finds overdue

IS_QUEUED_SCORE = (
    (tasks.c.state == TaskState.QUEUED) & (tasks.c.queue == Queue.QUICK) & (tasks.c.kind == TaskKind.ROWS)
)
_LAST_AHEAD = select(tasks.c.id).where(IS_QUEUED_SCORE).offset(PUBLISHED_AHEAD - 1).limit(1)
# To wait for a job's lock while holding another's could deadlock.
_UNPUBLISHED = (
    select(tasks.c.id, jobs)
    .join_from(tasks, jobs)
    .where(IS_QUEUED_SCORE, tasks.c.published_at == NEVER)
    .order_by(tasks.c.id)
    .limit(MOST_COMPANIONS + 1)
    .with_for_update(key_share=True, skip_locked=True)
)
_PUBLISH = (
    update(tasks)
    .where(tasks.c.id == bindparam("task"))
    .values(published_at=bindparam("now"))
    .returning(*TASK_COLUMNS)
)


def add_single(connection: Connection, job_id: str) -> list[Task]:
    """Queue a job's one row. Returns the task to publish, unless enough are ahead of it."""
    is_in_crowd = connection.scalar(_LAST_AHEAD) is not None
    more = {"published_at": NEVER} if is_in_crowd else {}
    task = queue_task(connection, job_id, TaskKind.ROWS, "0", stop=1, **more)
    return [] if is_in_crowd else [task]


def claim_tasks(database: Database, job_id: str, task_id: int, lease: Lease) -> list[Claim]:
    """The task that a message names, and its companions. None of them if the message is stale or repeated."""
    with database.write(durable=False) as connection:
        job = lock_job(connection, job_id)
        if (claim := claim_in(connection, job, task_id, lease) if job else None) is None:
            return []
        task = claim.task
        if (task.queue, task.kind) != (Queue.QUICK, TaskKind.ROWS):
            return [claim]
        waiting = [(each[0], Job(*each[1:])) for each in connection.execute(_UNPUBLISHED).all()]
        if not waiting:
            return [claim]
        # A task that has been tried before may be what crashed its worker, so it runs alone.
        count = len(waiting) - 1 if task.attempt == 1 else 0
        following = connection.execute(_PUBLISH, {"task": waiting[count][0], "now": time.time()}).one()
        companions = (claim_in(connection, its_job, its_id, lease) for its_id, its_job in waiting[:count])
        return [claim._replace(released=[Task(*following)]), *filter(None, companions)]
