"""What a row costs PostgreSQL and Redis: python -m bench.overhead [CLASS]"""

import time
from collections.abc import Callable
from typing import Any

import psycopg

from bench.classes import write_class
from bench.harness import hardware, parser, run_batch, running, scratch
from intona.intake.disk import named
from tests.processes import Program
from tests.servers import Postgres, Redis

BATCH_ROWS, SINGLE_ROWS = 4000, 500


def cpu_seconds(processes: list[Any]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)  # with children that have ended


def report(
    name: str,
    rows: int,
    work: Callable[[], object],
    service: Program,
    postgres: Postgres,
    redis: Redis,
    url: str,
) -> None:
    def readings() -> dict[str, float]:
        with psycopg.connect(url) as connection:
            stored, logged = connection.execute(
                "SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'"
            ).fetchone()
        ours = service.family()
        return {
            "worker ms": 1e3 * cpu_seconds([process for process in ours if "worker" in process.cmdline()]),
            "API ms": 1e3 * cpu_seconds([process for process in ours if "api" in process.cmdline()]),
            "PostgreSQL ms": 1e3 * cpu_seconds(postgres.family()),
            "Redis ms": 1e3 * cpu_seconds(redis.family()),
            "stored kB": stored / 1e3,
            "WAL kB": float(logged) / 1e3,
        }

    before = readings()
    work()
    time.sleep(0.5)  # for the last commits' background work
    each = {what: (value - before[what]) / rows for what, value in readings().items()}
    print(f"{name}: " + ", ".join(f"{value:.3f} {what}" for what, value in each.items()))
    feeds = (
        f"one core of {server} feeds {each['worker ms'] / max(each[f'{server} ms'], 1e-3):.0f} worker cores"
        for server in ("PostgreSQL", "Redis")
    )
    print(f"  {'; '.join(feeds)}")


def main() -> None:
    source = parser(__doc__).parse_args().source
    print(f"{hardware()}. CPU and bytes for each row:")
    with scratch() as folder, Postgres() as postgres, Redis(folder) as redis:
        sheet, url = write_class(source, folder / "batch", BATCH_ROWS), postgres.new_database()
        singles = write_class(source, folder / "singles", SINGLE_ROWS, seed=10**6).parent
        with running(database_url=url, broker_url=redis.url) as (service, client):

            def compare_each() -> None:
                for row, student in enumerate(
                    sorted(singles.glob("Students_wav/*"), key=lambda p: int(p.stem.partition("_")[2]))
                ):
                    reference = source.pairs[row % len(source.pairs)][0]
                    client.post(
                        "/v1/comparisons",
                        [("reference", named(reference)), ("student", named(student))],
                        wait=60,
                    )

            report("In a batch", BATCH_ROWS, lambda: run_batch(client, sheet), service, postgres, redis, url)
            report("As a single comparison", SINGLE_ROWS, compare_each, service, postgres, redis, url)


if __name__ == "__main__":
    main()
