"""Times what users call, beside the peers: python -m bench.speed [CLASS] --peer-python PYTHON

Our times are wall-clock, and the client runs on the same cores as the service. A peer's time is the CPU
time of its tracking and both distances, which for a batch is divided by the cores. No script can beat that.
"""

import csv
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median, quantiles

import intona as library
from bench.classes import WORD_SECONDS, Source, write_class, write_pair
from bench.harness import (
    command_seconds,
    hardware,
    parser,
    run_archive,
    run_batch,
    running,
    scratch,
    submit,
    weighed,
)
from bench.polls import poll
from intona.intake.disk import named
from intona.limits import usable_cores
from intona_cli.client import Client
from tests.processes import INTONA, KEY, environment, intona, run_command, wait_for
from tests.servers import Redis

PEERS = {"classic": "librosa", "speech": "praat"}
PEER_SCRIPT = Path(__file__).with_name("peers.py")
COMPARE_SCRIPT = "import sys, intona; intona.compare(*sys.argv[2:], profile=sys.argv[1])"
BATCH_SCRIPT = "import sys, intona; intona.batch(sys.argv[2], profile=sys.argv[1])"
RUNS, COMMAND_RUNS, LONGEST_REPEATED_SECONDS = 3, 5, 10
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

    def peer(self, tracker: str, sheets: list[Path]) -> float:
        """The median CPU seconds for a sheet."""
        command = [self.peer_python, PEER_SCRIPT, tracker, "--cpu", *sheets]
        return median(map(float, subprocess.run(command, check=True, capture_output=True).stdout.split()))


def pair_of(sheet: Path) -> tuple[Path, Path, str | None]:
    """The model, the attempt and the text of a class of one row."""
    reference, student = (next((sheet.parent / name).iterdir()) for name in ("NS_wav", "Students_wav"))
    with sheet.open(newline="") as file:
        return reference, student, next(csv.DictReader(file))["Sentence"] or None


def compare(client: Client, sheet: Path, profile: str = "speech") -> tuple[float, dict]:
    reference, student, text = pair_of(sheet)
    fields = [
        ("reference", named(reference)),
        ("student", named(student)),
        ("sentence", text),
        ("profile", profile),
    ]
    start = time.perf_counter()
    job = client.post("/v1/comparisons", fields, wait=300)
    return time.perf_counter() - start, job


def call_seconds(sheet: Path, *, with_text: bool) -> float:
    reference, student, text = pair_of(sheet)
    start = time.perf_counter()
    with suppress(library.InputError):  # a cut-out word may have no voice
        library.compare(reference, student, sentence=text if with_text else None)
    return time.perf_counter() - start


def compare_command_seconds(sheet: Path) -> float:
    reference, student, text = pair_of(sheet)
    start = time.perf_counter()
    ended = run_command("compare", reference, student, *(["--sentence", text] if text else []))
    assert ended.returncode == 0 or not text, ended.stderr  # a cut-out word may have no voice
    return time.perf_counter() - start


def fetch_seconds(client: Client, url: str) -> float:
    start = time.perf_counter()
    client.call("GET", url)
    return time.perf_counter() - start


def pairs(bench: Bench) -> None:
    """One pair with both files new, median ms: HTTP with Prefer: wait, the warm library, the command"""
    call_seconds(bench.pairs("warm", 1, 10)[0], with_text=True)
    with running() as (service, client):
        for container in ("wav", "webm"):
            for length, (seconds, runs) in LENGTHS.items():
                sheets = bench.pairs(f"{length}-{container}", runs, seconds, container)
                librosa, praat = (bench.peer(tracker, sheets) for tracker in ("librosa", "praat"))
                with weighed(service) as peaks:
                    timed = {
                        profile: [compare(client, sheet, profile) for sheet in sheets] for profile in PEERS
                    }
                    links = [job["result"]["links"] for _, job in timed["speech"]]
                    made = {
                        name: [fetch_seconds(client, row[link]) for row in links if link in row] or [0]
                        for name, link in (("figure", "feedback_plot"), ("corrected", "corrected_audio"))
                    }
                times = {
                    **{profile: [seconds for seconds, _ in timed[profile]] for profile in PEERS},
                    "library": [call_seconds(sheet, with_text=False) for sheet in sheets],
                    "with text": [call_seconds(sheet, with_text=True) for sheet in sheets],
                    "text again": [call_seconds(sheet, with_text=True) for sheet in sheets],
                    "command": [compare_command_seconds(sheet) for sheet in sheets[:RUNS]],
                    "librosa": [librosa],
                    "Praat": [praat],
                    **made,
                }
                shown = "  ".join(f"{name} {1e3 * median(each):.1f}" for name, each in times.items())
                print(f"  {length:9}{container:5}{shown}  worker {peaks.worker:.0f} MB")


