"""The Celery app. A message only names a task in SQL, so losing or repeating one changes nothing."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import Celery
from kombu import Connection

from intona_shared.logs import describe
from intona_shared.records import Queue, Task
from intona_shared.redis_url import redis_settings
from intona_shared.settings import Settings

RUN_TASK = "intona.run"
RECONNECT_SECONDS = 4

log = logging.getLogger(__name__)


def _transport(settings: Settings, installation: str) -> dict[str, Any]:
    if settings.broker_url:
        redis = redis_settings(settings.broker_url)
        # Installations that share a Redis must not take each other's messages.
        redis["broker_transport_options"]["global_keyprefix"] = f"intona:{installation}:"
        return redis
    folder = settings.data / "broker"
    for queue in Queue:
        (folder / queue).mkdir(parents=True, exist_ok=True)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "intona_shared.folder_transport:Transport",
        "broker_transport_options": {
            "data_folder_in": str(folder),
            "scratch_folder": str(settings.scratch),
            "polling_interval": 0,  # the transport chooses its own pauses
        },
    }


class _EagerConnection(Connection):  # type: ignore[misc]
    """Celery has no setting for the pause between reconnections, which grows to 30 s."""

    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        return super().ensure_connection(*arguments, **options | {"interval_max": RECONNECT_SECONDS})


class Broker:
    def __init__(self, settings: Settings, installation: str) -> None:
        self.app = Celery("intona", set_as_current=False, fixups=[])
        self.app.conf.update(
            **_transport(settings, installation),
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            task_publish_retry=False,
            task_ignore_result=True,
            # Together these stop a busy process from holding a message that an idle one could run.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_remote_control=False,
        )
        self.app.amqp.Connection = _EagerConnection
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="publisher")

    def warm_up(self) -> None:
        """Load what sending takes, or the first job would wait for that. This connects to nothing."""
        self.app.finalize()
        _ = self.app.amqp.router, self.app.amqp.send_task_message, self.app.backend, self.app.producer_pool

    def publish(self, tasks: Sequence[Task]) -> None:
        """Send in the background, so that a frozen broker delays no caller."""
        if tasks:
            self._sender.submit(self._send, tasks)

    def _send(self, tasks: Sequence[Task]) -> None:
        try:
            for task in tasks:
                self.app.send_task(RUN_TASK, (task.job_id, task.id), queue=task.queue, ignore_result=True)
        except Exception as error:
            log.warning("The broker is away (%s); the sweeper will publish again", describe(error))

    def is_empty(self, queue: Queue) -> bool:
        with self.app.connection_for_write() as connection:
            return bool(connection.default_channel.queue_declare(queue.value).message_count == 0)

    def close(self) -> None:
        self._sender.shutdown(wait=False, cancel_futures=True)
