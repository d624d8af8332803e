"""gunicorn's threaded worker, with an end to silent clients and a patient close."""

import socket
import struct
import time
from contextlib import suppress
from typing import Any

from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import ThreadWorker

# A client that was refused in mid-upload may send on for this long, with no longer pause than this.
LINGER_SECONDS = 30
LINGER_PAUSE_SECONDS = 2
DRAIN_BYTES = 1 << 16
# Of a body. gunicorn copies each read several times, which takes half as long for one that fits in the cache.
READ_BYTES = 1 << 18


class Worker(ThreadWorker):  # type: ignore[misc]
    def init_process(self) -> None:
        SocketUnreader.max_body_chunk = READ_BYTES  # or it would read further ahead, and copy that each time
        super().init_process()

    def handle(self, connection: Any) -> Any:
        """Serves one request, on a thread of its own. Returns False if the connection is to be closed."""
        if not connection.initialized:
            _limit_silence(connection.sock, self.app.settings.silence_seconds)
        outcome = super().handle(connection)
        if outcome is False:
            _linger(connection.sock)
        return outcome


def _limit_silence(client: socket.socket, seconds: int) -> None:
    """A read or a write then raises BlockingIOError. gunicorn would clear a timeout that Python keeps."""
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        with suppress(OSError):  # macOS refuses it once the client has gone
            client.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))


def _linger(client: socket.socket) -> None:
    """Read on until the client has taken our answer and closed (RFC 9112, section 9.6).

    Closing on unread data resets the connection, and a proxy then reports 502 in place of our answer.
    gunicorn lingers for only 64 kB, and on its one main thread, where a silent client stops all others.
    """
    deadline = time.monotonic() + LINGER_SECONDS
    with suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        client.settimeout(LINGER_PAUSE_SECONDS)
        while client.recv(DRAIN_BYTES) and time.monotonic() < deadline:
            pass
    stop_reading(client)


def stop_reading(client: socket.socket) -> None:
    """From now on a read does not wait for the client."""
    with suppress(OSError):
        client.shutdown(socket.SHUT_RD)
