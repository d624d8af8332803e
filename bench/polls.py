"""A light load generator: many clients that each poll one address at a steady pace."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass
class Polls:
    latencies: list[float] = field(default_factory=list)
    errors: int = 0


async def _poll(url: str, key: str, times: list[float], polls: Polls) -> None:
    address = urlsplit(url)
    headers = f"Host: {address.netloc}\r\nAuthorization: Bearer {key}\r\n"
    request = f"GET {address.path} HTTP/1.1\r\n{headers}\r\n".encode()
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    for due in times:
        await asyncio.sleep(due - time.perf_counter())
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))
        polls.errors += not head.startswith(b"HTTP/1.1 200")
        # From when it was due, so that a server that falls behind cannot slow the load and hide it.
        polls.latencies.append(time.perf_counter() - due)
    writer.close()


def poll(url: str, key: str, *, clients: int, per_second: int, seconds: int) -> Polls:
    polls, start = Polls(), time.perf_counter() + 0.5
    times = [start + n / per_second for n in range(per_second * seconds)]

    async def all_clients() -> None:
        await asyncio.gather(*(_poll(url, key, times[client::clients], polls) for client in range(clients)))

    asyncio.run(all_clients())
    return polls
