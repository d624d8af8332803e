"""Starts services, and times and weighs what they do."""

import argparse
import os
import platform
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from bench.classes import Source
from intona.intake.disk import beside_sheet, named
from intona.limits import usable_cores
from intona_cli.client import Client
from tests.processes import EXAMPLES, KEY, Program, intona

POLL_SECONDS = 0.05


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    about = "a class in the usual layout to make recordings from (default: the example)"
    options.add_argument(
        "source", nargs="?", type=lambda text: Source(Path(text)), default=Source(EXAMPLES), help=about
    )
    return options


def hardware() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = psutil.virtual_memory().total / 2**30
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{name}, {usable_cores()} cores, {memory:.0f} GB, {software}"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="intona-bench-") as folder:
        yield Path(folder)


def client_of(service: Program) -> Client:
    os.environ["INTONA_API_KEY"] = KEY  # where the command's client looks for it
    return Client(service.api.url)


@contextmanager
def running(**settings: Any) -> Iterator[tuple[Program, Client]]:
    """`intona serve` with its default settings, but for those given."""
    with (
        scratch() as folder,
        intona("serve", folder, **{"api_processes": "", "concurrency": ""} | settings) as service,
    ):
        service.api.wait_until_ready()
        yield service, client_of(service)


def submit(client: Client, sheet: Path, profile: str = "speech", *, wait: int = 0) -> Any:
    files = beside_sheet(sheet, has_set=False)
    fields = [
        ("sheet", files.sheet),
        *(("references", each) for each in files.references),
        *(("recordings", each) for each in files.recordings),
        ("profile", profile),
    ]
    return client.post("/v1/batches", fields, wait=wait)


def run_batch(client: Client, sheet: Path, profile: str = "speech") -> tuple[float, Any]:
    """Seconds from the start of the upload until the last result has been read, and the job."""
    os.sync()  # or the service's own fsync would pay for writing the corpus
    start = time.perf_counter()
    job = client.finish(submit(client, sheet, profile, wait=300))
    rows = list(client.pages(f"/v1/jobs/{job['id']}/results?limit=1000"))
    seconds = time.perf_counter() - start
    assert sum(row["status"] == "succeeded" for row in rows) >= 0.98 * len(rows), job["counts"]
    return seconds, job


def run_archive(client: Client, archive: Path, profile: str) -> float:
    """The same for one ZIP, by a script that polls."""
    os.sync()
    start = time.perf_counter()
    job = client.post("/v1/batches", [("archive", named(archive)), ("profile", profile)])
    while job["finished_at"] is None:
        time.sleep(POLL_SECONDS)
        job = client.read_job(job)
    rows = list(client.pages(f"/v1/jobs/{job['id']}/results?limit=1000"))
    seconds = time.perf_counter() - start
    assert sum(row["status"] == "succeeded" for row in rows) >= 0.98 * len(rows), job["counts"]
    return seconds


def command_seconds(command: list[Any], **options: Any) -> float:
    start = time.perf_counter()
    ended = subprocess.run(list(map(str, command)), check=False, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return time.perf_counter() - start


@dataclass
class Peaks:
    """The largest resident size of any one process, in MB."""

    api: float = 0
    worker: float = 0


@contextmanager
def weighed(service: Program) -> Iterator[Peaks]:
    peaks, done = Peaks(), threading.Event()
    roles = [(process, "api" if "api" in process.cmdline() else "worker") for process in service.family()[1:]]

    def watch() -> None:
        while not done.wait(0.05):
            for process, role in roles:
                with suppress(psutil.NoSuchProcess):
                    setattr(peaks, role, max(getattr(peaks, role), process.memory_info().rss / 2**20))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
