"""Real processes are killed in mid-batch, and the rows are compared with an undisturbed run."""

import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import psycopg
import pytest
import redis
import soundfile

from tests.classes import RECORDINGS, REFERENCES, csv_sheet, numbers
from tests.processes import example_pair, intona, is_running, kill_all, wait_for
from tests.receiver import receiver
from tests.sounds import wav_bytes

QUICK = {"lease_seconds": 2, "log_level": "debug"}


def begun(api, batch):
    """Submit, and return once some rows have ended and others have not."""
    api.wait_until_ready()
    job = api.submit("/v1/batches", **batch)
    state = wait_for(lambda: (now := api.job(job))["counts"]["succeeded"] and now, 300)
    assert state["finished_at"] is None, "the batch is too small to interrupt"
    return job


def assert_whole(api, job, undisturbed):
    assert api.ended(job)["counts"] == {"total": 300, "succeeded": 300, "failed": 0, "canceled": 0}
    assert numbers(api.rows(job)) == undisturbed


def running_tasks(service):
    with closing(sqlite3.connect(f"file:{service.data}/intona.sqlite3?mode=ro", uri=True)) as database:
        return database.execute("SELECT id FROM tasks WHERE state = 'running'").fetchall()


def child(program, name):
    """The newest process that a supervisor started under `name`."""
    return psutil.Process(
        [line["child_pid"] for line in program.log_lines() if line.get("child") == name][-1]
    )


def test_serve_replaces_a_pool_child_the_api_and_the_whole_worker(tmp_path, broker, batch, undisturbed):
    with intona("serve", tmp_path, **QUICK, **broker) as service:
        job = begun(service.api, batch)
        child(service, "batch-0").kill()
        assert_whole(service.api, job, undisturbed)
        for name in ("api", "worker"):
            job, victim = begun(service.api, batch), child(service, name)
            kill_all([victim, *victim.children()])
            service.api.wait_until_ready()
            assert_whole(service.api, job, undisturbed)


def test_work_and_webhooks_resume_after_everything_is_killed(tmp_path, broker, batch, undisturbed):
    hooks = {"webhook_private_hosts": "127.0.0.1", "webhook_retry_seconds": 1}
    with intona("serve", tmp_path, **QUICK, **broker, **hooks) as service, receiver(*[503] * 9) as lms:
        service.api.wait_until_ready()
        hooked = service.api.submit("/v1/comparisons", **example_pair(), webhook_url=lms.url)
        wait_for(lambda: service.api.job(hooked)["webhook"]["error"])
        job = begun(service.api, batch)
        service.kill()
        lms.statuses.clear()
        service.start()
        service.api.wait_until_ready()
        assert_whole(service.api, job, undisturbed)
        wait_for(lambda: service.api.job(hooked)["webhook"]["status"] == "delivered")


@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_jobs_are_accepted_while_redis_is_away_and_run_when_it_returns(
    tmp_path, redis_server, fault, batch, undisturbed
):
    with intona("serve", tmp_path, broker_url=redis_server.url, **QUICK) as service:
        job = begun(service.api, batch)
        redis_server.kill() if fault == "killed" else redis_server.process.suspend()
        late = service.api.submit("/v1/comparisons", **example_pair())
        wait_for(lambda: "The broker is away" in service.output())
        assert service.api.is_ready() and service.api.job(late)["status"] == "queued"
        wait_for(lambda: not running_tasks(service))  # so that workers acknowledge them to no Redis
        redis_server.start() if fault == "killed" else redis_server.process.resume()
        assert_whole(service.api, job, undisturbed)
        assert service.api.ended(late)["status"] == "succeeded"


def test_messages_delivered_twice_change_nothing(tmp_path, redis_server, batch, undisturbed):
    with (
        intona("api", tmp_path, broker_url=redis_server.url) as front,
        redis.from_url(redis_server.url) as queues,
    ):
        front.api.wait_until_ready()
        job = front.api.submit("/v1/batches", **batch)
        queue = wait_for(lambda: [key for key in queues.keys("*:batch") if queues.llen(key) == 2])[0]
        queues.lpush(queue, *queues.lrange(queue, 0, -1) * 3)
        with intona("worker", tmp_path, broker_url=redis_server.url):
            assert_whole(front.api, job, undisturbed)


def test_a_batch_survives_a_postgres_crash(tmp_path, postgres, batch, undisturbed):
    with intona("serve", tmp_path, database_url=postgres.new_database()) as service:
        job = begun(service.api, batch)
        postgres.crash()
        try:
            refused = service.api.post("/v1/comparisons", **example_pair())
            assert (refused.status_code, service.api.is_ready()) == (503, False)
        finally:
            postgres.start()
        assert_whole(service.api, job, undisturbed)


