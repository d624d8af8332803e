"""What one task works with: its job and a stopwatch."""

import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from intona.errors import AudioError, ErrorCode
from intona_shared.backend import Backend
from intona_shared.records import Job, Queue, Task

# Of a recording in the quick queue. A file's size says little of its length, so the decoder decides.
LONGEST_QUICK_SECONDS = 30


class LongWork(BaseException):
    """The task belongs in the batch queue. Like a cancellation, it passes the handlers of a row's faults."""


@dataclass(frozen=True)
class TaskContext:
    backend: Backend
    job: Job
    only_short: bool = False
    counts: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # for the metrics

    @classmethod
    def of(cls, backend: Backend, job: Job, task: Task) -> "TaskContext":
        """In the quick queue the decoder gets a lower limit, and so stops early in a long recording."""
        limits = backend.settings.limits
        if task.queue != Queue.QUICK or limits.max_audio_seconds <= LONGEST_QUICK_SECONDS:
            return cls(backend, job)
        settings = replace(backend.settings, limits=replace(limits, max_audio_seconds=LONGEST_QUICK_SECONDS))
        return cls(replace(backend, settings=settings), job, only_short=True)

    def require_short(self, seconds: float) -> None:
        """For a recording that needs no decoding, since its analysis is stored."""
        if self.only_short and seconds > LONGEST_QUICK_SECONDS:
            raise LongWork

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time one step, and end this process if it hangs.

        SIGALRM's default action works even inside compiled code. The supervisor then replaces the
        process, and the task counts as crashed.
        """
        signal.alarm(self.backend.settings.step_timeout_seconds)
        start = time.perf_counter()
        try:
            yield
        except AudioError as error:
            if self.only_short and error.code == ErrorCode.TOO_LONG:
                raise LongWork from None
            raise
        finally:
            signal.alarm(0)
            self.counts[f"seconds:{name}"] += time.perf_counter() - start
            self.counts[f"runs:{name}"] += 1
