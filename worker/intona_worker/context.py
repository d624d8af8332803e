"""What one task works with: its job and a stopwatch."""

import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from intona_shared.backend import Backend
from intona_shared.records import Job


@dataclass(frozen=True)
class TaskContext:
    backend: Backend
    job: Job
    counts: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # for the metrics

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
        finally:
            signal.alarm(0)
            self.counts[f"seconds:{name}"] += time.perf_counter() - start
            self.counts[f"runs:{name}"] += 1