def batches(bench: Bench) -> None:
    """600 rows with texts as one ZIP, the first batch after `serve` starts, until its rows are read"""
    sheets = {
        "wav": bench.medium,
        "webm": write_class(bench.source, bench.folder / "webm", 600, container="webm"),
    }
    deflated = {"wav": {"deflated": (zipped(bench.medium, bench.folder / "d.zip", zipfile.ZIP_DEFLATED), {})}}
    with Redis(bench.folder) as redis:
        for container, sheet in sheets.items():
            archive = zipped(sheet, bench.folder / f"{container}.zip", zipfile.ZIP_STORED)
            for profile, tracker in PEERS.items():
                ways = {"filesystem": (archive, {}), "redis": (archive, {"broker_url": redis.url})}
                ways |= deflated.get(container, {})
                # In turns, since the speed of a shared machine drifts.
                before = bench.peer(tracker, [sheet])
                rounds = [
                    [first_batch_seconds(sent, profile, settings) for sent, settings in ways.values()]
                    for _ in range(RUNS)
                ]
                peer = (before + bench.peer(tracker, [sheet])) / 2 / usable_cores()
                for way, ours in zip(ways, map(median, zip(*rounds, strict=True)), strict=True):
                    theirs = f"{tracker} {peer:6.2f} s  {peer / ours:.2f}x"
                    print(f"  {container:5}{profile:8}{way:11}{ours:5.2f} s  {theirs}")


def zipped(sheet: Path, archive: Path, method: int) -> Path:
    with zipfile.ZipFile(archive, "w", method) as target:
        for path in sorted(sheet.parent.rglob("*.*")):
            target.write(path, path.relative_to(sheet.parent))
    return archive


def first_batch_seconds(archive: Path, profile: str, settings: dict[str, str]) -> float:
    with running(**settings) as (_, client):
        return run_archive(client, archive, profile)


def attempt(bench: Bench) -> None:
    """An attempt at an assignment, until its feedback, figure and corrected audio have been read"""
    with bench.medium.open(newline="") as file:
        rows = list(csv.DictReader(file))[:40]
    with running() as (_, client):
        models = [("references", named(path)) for path in (bench.medium.parent / "NS_wav").iterdir()]
        made = client.post("/v1/reference-sets", [*models, ("sheet", named(bench.medium))])
        week = client.call(
            "POST", "/v1/assignments", json={"title": "Week", "reference_set": made["id"]}
        ).json()
        times = []
        for number, row in enumerate(rows):
            student = named(bench.medium.parent / "Students_wav" / row["Audio_File"])
            fields = [
                ("student", student),
                ("assignment", week["id"]),
                ("learner", str(number)),
                ("sent_no", row["Sent_NO"]),
            ]
            start = time.perf_counter()
            links = client.post("/v1/comparisons", fields, wait=60)["result"]["links"]
            scored = time.perf_counter()
            for link in links.keys() & {"feedback_plot", "corrected_audio"}:
                client.call("GET", links[link])
            times.append((scored - start, time.perf_counter() - start))
    scored, whole = (1e3 * median(each) for each in zip(*times, strict=True))
    print(
        f"  median {whole:.0f} ms, of which the result {scored:.0f} ms; the first {1e3 * times[0][1]:.0f} ms"
    )


def median_seconds(commands: list[tuple[list, dict[str, str]]]) -> list[float]:
    """Of each command with its environment. They run in turns, and a long one only once."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(COMMAND_RUNS):
        for (command, variables), taken in zip(commands, times, strict=True):
            if not taken or taken[0] <= LONGEST_REPEATED_SECONDS:
                taken.append(command_seconds(command, env=variables))
    return list(map(median, times))


def commands(bench: Bench) -> None:
    """Whole commands, beside the peers' whole scripts"""
    print(f"  --help {median(command_seconds([*INTONA, '--help']) for _ in range(5)):.2f} s")
    (pair,) = bench.pairs("command", 1)
    with running() as (service, _):
        for profile, tracker in PEERS.items():
            runs = {
                "compare": (pair, pair_of(pair)[:2], ["compare"], COMPARE_SCRIPT),
                "batch of 600, no figures": (
                    bench.medium,
                    [bench.medium],
                    ["batch", "--no-figures"],
                    BATCH_SCRIPT,
                ),
            }
            for name, (sheet, paths, words, script) in runs.items():
                command = [*INTONA, *words, *paths, "--profile", profile]
                *ours, peer = median_seconds(
                    [
                        (command, environment(url=service.api.url, api_key=KEY)),
                        (command, environment()),
                        ([sys.executable, "-c", script, profile, *paths], environment()),
                        ([bench.peer_python, PEER_SCRIPT, tracker, sheet], environment()),
                    ]
                )
                ways = zip(("with --url", "in process", "as a script"), ours, strict=True)
                shown = "  ".join(f"{way} {seconds:5.2f} s ({peer / seconds:.2f}x)" for way, seconds in ways)
                print(f"  {name:25}{profile:8} {shown}  {tracker} {peer:.2f} s")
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
        print(f"  one pair, idle: {1e3 * idle:.0f} ms")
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


PARTS = {part.__name__: part for part in (pairs, batches, attempt, commands, load, growth, recognition)}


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
