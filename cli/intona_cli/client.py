"""A client of the HTTP API."""

import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import requests
from tqdm import tqdm
from urllib3.fields import RequestField

CHUNK_BYTES = 1 << 20
TIMEOUT_SECONDS = (10, 330)  # to connect; to answer, which may wait 300 s for the workers
OUTAGE_SECONDS = 60


class Refused(click.ClickException):
    """The work could not be done at all. Exit code 1 is kept for rows that failed."""

    exit_code = 2


@dataclass(frozen=True)
class NamedFile:
    name: str
    path: Path


Fields = Sequence[tuple[str, str | NamedFile | None]]


def progress_bar(description: str, total: int, **options: Any) -> Any:
    """Shown only on a terminal, and only for work that takes a while."""
    return tqdm(desc=description, total=total, delay=0.5, leave=False, disable=None, **options)


class Multipart:
    """A body that opens one file at a time. requests' own would hold every file in memory."""

    def __init__(self, fields: Fields) -> None:
        self.boundary = secrets.token_hex(16)
        self._pieces: list[bytes | Path] = []
        for name, value in fields:
            if value is not None:
                part = RequestField(name, b"", filename=value.name if isinstance(value, NamedFile) else None)
                part.make_multipart()
                head = f"--{self.boundary}\r\n{part.render_headers()}".encode(errors="replace")
                content = value.path if isinstance(value, NamedFile) else value.encode(errors="replace")
                self._pieces += [head, content, b"\r\n"]
        self._pieces.append(f"--{self.boundary}--\r\n".encode())
        self._size = sum(
            each.stat().st_size if isinstance(each, Path) else len(each) for each in self._pieces
        )

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[bytes]:
        with progress_bar("Uploading", self._size, unit="B", unit_scale=True) as bar:
            for chunk in self._chunks():
                yield chunk
                bar.update(len(chunk))

    def _chunks(self) -> Iterator[bytes]:
        for piece in self._pieces:
            if isinstance(piece, bytes):
                yield piece
                continue
            try:
                with piece.open("rb") as file:
                    while chunk := file.read(CHUNK_BYTES):
                        yield chunk
            except OSError as error:
                raise Refused(f"Cannot read {piece}: {error.strerror}.") from None


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url = url.rstrip("/")
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {key}"

    def close(self) -> None:
        self._session.close()

    def call(self, method: str, url: str, **options: Any) -> requests.Response:
        """`url` is a path, or a link that the service gave. A GET rides out a restart."""
        url = self.url + url if url.startswith("/") else url
        deadline = time.monotonic() + (
            OUTAGE_SECONDS if method == "GET" and options.pop("patient", False) else 0
        )
        while True:
            try:
                answer = self._session.request(method, url, timeout=TIMEOUT_SECONDS, **options)
                if answer.status_code not in (502, 503) or time.monotonic() > deadline:
                    break
            except requests.RequestException as error:
                if time.monotonic() > deadline:
                    raise Refused(
                        f"Cannot reach the service at {self.url} ({type(error).__name__})."
                    ) from None
            time.sleep(0.2)
        if not answer.ok:
            is_problem = answer.headers.get("Content-Type") == "application/problem+json"
            raise Refused(
                answer.json()["detail"] if is_problem else f"The service answered {answer.status_code}."
            )
        return answer

    def post(self, path: str, fields: Fields, *, wait: int = 0) -> Any:
        body = Multipart(fields)
        headers = {"Content-Type": f"multipart/form-data; boundary={body.boundary}", "Prefer": f"wait={wait}"}
        return self.call("POST", path, data=body, headers=headers).json()

    def pages(self, url: str | None) -> Iterator[Any]:
        while url:
            page = self.call("GET", url).json()
            yield from page["results"]
            url = page["next"]

    def read_job(self, job: Any, *, wait: int = 0) -> Any:
        return self.call(
            "GET", f"/v1/jobs/{job['id']}", headers={"Prefer": f"wait={wait}"}, patient=True
        ).json()

    def finish(self, job: Any) -> Any:
        """Wait for the job to end. Ctrl-C cancels it."""
        try:
            with progress_bar("Analysing", job["counts"]["total"], unit=" rows") as bar:
                while job["finished_at"] is None:
                    job = self.read_job(job, wait=1)
                    bar.update(job["counts"]["succeeded"] + job["counts"]["failed"] - bar.n)
        except KeyboardInterrupt:
            self.call("POST", f"/v1/jobs/{job['id']}/cancel")
            raise
        return job
