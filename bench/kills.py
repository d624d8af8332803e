"""Kills real processes at random during a large batch: python -m bench.kills [CLASS] [--rows N] [--kills N]

Runs on Redis and PostgreSQL, or with --no-servers on the defaults. The rows are compared with an
undisturbed run, and any that were lost, doubled or changed make it fail.
"""

import random
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import requests

from bench.classes import write_class
from bench.harness import hardware, parser, scratch, submit
from intona_cli.client import Client
from tests.classes import numbers
from tests.processes import KEY, Api, Program, intona, wait_for
from tests.servers import Postgres, Redis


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
    settings |= {"max_upload_bytes": 2**34, "metrics_token": KEY}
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


def run(folder: Path, sheet: Path, *, servers: bool, kills: int) -> tuple[list[Any], int]:
    """The rows, and how many endings the workers committed."""
    with ExitStack() as stack:
        installation = start(stack, folder, servers=servers)
        api = installation.front.api
        job = submit(Client(api.url, KEY), sheet)
        if kills:
            disturb(installation, job, kills)
        api.wait_until_ready()
        api.ended(job, 300)
        lines = api.get("/metrics").text.splitlines()
        return numbers(api.rows(job)), sum(
            int(float(line.split()[1])) for line in lines if line.startswith("intona_rows_total")
        )


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--rows", type=int, default=20_000)
    options.add_argument("--kills", type=int, default=100)
    options.add_argument("--no-servers", action="store_true")
    given = options.parse_args()
    print(hardware())
    with scratch() as folder:
        sheet = write_class(given.source, folder / "class", given.rows)
        expected, _ = run(folder / "calm", sheet, servers=False, kills=0)
        rows, endings = run(folder / "rough", sheet, servers=not given.no_servers, kills=given.kills)
    ended = {row["row"]: row for row in rows if row["status"] in ("succeeded", "failed")}
    lost = sum(row["row"] not in ended for row in expected)
    doubled = max(len(rows), endings) - len(ended)
    changed = sum(ended.get(row["row"], row) != row for row in expected)
    print(f"Of {len(expected)} rows: {lost} lost, {doubled} doubled, {changed} changed.")
    return int(any((lost, doubled, changed)))


if __name__ == "__main__":
    sys.exit(main())