def test_a_worker_that_wakes_past_its_lease_commits_nothing(tmp_path, postgres, batch, undisturbed):
    settings = {"database_url": postgres.new_database(), **QUICK}
    with (
        intona("serve", tmp_path, **settings) as service,
        psycopg.connect(settings["database_url"], autocommit=True) as sql,
    ):
        job, sleeper = begun(service.api, batch), child(service, "batch-0")

        def is_paused_in_a_task():
            sleeper.resume()
            sleeper.suspend()
            # A lock would mean that it was paused inside its commit, which the database undoes by itself.
            held = "SELECT 1 FROM tasks WHERE worker LIKE 'batch-0@%' AND state = 'running'"
            return sql.execute(f"{held} FOR UPDATE SKIP LOCKED").fetchone() or sleeper.resume()

        wait_for(is_paused_in_a_task)
        assert_whole(service.api, job, undisturbed)
        sleeper.resume()
        wait_for(
            lambda: any(
                line["pid"] == sleeper.pid and "Dropped" in line["message"] for line in service.log_lines()
            )
        )
        assert_whole(service.api, job, undisturbed)


def test_a_recording_that_crashes_or_hangs_its_worker_fails_alone_after_three_attempts(tmp_path):
    names = ["crash.wav" if n == 10 else "hang.wav" if n == 40 else RECORDINGS[0].name for n in range(64)]
    poisoned = [sys.executable, Path(__file__).with_name("poisoned.py")]
    with (
        intona("api", tmp_path) as front,
        intona("worker", tmp_path, prefix=poisoned, step_timeout_seconds=2, POISON_LOG=tmp_path / "attempts"),
    ):
        front.api.wait_until_ready()
        recordings = [RECORDINGS[0], ("crash.wav", b"CRASH"), ("hang.wav", b"HANG!")]
        job = front.api.run(
            "/v1/batches",
            sheet=csv_sheet((1, n) for n in names),
            references=REFERENCES,
            recordings=recordings,
        )
        errors = {row["audio_file"]: row["error"]["code"] for row in front.api.rows(job) if row["error"]}
    assert (job["counts"]["succeeded"], errors) == (
        62,
        {"crash.wav": "analysis_failed", "hang.wav": "analysis_failed"},
    )
    assert sorted((tmp_path / "attempts").read_text().split()) == ["CRASH"] * 3 + ["HANG!"] * 3


def test_in_a_crowd_a_crash_a_bad_file_and_a_long_one_each_end_by_themselves(tmp_path):
    poisoned = [sys.executable, Path(__file__).with_name("poisoned.py")]
    samples, rate = soundfile.read(RECORDINGS[0], dtype="float32")
    long = wav_bytes(np.pad(samples, (0, 40 * rate)), rate=rate)
    odd = {30: ("crash.wav", b"CRASH"), 31: ("bad.wav", b"no audio"), 50: ("long.wav", long)}
    with intona("api", tmp_path) as front:
        front.api.wait_until_ready()
        jobs = [
            front.api.submit("/v1/comparisons", reference=REFERENCES[0], student=odd.get(n, RECORDINGS[0]))
            for n in range(60)
        ]
        with intona("worker", tmp_path, prefix=poisoned, POISON_LOG=tmp_path / "attempts"):
            rows = [front.api.ended(job)["result"] for job in jobs]
    errors = {row["audio_file"]: row["error"]["code"] for row in rows if row["error"]}
    assert errors == {"crash.wav": "analysis_failed", "bad.wav": "unreadable_audio"}
    assert len({row["score"] for n, row in enumerate(rows) if n not in odd}) == 1 and rows[50]["score"]
    assert (tmp_path / "attempts").read_text().split() == ["CRASH"] * 3


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_stopping_serve_finishes_current_work_and_leaves_no_orphans(tmp_path, stop, batch, undisturbed):
    # With so long a lease, a task that was abandoned would hold up the batch past the test's patience.
    with intona("serve", tmp_path, lease_seconds=3600) as service:
        job, family = begun(service.api, batch), service.family()
        service.process.send_signal(stop)
        assert service.process.wait(60) == (-stop if stop == signal.SIGKILL else 0)
        wait_for(lambda: not any(map(is_running, family)), 30, "every process to end")
        assert "Traceback" not in service.output()
        service.start()
        service.api.wait_until_ready()
        assert_whole(service.api, job, undisturbed)
