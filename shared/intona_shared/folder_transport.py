"""kombu's filesystem transport, made safe against a process that dies while it writes.

The stock one writes messages and its routing table in place, and a reader that meets half a file
exits. Here a message appears by rename, and the routing table stays in memory.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads

from intona_shared.records import Queue
from intona_shared.scratch import locked_file

# One request is soon followed by another, so a reader looks most often just after it has had a message.
PAUSE_SHARE = 1 / 50  # of the time since then
SHORTEST_PAUSE = 0.001
LONGEST_PAUSES = {Queue.QUICK: 0.005, Queue.BATCH: 0.02}


class Channel(filesystem.Channel):  # type: ignore[misc]
    supports_fanout = False
    get_table = virtual.Channel.get_table

    _last_had = 0.0

    def _waiting(self, queue: str) -> list[str]:
        # Plain strings: idle workers call this hundreds of times a second.
        folder = os.path.join(self.data_folder_in, queue)  # noqa: PTH118
        return [f"{folder}/{name}" for name in sorted(os.listdir(folder))]  # noqa: PTH208

    def _put(self, queue: str, payload: dict[str, Any], **_: Any) -> None:
        with locked_file(Path(self.transport_options["scratch_folder"]), keeps_reserve=False) as file:
            file.write(dumps(payload).encode())
            file.flush()
            partial = Path(file.name)
            partial.replace(Path(self.data_folder_in, queue, f"{time.time_ns()}-{partial.name}"))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in map(Path, self._waiting(queue)):
            # Of two readers, the one whose unlink succeeds has the message. A power cut can leave
            # an empty file; the sweeper sends that message again.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                self._last_had = time.monotonic()
                return loads(content)
        pause = max(SHORTEST_PAUSE, PAUSE_SHARE * (time.monotonic() - self._last_had))
        time.sleep(min(pause, LONGEST_PAUSES[Queue(queue)]))
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
