"""Times what users call, beside the peers: python -m bench.speed [CLASS] --peer-python PYTHON

Times are wall-clock. The client runs on the same cores as the service.
"""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median, quantiles

from intona_cli.runs import named

from bench.classes import WORD_SECONDS, Source, write_class, write_pair
from bench.harness import (
    command_seconds,
    forget,
    hardware,
    parser,
    run_batch,
    running,
    scratch,
    submit,
    weighed,
)
from bench.polls import poll
from intona_cli.client import Client
from tests.processes import INTONA, KEY, environment, intona, wait_for
from tests.servers import Redis

PEERS = {"classic": "librosa", "speech": "praat"}
PEER_SCRIPT = Path(__file__).with_name("peers.py")
LENGTHS = {
    "word": (WORD_SECONDS, 15),
    "sentence": (None, 15),
    "30 s": (30, 3),
    "5 min": (299, 1),
}  # seconds, runs


@dataclass
class Bench:
    source: Source
    folder: Path
    peer_python: str

    @cached_property
    def medium(self) -> Path:
        return write_class(self.source, self.folder / "medium", 600)

    @cached_property
    def large(self) -> Path:
        return write_class(self.source, self.folder / "large", 10_000, seed=10**6)

    def pairs(
        self, name: str, count: int, seconds: float | None = None, container: str = "wav"
    ) -> list[Path]:
        return [
            write_pair(self.source, self.folder / f"{name}-{n}", seconds, container, n) for n in range(count)
        ]

    def peer(self, tracker: str, sheets: list[Path], *options: str) -> float:
        run = subprocess.run(
            [self.peer_python, PEER_SCRIPT, tracker, *options, *sheets], check=True, capture_output=True
        )
        return median(map(float, run.stdout.split()))


def compare(client: Client, sheet: Path, profile: str = "speech") -> tuple[float, dict]:
    files = [
        (field, named(next((sheet.parent / name).iterdir())))
        for field, name in (("reference", "NS_wav"), ("student", "Students_wav"))
    ]
    start = time.perf_counter()
    job = client.post("/v1/comparisons", [*files, ("profile", profile)], wait=300)
    return time.perf_counter() - start, job


def fetch_seconds(client: Client, url: str) -> float:
    start = time.perf_counter()
    client.call("GET", url)
    return time.perf_counter() - start


def pairs(bench: Bench) -> None:
    """One pair with Prefer: wait; median ms, with both files new"""
    with running() as (service, client):
        for container in ("wav", "webm"):
            for length, (seconds, runs) in LENGTHS.items():
                sheets = bench.pairs(f"{length}-{container}", runs, seconds, container)
                librosa, praat = (bench.peer(tracker, sheets) for tracker in ("librosa", "praat"))
                with weighed(service) as peaks:
                    timed = {
                        profile: [compare(client, sheet, profile) for sheet in sheets] for profile in PEERS
                    }
                    links = [
                        job["result"]["links"] for _, job in timed["speech"] if job["status"] == "succeeded"
                    ]
                    figures = [
                        fetch_seconds(client, row[f"{kind}_plot"])
                        for row in links
                        for kind in ("dtw", "ddtw", "feedback")
                    ]
                speech, classic = (
                    median(seconds for seconds, _ in timed[profile]) for profile in ("speech", "classic")
                )
                print(
                    f"  {length:9}{container:5} speech {1e3 * speech:5.0f}  classic {1e3 * classic:5.0f}  "
                    f"librosa {1e3 * librosa:6.0f} ({librosa / speech:.1f}x speech, "
                    f"{librosa / classic:.1f}x classic)  "
                    f"Praat {1e3 * praat:5.0f} ({praat / speech:.1f}x speech)  "
                    f"figure {1e3 * median(figures):4.0f}  worker {peaks.worker:.0f} MB"
                )


def batches(bench: Bench) -> None:
    """600 rows over HTTP, from upload to the last result; median of 3"""
    sheets = {
        "wav": bench.medium,
        "webm": write_class(bench.source, bench.folder / "webm", 600, container="webm"),
    }
    with Redis(bench.folder) as redis:
        for container, sheet in sheets.items():
            for profile, tracker in PEERS.items():
                peer = bench.peer(tracker, [sheet] * (3 if tracker == "praat" else 1))
                for broker, settings in (("filesystem", {}), ("redis", {"broker_url": redis.url})):
                    with running(**settings) as (_, client):
                        ours = median(cold_run(client, sheet, profile) for _ in range(3))
                    print(
                        f"  {container:5}{profile:8}{broker:11}{ours:5.2f} s  "
                        f"{tracker} {peer:6.2f} s  {peer / ours:.1f}x"
                    )


def cold_run(client: Client, sheet: Path, profile: str = "speech") -> float:
    seconds, job = run_batch(client, sheet, profile)
    forget(client, job)
    return seconds


def commands(bench: Bench) -> None:
    """Whole commands, beside the peers' whole scripts"""
    print(f"  --help {median(command_seconds([*INTONA, '--help']) for _ in range(5)):.2f} s")
    (pair,) = bench.pairs("command", 1)
    with running() as (service, _):
        for profile, tracker in PEERS.items():
            runs = {
                "compare": (
                    pair,
                    ["compare", *pair.parent.glob("NS_wav/*"), *pair.parent.glob("Students_wav/*")],
                ),
                "batch of 600, no figures": (bench.medium, ["batch", bench.medium, "--no-figures"]),
            }
            for name, (sheet, words) in runs.items():
                command = [*INTONA, *words, "--profile", profile]
                local = command_seconds(command, env=environment())
                remote = command_seconds(command, env=environment(url=service.api.url, api_key=KEY))
                peer = command_seconds([bench.peer_python, PEER_SCRIPT, tracker, sheet])
                print(
                    f"  {name:25}{profile:8} with --url {remote:5.2f} s ({peer / remote:.1f}x)  "
                    f"in process {local:5.2f} s ({peer / local:.1f}x)  {tracker} {peer:.2f} s"
                )
        whole = command_seconds([*INTONA, "batch", bench.medium, "--profile", "classic"], env=environment())
        print(f"  batch of 600 with its 1,200 figures, classic, in process {whole:.1f} s")
    start = time.perf_counter()
    with intona("serve", bench.folder / "serve", api_processes="", concurrency="") as service:
        service.api.wait_until_ready()
        print(f"  serve until ready {time.perf_counter() - start:.2f} s")


