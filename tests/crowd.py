"""Many clients: learners who all post at one moment, wait and open their files, and uploads that stall."""

import asyncio
import json
import re
import resource
import socket
import time
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from urllib3 import encode_multipart_formdata

from tests.processes import KEY

FILES = ("feedback_plot", "student_audio", "reference_audio")


def allow_descriptors(count):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))


@dataclass
class Crowd:
    """Seconds from the common start, for each learner. `outcomes` counts every request."""

    scored: list[float] = field(default_factory=list)
    done: list[float] = field(default_factory=list)
    outcomes: Counter = field(default_factory=Counter)


async def _call(method, url, headers=None, body=b""):
    """On a connection of its own, and light enough to leave the cores to the service."""
    address = urlsplit(url)
    lines = {"Host": address.netloc, "Content-Length": len(body), **(headers or {})}
    head = f"{method} {address.path}?{address.query} HTTP/1.1\r\n"
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    try:
        writer.write(
            (head + "".join(f"{name}: {value}\r\n" for name, value in lines.items()) + "\r\n").encode()
        )
        writer.write(body)
        answer = await reader.readuntil(b"\r\n\r\n")
        return int(answer.split()[1]), await reader.readexactly(int(re.search(rb"Length: (\d+)", answer)[1]))
    finally:
        writer.close()


def run_crowd(assignment, attempts):
    """`attempts` holds each learner's sentence and recording, the latter as (name, bytes)."""
    allow_descriptors(4 * len(attempts) + 100)
    crowd, posts = Crowd(), []
    for number, (sent_no, recording) in enumerate(attempts):
        fields = {"assignment": assignment.id, "sent_no": sent_no, "student": recording}
        body, kind = encode_multipart_formdata(fields)
        token = assignment.as_learner(f"learner-{number}").key
        posts.append(({"Authorization": f"Bearer {token}", "Content-Type": kind, "Prefer": "wait=300"}, body))

    async def learner(headers, body):
        status, answer = await _call("POST", f"{assignment.api.url}/v1/comparisons", headers, body)
        row = json.loads(answer).get("result")
        crowd.outcomes[f"post {status} {row['status'] if row else 'with no result'}"] += 1
        if row and row["status"] == "succeeded":
            crowd.scored.append(time.perf_counter() - start)
            files = await asyncio.gather(*(_call("GET", row["links"][link]) for link in FILES))
            crowd.outcomes.update(f"file {status}" for status, _ in files)
            crowd.done.append(time.perf_counter() - start)

    async def everyone():
        await asyncio.gather(*(learner(*post) for post in posts))

    start = time.perf_counter()
    asyncio.run(everyone())
    return crowd


def flawless(learners):
    """The outcomes with no error and no early answer."""
    return {"post 200 succeeded": learners, "file 200": len(FILES) * learners}


UPLOAD = (
    f"POST /v1/comparisons HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 99999\r\n"
    "Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
).encode()


def stall(stack, api, sent):
    address = urlsplit(api.url)
    client = stack.enter_context(socket.create_connection((address.hostname, address.port), timeout=60))
    client.sendall(sent)
    return client
