"""A full disk, long readers, killed writers and lost audio."""

import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
import requests

from tests.assignments import Assignment
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, large_class
from tests.crowd import UPLOAD, stall
from tests.processes import INTONA, example_pair, intona, wait_for
from tests.servers import small_disk

DISK_BYTES = 80 << 20  # whose reserve is 16 MB


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cramped")
    with (
        small_disk(folder, DISK_BYTES) as disk,
        intona("serve", folder, prefix=[*disk.enter, *INTONA], data=disk.inside / "data") as service,
    ):
        service.disk, service.data = disk, disk.outside / "data"
        yield service


@pytest.fixture
def roomy(cramped):
    """The service on its small disk, with room again."""
    (cramped.disk.outside / "filler").unlink(missing_ok=True)
    cramped.api.wait_until_ready()
    spare = cramped.data / "intona.spare"
    wait_for(lambda: spare.exists() and spare.stat().st_size == DISK_BYTES // 20)
    return cramped


def fill(service, *, leaving=0):
    with (service.disk.outside / "filler").open("ab", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(1 << 20))
        filler.truncate(filler.tell() - leaving)


def test_a_batch_larger_than_the_reserve_is_deleted_from_a_full_disk_and_the_file_shrinks(roomy):
    api, database = roomy.api, roomy.data / "intona.sqlite3"
    job = api.run("/v1/batches", **large_class(1500, distinct=12))
    figure = api.rows(job)[0]["links"]["dtw_plot"]
    assert database.stat().st_size > DISK_BYTES // 5
    fill(roomy, leaving=DISK_BYTES // 6)
    answers = [api.get("/readyz"), requests.get(figure), api.post("/v1/comparisons", **example_pair())]
    assert [(each.status_code, each.json()["code"]) for each in answers] == [
        (503, "disk_full"),
        (507, "disk_full"),
        (507, "disk_full"),
    ]
    fill(roomy)
    assert api.call("DELETE", job["links"]["self"]).status_code == 204
    assert database.stat().st_size < 1 << 20 and api.is_ready()
    assert api.run("/v1/comparisons", **example_pair())["status"] == "succeeded"


def test_a_learner_and_an_assignment_are_deleted_from_a_full_disk_even_after_a_restart(roomy):
    api, assignment = roomy.api, Assignment(roomy.api)
    sheet = csv_sheet(
        [(1, RECORDINGS[0].name, "ana"), (2, RECORDINGS[5].name, "ben")], "Sent_NO,Audio_File,Learner"
    )
    job = api.run(
        "/v1/batches", assignment=assignment.id, sheet=sheet, recordings=[RECORDINGS[0], RECORDINGS[5]]
    )
    fill(roomy)
    roomy.kill()
    roomy.start()
    wait_for(lambda: api.get("/healthz").ok if "listening" in roomy.output().split("Ready.")[-1] else None)
    assert api.call("DELETE", "/v1/learners/ana").status_code == 204
    pack = (roomy.data / "blobs" / job["id"] / "audio.pack").read_bytes()
    assert RECORDINGS[0].read_bytes()[20_000:20_100] not in pack and RECORDINGS[5].read_bytes() in pack
    assert assignment.call("DELETE").status_code == 204
    assert not (roomy.data / "blobs" / job["id"]).exists()


def test_jobs_expire_on_a_full_disk(roomy):
    job = roomy.api.run("/v1/comparisons", **example_pair())
    expire = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute(sys.argv[2]); c.commit()"
    change = f"UPDATE jobs SET expires_at = {time.time() + 2} WHERE id = '{job['id']}'"
    database = roomy.disk.inside / "data/intona.sqlite3"
    subprocess.run([*roomy.disk.enter, sys.executable, "-c", expire, database, change], check=True)
    fill(roomy)
    wait_for(lambda: not (roomy.data / "blobs" / job["id"]).exists())


def test_a_zip_that_does_not_fit_fails_short_of_the_reserve_and_can_be_asked_for_again(roomy):
    job = roomy.api.run("/v1/batches", **large_class(4))

    def output():
        return wait_for(lambda: (got := requests.get(job["links"]["output"])).status_code != 202 and [got])[0]

    fill(roomy, leaving=DISK_BYTES // 5 + 400_000)
    assert output().status_code in (500, 507)
    assert (
        roomy.api.call("DELETE", "/v1/jobs/none").status_code == 404
        and (roomy.data / "intona.spare").exists()
    )
    assert "A file could not be made" in roomy.output()
    (roomy.disk.outside / "filler").unlink()
    assert wait_for(lambda: output().ok)


def test_a_delete_beside_a_long_reader_holds_up_nobody_and_is_erased_after_it(service, api):
    job = api.run("/v1/comparisons", **example_pair(), sentence="Timbuktu-wombat")

    def is_on_disk():
        files = [service.data / "intona.sqlite3", service.data / "intona.sqlite3-wal"]
        return any(b"Timbuktu-wombat" in path.read_bytes() for path in files)

    with closing(sqlite3.connect(service.data / "intona.sqlite3", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM jobs").fetchall()
        assert api.call("DELETE", job["links"]["self"], timeout=15).status_code == 204
        assert api.ended(api.submit("/v1/comparisons", **example_pair()), 15)["status"] == "succeeded"
        assert is_on_disk()
    wait_for(lambda: not is_on_disk(), 15)


def test_a_database_from_before_files_shrank_is_converted_at_start(tmp_path):
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(database := tmp_path / "data/intona.sqlite3")) as old:
        old.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t AS SELECT zeroblob(5000000); DROP TABLE t")
    assert database.stat().st_size > 5_000_000
    with intona("api", tmp_path) as front, closing(sqlite3.connect(database)) as new:
        front.api.wait_until_ready()
        assert new.execute("PRAGMA auto_vacuum").fetchone() == (1,) and database.stat().st_size < 1_000_000


def test_upkeep_keeps_an_idle_uploads_file_and_removes_a_killed_writers_at_once(tmp_path):
    head = (
        UPLOAD.replace(b"99999", b"9999999")
        + b'Content-Disposition: form-data; name="student"; filename="a"\r\n\r\n'
    )
    with intona("api", tmp_path) as front, intona("worker", tmp_path, concurrency=1), ExitStack() as stack:
        front.api.wait_until_ready()
        stall(stack, front.api, head + bytes(2_000_000))
        (pack,) = wait_for(lambda: [path for path in front.data.glob("tmp/*") if path.stat().st_size])
        os.utime(pack, (0, 0))
        (unowned := front.data / "tmp/partial").write_bytes(b"PK")
        wait_for(lambda: not unowned.exists(), 300)
        assert pack.exists()
        os.utime(pack)
        front.kill()
        wait_for(lambda: not pack.exists(), 15)


def test_rows_whose_audio_stays_lost_fail_by_name_and_those_whose_audio_returns_do_not(tmp_path):
    with intona("api", tmp_path) as front:
        api = front.api
        api.wait_until_ready()
        lost, back = (
            api.submit(
                "/v1/batches", recordings=each, references=REFERENCES, sheet=csv_sheet([(1, each.name)])
            )
            for each in RECORDINGS[:2]
        )
        packs = [Path(front.data, "blobs", job["id"], "audio.pack") for job in (lost, back)]
        packs[0].unlink()
        packs[1].rename(tmp_path / "away")
        with intona("worker", tmp_path, concurrency=1, lost_audio_seconds=4) as worker:
            wait_for(lambda: any(line.get("job_id") == back["id"] for line in worker.log_lines()), 300)
            (tmp_path / "away").rename(packs[1])
            assert [api.ended(job)["counts"]["failed"] for job in (lost, back)] == [1, 0]
        error = api.rows(lost)[0]["error"]
        assert error["code"] == "audio_lost" and RECORDINGS[0].name in error["message"]


def test_all_who_await_a_file_that_fails_are_told_so(service, api):
    job = api.run("/v1/comparisons", **example_pair())
    pack, link = service.data / "blobs" / job["id"] / "audio.pack", job["result"]["links"]["student_audio"]
    audio = pack.read_bytes()
    pack.write_bytes(bytes(len(audio)))
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(requests.get, [link] * 6))
    assert {(each.status_code, each.json()["code"]) for each in answers} == {(500, "file_failed")}
    faults = [line for line in service.log_lines() if line.get("job_id") == job["id"] and "exception" in line]
    assert faults[0]["exception"].startswith("AudioError: is not an audio or video")
    pack.write_bytes(audio)
    assert requests.get(link).ok


def test_a_job_is_deleted_while_its_files_are_being_made(api):
    with ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            job = api.run("/v1/comparisons", **example_pair())
            files = [pool.submit(requests.get, link) for link in job["result"]["links"].values()]
            files[0].result()
            assert api.call("DELETE", job["links"]["self"]).status_code == 204
            assert {file.result().status_code for file in files} <= {200, 404}
