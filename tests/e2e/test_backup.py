import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import requests

from tests.assignments import Assignment
from tests.classes import large_class, numbers
from tests.processes import example_pair, intona, run_command, wait_for
from tests.servers import s3_server


@pytest.mark.parametrize("source", ["defaults", "servers"])
def test_a_backup_under_load_restores_whole_to_the_other_kind_of_store(tmp_path, postgres, source):
    with ExitStack() as stack:
        servers = {"database_url": postgres.new_database(), **stack.enter_context(s3_server(tmp_path))}
        old, new = ({}, servers) if source == "defaults" else (servers, {})
        with intona("serve", tmp_path / "old", **old) as service, ThreadPoolExecutor() as pool:
            api, is_saved = service.api, threading.Event()
            api.wait_until_ready()
            assignment = Assignment(api)
            attempt, learner = assignment.attempt("ana", 1, 1), assignment.as_learner("ana")
            rows, gradebook = numbers(api.rows({"id": attempt["job"]})), assignment.gradebook()

            def come_and_go():
                while not is_saved.is_set():
                    api.call("DELETE", api.submit("/v1/comparisons", **example_pair())["links"]["self"])

            running = api.submit("/v1/batches", **large_class(6000, distinct=12))
            wait_for(lambda: api.job(running)["counts"]["succeeded"])
            load = pool.submit(come_and_go)
            saved = run_command("backup", tmp_path / "backup", "--data", service.data, **old)
            is_saved.set()
            load.result()
            assert saved.returncode == 0, saved.stderr
        paths = [tmp_path / "backup", *(tmp_path / "backup").rglob("*")]
        assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []

        restore = ("restore", tmp_path / "backup", "--data", tmp_path / "new/data")
        restored = run_command(*restore, **new)
        assert restored.stdout == saved.stdout.replace("Saved", "Restored"), restored.stderr
        assert "already has a database" in run_command(*restore, **new).stderr
        port = int(api.url.rpartition(":")[2])
        with intona("serve", tmp_path / "new", port=port, lease_seconds=2, **new):
            begun = wait_for(lambda: api.is_ready() and api.job(running), 300)["counts"]["succeeded"]
            assert 0 < begun < 6000
            wait_for(lambda: api.job(running)["counts"]["succeeded"] > begun)
            assert api.call("POST", f"/v1/jobs/{running['id']}/cancel").json()["counts"]["failed"] == 0
            assert (numbers(api.rows({"id": attempt["job"]})), assignment.gradebook()) == (rows, gradebook)
            assert all(
                requests.get(attempt["links"][link]).ok for link in ("student_audio", "reference_audio")
            )
            assert learner.get(assignment.path).ok and assignment.attempt("ben", 2, 1)["score"] is not None
            assert {
                api.ended(job)["status"] for job in api.get("/v1/jobs?kind=comparison").json()["results"]
            } == {"succeeded"}


def test_a_backup_overwrites_nothing_and_names_lost_audio(tmp_path):
    assert (
        "holds no database" in run_command("backup", tmp_path / "first", "--data", tmp_path / "data").stderr
    )
    with intona("api", tmp_path) as front:
        front.api.wait_until_ready()
        job = front.api.submit("/v1/comparisons", **example_pair())
    (front.data / "blobs" / job["id"] / "audio.pack").unlink()
    first, second = (run_command("backup", tmp_path / "first", "--data", front.data) for _ in range(2))
    assert (first.returncode, second.returncode) == (1, 1)
    assert job["id"] in first.stderr and "not empty" in second.stderr
    assert [path.name for path in tmp_path.glob("first*")] == ["first"]