def load(bench: Bench) -> None:
    """Idle, and while 10,000 rows run"""
    sheets, large = bench.pairs("load", 200), bench.large
    with running() as (_, client):
        idle = median(compare(client, sheet)[0] for sheet in sheets[:100])
        alone, on_all = (bench.peer("librosa", sheets[:100], *options) for options in (["--one-core"], []))
        print(
            f"  one pair, idle: {1e3 * idle:.0f} ms; librosa alone {1e3 * alone:.0f} ms "
            f"({alone / idle:.1f}x), on all cores {1e3 * on_all:.0f} ms ({on_all / idle:.1f}x)"
        )
        job = submit(client, large)
        wait_for(lambda: client.read_job(job)["counts"]["succeeded"])
        busy = [compare(client, sheet)[0] for sheet in sheets[100:]]
        print(
            f"  one pair, busy: median {1e3 * median(busy):.0f} ms, "
            f"slowest of 100 {1e3 * max(busy):.0f} ms ({max(busy) / idle:.1f}x)"
        )
        polls = poll(job["links"]["self"], KEY, clients=100, per_second=500, seconds=10)
        p99 = quantiles(polls.latencies, n=100)[98]
        print(
            f"  500 polls a second from 100 clients: {polls.errors} errors, "
            f"median {1e3 * median(polls.latencies):.1f} ms, p99 {1e3 * p99:.0f} ms"
        )
        assert client.read_job(job)["finished_at"] is None, "the batch ended before the measurements did"


def growth(bench: Bench) -> None:
    """More rows, and more workers"""
    times = []
    for sheet in (write_class(bench.source, bench.folder / "thousand", 1000), bench.large):
        with running() as (service, client):
            with weighed(service) as peaks:
                seconds, job = run_batch(client, sheet)
            times.append(seconds)
            size = sum(path.stat().st_size for path in sheet.parent.rglob("*.wav")) / 2**30
            last = f"/v1/jobs/{job['id']}/results?cursor={job['counts']['total'] - 1000}&limit="
            pages = [
                median(fetch_seconds(client, f"{last}{limit}") for _ in range(9)) for limit in (100, 1000)
            ]
            books = [
                fetch_seconds(client, job["links"][link])
                for link in ("dtw_workbook", "ddtw_workbook", "report")
            ]
            print(
                f"  {job['counts']['total']:6} rows, {size:.2f} GB: "
                f"{seconds:5.1f} s ({seconds / times[0]:.1f}x), "
                f"API {peaks.api:.0f} MB, worker {peaks.worker:.0f} MB, page of 100 and of 1,000 "
                f"{1e3 * pages[0]:.0f} and {1e3 * pages[1]:.0f} ms, "
                f"workbooks {', '.join(f'{s:.2f}' for s in books)} s"
            )
    sheet = write_class(bench.source, bench.folder / "workers", 2000)
    (one, one_whole), (two, two_whole) = (analysis_seconds(sheet, workers) for workers in (1, 2))
    print(
        f"  2,000 rows after the 202: one worker {one:.2f} s, two {two:.2f} s "
        f"({one / two:.2f}x; with the upload {one_whole / two_whole:.2f}x)"
    )


def analysis_seconds(sheet: Path, workers: int) -> tuple[float, float]:
    with running(concurrency=workers) as (_, client):
        start = time.perf_counter()
        job = submit(client, sheet)
        accepted = time.perf_counter()
        client.read_job(job, wait=300)
        return time.perf_counter() - accepted, time.perf_counter() - start


def recognition(bench: Bench) -> None:
    """Recognition over HTTP against 500 recordings"""
    takes = sorted(bench.medium.parent.glob("Students_wav/*"))
    with running() as (_, client):
        start = time.perf_counter()
        set_id = client.post("/v1/reference-sets", [("references", named(path)) for path in takes[:500]])[
            "id"
        ]
        times = [time.perf_counter() - start]
        for path in takes[500:530]:
            start = time.perf_counter()
            client.post("/v1/recognitions", [("recording", named(path)), ("reference_set", set_id)], wait=60)
            times.append(time.perf_counter() - start)
    print(
        f"  making the set {times[0]:.1f} s; median {1e3 * median(times[1:]):.0f} ms, "
        f"slowest {1e3 * max(times[1:]):.0f} ms"
    )


PARTS = {part.__name__: part for part in (pairs, batches, commands, load, growth, recognition)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--peer-python", default=sys.executable, help="a Python with the peers' libraries")
    options.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    given = options.parse_args()
    version = subprocess.check_output(
        [given.peer_python, "-c", "import librosa; print(librosa.__version__)"], text=True
    )
    print(f"{hardware()}; the peer has librosa {version.strip()}")
    with scratch() as folder:
        bench = Bench(given.source, folder, given.peer_python)
        for name in given.only:
            print(PARTS[name].__doc__, flush=True)
            PARTS[name](bench)


if __name__ == "__main__":
    main()
