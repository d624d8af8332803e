"""Real Intona processes on loopback, and a small client for them."""

import json
import os
import resource
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

KEY = "a-key-for-tests"
EXAMPLES = Path(__file__).parents[1] / "examples" / "class"
INTONA = [sys.executable, "-m", "intona_cli"]
FIRST_START_SECONDS = 300  # with a cold cache, the kernels compile


def wait_for(condition, seconds=60, what="the condition"):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what} after {seconds} s"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    """Ours without the developer's own settings. Lower-case names are Intona's."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("INTONA_", "AWS_"))
    }
    given = {
        name if name.isupper() else f"INTONA_{name.upper()}": str(value) for name, value in settings.items()
    }
    return inherited | given


def capped(**limits):
    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return {"preexec_fn": apply}


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_all(processes):
    """Frozen first, so that none can replace another in between."""
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                action(process)
    wait_for(lambda: not any(map(is_running, processes)), what="the killed processes to end")


class Program:
    """A process that we started, with its output in a file."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], Path(log), options
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = psutil.Popen(
                self.command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, **self.options
            )

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self):
        kill_all(self.family())
        self.process.wait()

    def output(self):
        return self.log.read_text()

    def log_lines(self):
        return [json.loads(line) for line in self.output().splitlines() if line.startswith("{")]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Api:
    """Calls one address with one key."""

    def __init__(self, url, key=KEY, *, log=None):
        self.url, self.key, self.log = url, key, log

    def call(self, method, path, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        url = self.url + path if path.startswith("/") else path
        return requests.request(method, url, headers=headers, timeout=options.pop("timeout", 120), **options)

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, parts=(), *, headers=None, wait=None, **fields):
        """A value is text, a Path, a (name, bytes) pair, or a list of those."""
        values = [
            (name, v)
            for name, value in fields.items()
            for v in (value if isinstance(value, list) else [value])
        ]
        files = [(name, _part(value)) for name, value in [*parts, *values]]
        headers = {**({"Prefer": f"wait={wait}"} if wait else {}), **(headers or {})}
        return self.call("POST", path, files=files, headers=headers)

    def submit(self, path, **fields):
        answer = self.post(path, **fields)
        assert answer.status_code in (201, 202), answer.text
        return answer.json()

    def job(self, job):
        return self.get(f"/v1/jobs/{job['id']}").json()

    def ended(self, job, seconds=120):
        job = self.get(
            f"/v1/jobs/{job['id']}", headers={"Prefer": f"wait={seconds}"}, timeout=seconds + 10
        ).json()
        assert job["finished_at"], job
        return job

    def run(self, path, **fields):
        return self.ended(self.submit(path, **fields))

    def rows(self, job):
        rows, url = [], f"/v1/jobs/{job['id']}/results?limit=1000"
        while url:
            page = self.get(url).json()
            rows += page["results"]
            url = page["next"]
        return rows

    def is_ready(self):
        assert not (self.log and "failed to boot" in self.log.read_text()), self.log.read_text()[:3000]
        with suppress(requests.RequestException):
            return self.get("/readyz", timeout=5).ok
        return False

    def wait_until_ready(self):
        wait_for(self.is_ready, FIRST_START_SECONDS, "the service")


def _part(value):
    if isinstance(value, Path):
        return value.name, value.read_bytes()
    return value if isinstance(value, tuple) else (None, value)


def intona(command, folder, *arguments, prefix=INTONA, popen=None, **settings):
    """Start `serve`, `api` or `worker` with its data and log in `folder`. The first two have an `api`."""
    folder.mkdir(parents=True, exist_ok=True)
    defaults = {"api_key": KEY, "api_processes": 1, "concurrency": 2, "data": folder / "data"}
    port = settings.pop("port", None) or free_port()
    listen = [] if command == "worker" else ["--port", port]
    program = Program(
        [*prefix, command, *listen, *arguments],
        folder / f"{command}-{port}.log",
        env=environment(**defaults | settings),
        **(popen or {}),
    )
    program.api = Api(f"http://127.0.0.1:{port}", log=program.log)
    program.data = Path((defaults | settings)["data"])
    return program


def run_command(*arguments, cwd=None, **settings):
    command = [*INTONA, *map(str, arguments)]
    return subprocess.run(
        command,
        env=environment(**settings),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=FIRST_START_SECONDS,
    )


def example_class():
    """The fields of a batch: 4 sentences by 3 students."""
    return {
        "sheet": EXAMPLES / "DTW_audio_list.xlsx",
        "references": sorted((EXAMPLES / "NS_wav").iterdir()),
        "recordings": sorted((EXAMPLES / "Students_wav").iterdir()),
    }


def example_pair(student="S01_Sent01.wav"):
    return {"reference": EXAMPLES / "NS_wav" / "1.wav", "student": EXAMPLES / "Students_wav" / student}
