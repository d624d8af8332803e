import http.client
import io
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import requests

from intona_service.app import create_app
from intona_service.context import Service
from intona_shared.backend import open_backend, prepare
from intona_shared.settings import Settings
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, large_class, zipped
from tests.processes import KEY, capped, example_pair, intona, wait_for
from tests.sounds import wav_bytes


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """An API with small limits and no worker, so that rows stay waiting."""
    limits = {
        "max_batch_rows": 20,
        "max_upload_bytes": 2_000_000,
        "max_archive_bytes": 1_000_000,
        "max_archive_entries": 30,
        "max_sheet_bytes": 10_000,
        "max_waiting_rows": 25,
    }
    with intona("api", tmp_path_factory.mktemp("strict"), **limits) as program:
        program.api.wait_until_ready()
        yield program.api


@pytest.mark.parametrize(
    ("setting", "fields"),
    [
        ("MAX_BATCH_ROWS", large_class(21, distinct=1)),
        ("MAX_ARCHIVE_BYTES", {"archive": zipped({"a.wav": bytes(1_100_000)})}),
        ("MAX_ARCHIVE_ENTRIES", {"archive": zipped({f"{n}.wav": b"" for n in range(31)})}),
        ("MAX_ARCHIVE_ENTRIES", {"recordings": [(f"{n}.wav", b"") for n in range(31)]}),
        ("MAX_SHEET_BYTES", {"sheet": ("a.csv", b"x" * 10_001)}),
    ],
)
def test_each_limit_is_refused_by_its_name(strict, setting, fields):
    answer = strict.post("/v1/batches", **fields)
    assert (answer.status_code, answer.json()["code"]) == (413, "limit_exceeded")
    assert f"INTONA_{setting}" in answer.json()["detail"]


def test_an_upload_over_the_limit_is_refused_before_it_is_sent_or_as_it_streams(strict):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "multipart/form-data; boundary=x"}
    connection = http.client.HTTPConnection(strict.url.removeprefix("http://"), timeout=30)
    connection.request("POST", "/v1/batches", headers=headers | {"Content-Length": str(10**12)})
    assert b"INTONA_MAX_UPLOAD_BYTES" in connection.getresponse().read()
    connection.close()
    head = b'--x\r\nContent-Disposition: form-data; name="archive"; filename="a.zip"\r\n\r\n'
    chunked = requests.post(f"{strict.url}/v1/batches", data=iter([head, bytes(2_000_000)]), headers=headers)
    assert chunked.status_code == 413


def test_too_many_waiting_rows_get_429_until_some_end(strict):
    job = strict.submit("/v1/batches", **large_class(20, distinct=1))
    answer = strict.post("/v1/batches", **large_class(6, distinct=1))
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "5")
    assert strict.post("/v1/comparisons", **example_pair(), wait=1).status_code == 202  # its wait runs out
    strict.call("POST", f"/v1/jobs/{job['id']}/cancel")
    assert strict.post("/v1/batches", **large_class(6, distinct=1)).status_code == 202


def test_2000_files_go_through_with_256_descriptors(tmp_path):
    with intona("serve", tmp_path, popen=capped(NOFILE=256)) as service:
        service.api.wait_until_ready()
        recordings = [(f"S{n}.wav", RECORDINGS[0].read_bytes()) for n in range(2000)]
        sheet = csv_sheet((1, name) for name, _ in recordings)
        job = service.api.run(
            "/v1/batches", sheet=sheet, references=REFERENCES, recordings=recordings, profile="classic"
        )
    assert job["counts"]["succeeded"] == 2000


def test_a_write_that_finds_no_room_refuses_the_upload_and_leaves_nothing(tmp_path):
    with intona("api", tmp_path, popen=capped(FSIZE=3_000_000)) as front:
        front.api.wait_until_ready()
        answer = front.api.post(
            "/v1/comparisons", **example_pair() | {"student": ("big.wav", wav_bytes(np.zeros(2_000_000)))}
        )
        assert (answer.status_code, answer.json()["code"]) == (507, "disk_full")
        assert [
            *front.data.glob("tmp/*"),
            *front.data.glob("blobs/*"),
            *front.api.get("/v1/jobs").json()["results"],
        ] == []
        assert front.api.post("/v1/comparisons", **example_pair()).status_code == 202


def test_uploads_stop_short_of_a_full_disk(tmp_path, monkeypatch):
    settings = Settings(data=tmp_path, api_key=KEY)
    prepare(settings).close()
    client = create_app(Service(open_backend(settings))).test_client()

    def status_with(free):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**10, free=free))
        files = {field: (io.BytesIO(path.read_bytes()), path.name) for field, path in example_pair().items()}
        return client.post(
            "/v1/comparisons", data=files, headers={"Authorization": f"Bearer {KEY}"}
        ).status_code

    assert (status_with(10**7), list(tmp_path.glob("blobs/*")), status_with(10**8)) == (507, [], 202)


def test_a_caller_without_a_key_cannot_upload_much(strict):
    assert strict.post("/sign-in", token=("a.wav", bytes(100_000))).status_code == 400


def test_jobs_and_links_expire_but_reference_sets_stay(tmp_path):
    with intona("serve", tmp_path, retention_days=5 / 86_400, link_seconds=2) as service:
        api = service.api
        api.wait_until_ready()
        set_id = api.submit("/v1/reference-sets", references=REFERENCES)["id"]
        job = api.run("/v1/comparisons", student=RECORDINGS[0], reference_set=set_id, sent_no="1")
        wait_for(
            lambda: requests.get(job["result"]["links"]["contours"]).json().get("code") == "expired_link"
        )
        wait_for(lambda: [path.name for path in service.data.glob("blobs/*")] == [set_id])
        assert (
            api.get(job["links"]["self"]).status_code,
            api.get(f"/v1/reference-sets/{set_id}").status_code,
        ) == (404, 200)
