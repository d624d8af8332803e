"""Kills real processes at random during a large batch: python -m bench.kills [CLASS] [--rows N] [--kills N]

Runs on the default broker and database, and then on Redis and PostgreSQL; --only picks one. Beside the
batch run the loads of bench.kill_loads. Each run is compared with an undisturbed one, and any row, attempt
or grade that was lost, doubled or changed makes it fail.
"""

import logging
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import psutil
import requests

from bench.classes import write_class
from bench.harness import client_of, hardware, parser, scratch, submit
from bench.kill_loads import LOADS
from tests.classes import numbers
from tests.processes import KEY, Api, Program, intona, wait_for
from tests.servers import Postgres, Redis

STORES = ("defaults", "servers")


@dataclass(frozen=True)
class Installation:
    front: Program
    worker: Program
    redis: Redis | None
    postgres: Postgres | None

    def kill(self, victim: str, chance: random.Random) -> None:
        if victim == "pool child":
            with suppress(psutil.NoSuchProcess, IndexError):
                chance.choice([child for child in self.worker.process.children() if child.nice() > 0]).kill()
            return
        programs = {
            "worker": self.worker,
            "API": self.front,
            "Redis": self.redis,
            "PostgreSQL": self.postgres,
        }
        chosen = [p for name, p in programs.items() if p and victim in (name, "everything")]
        for program in chosen:
            program.crash() if program is self.postgres else program.kill()
        for program in reversed(chosen):
            program.start()


def start(stack: ExitStack, folder: Path, *, servers: bool) -> Installation:
    folder.mkdir()
    redis, postgres = (
        (stack.enter_context(Redis(folder)), stack.enter_context(Postgres())) if servers else (None, None)
    )
    settings = (
        {"broker_url": redis.url, "database_url": postgres.new_database()} if redis and postgres else {}
    )
    settings |= {"max_upload_bytes": 2**34, "metrics_token": KEY, "max_attempts_a_minute": 10**6}
    front, worker = (stack.enter_context(intona(role, folder, **settings)) for role in ("api", "worker"))
    front.api.wait_until_ready()
    return Installation(front, worker, redis, postgres)


def ended_rows(api: Api, job: Any) -> int:
    with suppress(requests.RequestException, KeyError):
        counts = api.job(job)["counts"]
        return counts["succeeded"] + counts["failed"]
    return -1


def rows_past(api: Api, job: Any, least: int) -> int:
    """Wait until that many rows have ended, and return how many have."""
    return wait_for(lambda: (ended := ended_rows(api, job)) >= least and ended, 300)


def disturb(installation: Installation, job: Any, kills: int) -> None:
    api, chance, made, slowest = installation.front.api, random.Random(0), Counter(), 0.0
    victims = (
        ["pool child"] * 4
        + ["worker", "API", "everything"]
        + (["Redis", "PostgreSQL"] if installation.redis else [])
    )
    total = job["counts"]["total"]
    for kill in range(kills):
        # Paced by rows, over the first half, since rows go on ending while a victim restarts.
        due = (kill + 1) * total // (2 * kills)
        if rows_past(api, job, due) == total:
            break
        time.sleep(chance.uniform(0, 0.05))
        victim = chance.choice(victims)
        installation.kill(victim, chance)
        made[victim] += 1
        if victim not in ("pool child", "API"):
            restarted = time.monotonic()
            rows_past(api, job, min(rows_past(api, job, 1) + 1, total))
            slowest = max(slowest, time.monotonic() - restarted)
    print(f"{made.total()} kills: {dict(made)}. Work resumed within {slowest:.1f} s of each restart.")


@dataclass(frozen=True)
class Run:
    rows: list[Any]
    endings: int  # that the workers committed, less those of the loads' rows
    outcomes: list[Any]  # one for each load
    faults: list[str]


def endings(api: Api) -> int:
    lines = api.get("/metrics").text.splitlines()
    return sum(int(float(line.split()[1])) for line in lines if line.startswith("intona_rows_total"))


def run(folder: Path, sheet: Path, *, servers: bool, kills: int) -> Run:
    with ExitStack() as stack:
        installation, is_over = start(stack, folder, servers=servers), threading.Event()
        api = installation.front.api
        loads = [kind(stack, installation.front) for kind in LOADS]
        before = endings(api)
        job = submit(client_of(installation.front), sheet)
        with ThreadPoolExecutor() as pool:
            running = [pool.submit(load.run, is_over) for load in loads]
            try:
                if kills:
                    disturb(installation, job, kills)
            finally:
                is_over.set()
        for each in running:
            each.result()
        api.wait_until_ready()
        api.ended(job, 300)
        added, faults = zip(*(load.settle() for load in loads), strict=True)
        print(f"Beside the batch, the loads added {sum(added)} rows.")
        outcomes = [load.outcome() for load in loads]
        return Run(numbers(api.rows(job)), endings(api) - before - sum(added), outcomes, [*chain(*faults)])


def is_whole(rough: Run, calm: Run) -> bool:
    ended = {row["row"]: row for row in rough.rows if row["status"] in ("succeeded", "failed")}
    lost = sum(row["row"] not in ended for row in calm.rows)
    doubled = max(len(rough.rows), rough.endings) - len(ended)
    changed = sum(ended.get(row["row"], row) != row for row in calm.rows)
    print(f"Of {len(calm.rows)} rows: {lost} lost, {doubled} doubled, {changed} changed.")
    pairs = zip(LOADS, rough.outcomes, calm.outcomes, strict=True)
    differences = [f"{kind.__name__} gave {got}, not {due}" for kind, got, due in pairs if got != due]
    faults = [*calm.faults, *rough.faults, *differences]
    print(f"In the loads: {'; '.join(faults) or 'no fault'}.")
    return not any((lost, doubled, changed, faults))


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--rows", type=int, default=20_000)
    options.add_argument("--kills", type=int, default=100)
    options.add_argument("--only", choices=STORES)
    given = options.parse_args()
    print(hardware())
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # the LMS's requests
    verdicts = []
    with scratch() as folder:
        sheet = write_class(given.source, folder / "class", given.rows)
        calm = run(folder / "calm", sheet, servers=False, kills=0)
        for store in [given.only] if given.only else STORES:
            print(f"On the {store}:")
            verdicts.append(
                is_whole(run(folder / store, sheet, servers=store == "servers", kills=given.kills), calm)
            )
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
