"""A client of the HTTP API."""

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import orjson
import requests
from requests_toolbelt import MultipartEncoder
from tqdm import tqdm

from intona.intake.files import CHUNK_BYTES, NamedFile
from intona_cli.arguments import Refused

TIMEOUT_SECONDS = (10, 330)  # to connect; to answer, which may wait 300 s for the workers
OUTAGE_SECONDS = 60


Fields = Sequence[tuple[str, str | NamedFile | None]]


def progress_bar(description: str, total: int, **options: Any) -> Any:
    """Shown only on a terminal, and only for work that takes a while."""
    return tqdm(desc=description, total=total, delay=0.5, leave=False, disable=None, **options)


class _Part:
    """A file as the encoder reads one. It is open only while it is being sent."""

    def __init__(self, file: NamedFile) -> None:
        self.len, self._name, self._chunks = file.size, file.name, file.chunks()

    def read(self, _: int = -1) -> bytes:
        try:
            chunk = next(self._chunks, b"")[: self.len]
        except OSError as error:
            raise Refused(f"Cannot read {self._name}: {error.strerror}.") from None
        if not chunk:
            raise Refused(f"{self._name} changed while it was being sent.")
        self.len -= len(chunk)
        if not self.len:
            self._chunks = iter(())  # which closes the file
        return chunk


class _Body:
    """A multipart body in large pieces, with a progress bar. requests' own holds every file in memory."""

    def __init__(self, fields: Fields) -> None:
        def encodable(text: str) -> str:  # a name on disk need not be UTF-8
            return text.encode(errors="replace").decode()

        self.encoder = MultipartEncoder(
            [
                (field, encodable(value) if isinstance(value, str) else (encodable(value.name), _Part(value)))
                for field, value in fields
                if value is not None
            ]
        )
        self.len = self.encoder.len

    def __iter__(self) -> Iterator[bytes]:
        with progress_bar("Uploading", self.len, unit="B", unit_scale=True) as bar:
            for chunk in iter(partial(self.encoder.read, CHUNK_BYTES), b""):
                yield chunk
                bar.update(len(chunk))


class Client:
    def __init__(self, url: str, key: str | None = None) -> None:
        if not (key := key or os.environ.get("INTONA_API_KEY", "").strip()):
            raise Refused("Set INTONA_API_KEY to a key of that service.")
        self.url = url.rstrip("/")
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {key}"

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

    def upload(self, method: str, path: str, fields: Fields, *, wait: int = 0) -> requests.Response:
        body = _Body(fields)
        headers = {"Content-Type": body.encoder.content_type, "Prefer": f"wait={wait}"}
        return self.call(method, path, data=body, headers=headers)

    def post(self, path: str, fields: Fields, *, wait: int = 0) -> Any:
        return self.upload("POST", path, fields, wait=wait).json()

    def pages(self, url: str | None, **filters: Any) -> Iterator[Any]:
        while url:
            page = orjson.loads(self.call("GET", url, params=filters).content)
            yield from page["results"]
            url, filters = page["next"], {}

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
