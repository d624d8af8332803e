"""What one task works with: its job, the job's audio, and a stopwatch."""

import io
import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from intona.audio.decoding import Audio, decode
from intona_shared.backend import Backend
from intona_shared.blobs import scratch_file
from intona_shared.files import pack_key
from intona_shared.records import Extent, Job

LARGEST_IN_MEMORY = 32 << 20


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

    def audio(self, holder: str, extent: Extent) -> Audio:
        """Decode one file from the pack of the job or set `holder`."""
        settings = self.backend.settings
        is_small = extent.size <= LARGEST_IN_MEMORY
        with self.stage("decode"), io.BytesIO() if is_small else scratch_file(settings) as file:
            file.writelines(self.backend.blobs.read(pack_key(holder), extent.offset, extent.size))
            file.seek(0)
            return decode(file, max_seconds=settings.limits.max_audio_seconds)
