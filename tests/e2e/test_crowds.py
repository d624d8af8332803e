"""Many callers at once: a whole class, stalled uploads, long recordings and previews."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import psutil
import pytest
import requests
import soundfile

from intona.errors import InputError
from intona.intake import sheets
from intona.limits import Limits
from tests.assignments import Assignment
from tests.classes import RECORDINGS, large_class
from tests.crowd import UPLOAD, allow_descriptors, flawless, run_crowd, stall
from tests.processes import capped, example_class, example_pair, intona, wait_for
from tests.sounds import encoded


def until_closed(client):
    return b"".join(iter(lambda: client.recv(4096), b""))


def test_300_learners_post_wait_and_open_three_files_each(service, api):
    recordings = large_class(300)["recordings"]
    assignment = Assignment(api)
    crowd = run_crowd(assignment, [(str(n % 4 + 1), each) for n, each in enumerate(recordings)])
    assert crowd.outcomes == flawless(300)


def test_the_service_answers_beside_1000_stalled_uploads(tmp_path):
    allow_descriptors(2000)
    with intona("api", tmp_path, silence_seconds=3600) as front, ExitStack() as stack:
        front.api.wait_until_ready()
        for _ in range(1000):
            stall(stack, front.api, UPLOAD)
        wait_for(lambda: len(list(front.data.glob("tmp/*"))) == 1000)
        assert front.api.get("/healthz", timeout=10).ok
        assert front.api.post("/v1/comparisons", **example_pair()).status_code == 202


def test_silent_clients_are_ended_and_hold_up_nobody_as_they_go(tmp_path):
    json = UPLOAD.replace(b"comparisons", b"assignments").replace(b"multipart/form-data", b"application/json")
    with intona("api", tmp_path, silence_seconds=1) as front, ExitStack() as stack:
        front.api.wait_until_ready()
        in_bodies = [stall(stack, front.api, sent) for sent in (UPLOAD, json) * 25]
        in_headers = [stall(stack, front.api, UPLOAD[:50]) for _ in range(50)]
        for answer in map(until_closed, in_bodies):
            assert answer.startswith(b"HTTP/1.1 408") and b"request_timeout" in answer
        assert set(map(until_closed, in_headers)) == {b""}
        assert front.api.get("/healthz", timeout=10).ok
        assert list(front.data.glob("tmp/*")) == []
        assert not [line for line in front.log_lines() if line["level"] == "error"]


def test_more_clients_than_descriptors_wait_their_turn(tmp_path):
    with intona("api", tmp_path, popen=capped(NOFILE=256)) as front:
        front.api.wait_until_ready()
        family = front.family()
        with ExitStack() as stack:
            for _ in range(300):
                stall(stack, front.api, UPLOAD)
            wait_for(lambda: len(list(front.data.glob("tmp/*"))) > 30)
        assert front.api.post("/v1/comparisons", **example_pair()).status_code == 202
        assert front.family() == family and "Too many open files" not in front.output()


def test_a_short_pair_goes_before_long_ones_though_their_files_are_smaller(tmp_path):
    samples, rate = soundfile.read(RECORDINGS[0], dtype="float32")
    passage = np.resize(samples, 40 * rate)
    opus = encoded(passage, "webm", "libopus", rate=rate, codec_rate=48_000, bit_rate=8000, streamed=True)
    assert len(opus) < example_pair()["student"].stat().st_size
    long_pair = {"reference": ("1.webm", opus), "student": ("a.webm", opus)}
    with intona("serve", tmp_path, concurrency=1, log_level="debug") as service:
        api = service.api
        api.wait_until_ready()
        (pid,) = wait_for(
            lambda: [line["child_pid"] for line in service.log_lines() if line.get("child") == "batch-0"]
        )
        slow_lane = psutil.Process(pid)
        assert api.run("/v1/comparisons", **long_pair)["status"] == "succeeded"
        slow_lane.suspend()
        # The first has its model's analysis stored by now, and the second has not.
        waiting = [api.submit("/v1/comparisons", **long_pair, profile=each) for each in ("speech", "classic")]
        assert api.run("/v1/comparisons", **example_pair())["status"] == "succeeded"
        assert [api.job(job)["finished_at"] for job in waiting] == [None, None]
        slow_lane.resume()
        for job in map(api.ended, waiting):
            assert requests.get(job["result"]["links"]["student_audio"]).ok


def test_a_figure_gives_way_to_scores_that_are_waiting(tmp_path):
    with intona("serve", tmp_path, concurrency=1, log_level="debug") as service, ThreadPoolExecutor() as pool:
        api = service.api
        api.wait_until_ready()
        early = api.run("/v1/comparisons", **example_pair())
        (pid,) = [line["child_pid"] for line in service.log_lines() if line.get("child") == "quick-0"]
        psutil.Process(pid).suspend()
        before = api.submit("/v1/comparisons", **example_pair())
        figure = pool.submit(requests.get, early["result"]["links"]["feedback_plot"])
        time.sleep(0.5)  # for that request to arrive
        after = api.submit("/v1/comparisons", **example_pair())
        psutil.Process(pid).resume()
        assert figure.result().ok

        def committed():
            return [line["job_id"] for line in service.log_lines() if line["message"] == "Committed"]

        wait_for(lambda: len(committed()) == 4)
        assert committed() == [job["id"] for job in (early, before, after, early)]


def test_previews_at_once_share_a_few_workbook_readers(service, api):
    def readers():
        found = 0
        for process in service.family():
            with suppress(psutil.NoSuchProcess):
                found += "intona.intake.workbook_process" in process.cmdline()
        return found

    with ThreadPoolExecutor(8) as pool:
        sheet = example_class()["sheet"]
        previews = [pool.submit(api.post, "/v1/batches/preview", sheet=sheet) for _ in range(8)]
        most = 0
        while not all(preview.done() for preview in previews):
            most = max(most, readers())
    assert {preview.result().status_code for preview in previews} == {200}
    assert 0 < most <= sheets.MOST_READERS


def test_a_workbook_that_takes_too_long_is_refused_as_such(monkeypatch):
    monkeypatch.setattr(sheets, "_WORKBOOK_SECONDS", 0.001)
    with pytest.raises(InputError, match="could not be read within"):
        sheets.read_sheet(example_class()["sheet"].read_bytes(), encoding=None, limits=Limits())
