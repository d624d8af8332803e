"""How fast a large assignment's gradebook pages, on SQLite and on PostgreSQL.

    python -m bench.gradebook [--learners N]

Each learner has five attempts at each of 20 sentences. They are copies of one real row with other
scores, put straight into the store, since analysing 200,000 recordings would time something else.
"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from sqlalchemy import insert, select

from bench.classes import Source
from intona.gradebook import Learner
from intona_shared.records import new_id
from intona_shared.settings import Settings
from intona_shared.store.database import Database
from intona_shared.store.gradebooks import enrol, lock_assignment, regrade
from intona_shared.store.tables import attempts
from tests.assignments import Assignment
from tests.classes import REFERENCES
from tests.processes import EXAMPLES, Program, intona
from tests.servers import Postgres

SENTENCES, ATTEMPTS = 20, 5


def fill(database: Database, assignment_id: str, learners: int) -> None:
    with database.read() as connection:
        real = dict(connection.execute(select(attempts)).mappings().one())
    for number in range(learners):
        person, job_id = Learner(f"learner-{number}", f"Learner {number}"), new_id()
        made = [
            real
            | {"job_id": job_id, "position": at, "learner": person.learner, "fingerprint": None}
            | {"sent_no": str(1 + at % SENTENCES), "score": round(random.uniform(20, 99), 1)}
            for at in range(SENTENCES * ATTEMPTS)
        ]
        with database.write() as connection:
            assignment = lock_assignment(connection, assignment_id)
            connection.execute(insert(attempts), made)
            regrade(connection, assignment, enrol(connection, assignment_id, [person]))


def large_assignment(service: Program, learners: int, **settings: str) -> Assignment:
    """`settings` name the service's database, if it is not the default one."""
    api = service.api
    takes = [(f"{1 + n}.wav", REFERENCES[n % len(REFERENCES)].read_bytes()) for n in range(SENTENCES)]
    set_id = api.submit("/v1/reference-sets", references=takes)["id"]
    text = {"sentences": {"1": Source(EXAMPLES).texts[0]}}  # so that the attempts have words
    assert api.call("PATCH", f"/v1/reference-sets/{set_id}", json=text).ok
    week = Assignment(api, reference_set=set_id)
    assert week.attempt("first", 1, 1)["words"]
    with closing(Database(Settings(data=service.data, **settings))) as database:
        fill(database, week.id, learners)
    return week


def milliseconds(call) -> float:
    start = time.perf_counter()
    answer = call()
    assert answer.ok, answer.text
    return 1000 * (time.perf_counter() - start)


def measure(name: str, folder: Path, learners: int, **settings: str) -> None:
    # The copies all bear the time of the real row, so they would use up a learner's minute.
    with intona("serve", folder, max_attempts_a_minute=10**6, **settings) as service:
        api = service.api
        api.wait_until_ready()
        week = large_assignment(service, learners, **settings)
        for limit in (100, 1000):
            paths = [f"{week.path}/gradebook?limit={limit}&cursor={at}" for at in range(0, learners, limit)]
            times = [milliseconds(lambda path=path: api.get(path)) for path in paths * 3]
            print(
                f"{name:11} page of {limit:4}: median {median(times):4.0f} ms, slowest {max(times):4.0f} ms"
            )
        first, again = (milliseconds(lambda: api.get(f"{week.path}/summary")) for _ in range(2))
        print(f"{name:11} the summary {first:.0f} ms, and again {again:.0f} ms")
        override = milliseconds(lambda: week.call("PUT", "gradebook", "learner-7", grade=50))
        attempt = milliseconds(lambda: week.post("learner-7", 2, 1))
        rule = milliseconds(lambda: week.call("PATCH", missing="hold"))
        print(f"{name:11} override {override:.0f} ms, attempt {attempt:.0f} ms, another rule {rule:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--learners", type=int, default=2000)
    learners = parser.parse_args().learners
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        measure("SQLite", Path(folder, "sqlite"), learners)
        measure("PostgreSQL", Path(folder, "postgres"), learners, database_url=postgres.new_database())


if __name__ == "__main__":
    main()
