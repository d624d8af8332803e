import hashlib
import re
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import requests

from intona_shared.store import tables
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, large_class
from tests.processes import Api, example_class, example_pair, run_command, wait_for

NOBODYS = "0" * 32


def keyed_routes(api):
    paths = api.get("/openapi.json").json()["paths"]
    methods = ("get", "post", "put", "patch", "delete")
    return [
        (method, path)
        for path, item in paths.items()
        if path.startswith("/v1")
        for method in item
        if method in methods
    ]


def traces_of(service, job_id):
    with closing(sqlite3.connect(f"file:{service.data}/intona.sqlite3?mode=ro", uri=True)) as database:
        held = [
            table.name
            for table in tables.metadata.sorted_tables
            for column in ("job_id", "source_id", "set_id", "gradebook_id")
            if column in table.c and table.name != "trash"
            if database.execute(f"SELECT 1 FROM {table.name} WHERE {column} = ?", [job_id]).fetchall()
        ]
    return held + list((service.data / "blobs").glob(job_id))


def test_every_v1_route_refuses_a_missing_or_wrong_key(api):
    routes = keyed_routes(api)
    assert len(routes) >= 14
    for method, path in routes:
        url = api.url + re.sub("{.*?}", NOBODYS, path)
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}):
            answer = requests.request(method, url, headers=headers)
            assert (answer.status_code, answer.json()["code"]) == (401, "unauthorized"), path


def test_on_every_route_another_owners_things_look_like_nothing(api, new_owner):
    set_id = api.submit("/v1/reference-sets", references=REFERENCES)["id"]
    job = api.run("/v1/comparisons", **example_pair(), metadata='{"a": "b"}')
    stranger = new_owner()
    forms = {
        "/v1/comparisons": {"student": RECORDINGS[0], "sent_no": "1"},
        "/v1/recognitions": {"recording": RECORDINGS[0]},
        "/v1/batches": {"recordings": RECORDINGS[0]},
        "/v1/batches/preview": {"recording_names": "a.wav"},
        "/v1/batches/layout": {"names": "a.wav"},
    }

    def answer(method, path, theirs):
        if path in forms:
            got = stranger.post(path, **forms[path], reference_set=theirs)
        else:
            got = stranger.call(method, re.sub("{.*?}", theirs, path))
        return got.status_code, got.text

    for method, path in keyed_routes(api):
        for theirs in (set_id, job["id"]):
            assert answer(method, path, theirs) == answer(method, path, NOBODYS), path
    for path in ("/v1/jobs", "/v1/jobs?metadata=a:b", "/v1/reference-sets"):
        assert stranger.get(path).json()["results"] == []
    assert api.job(job)["status"] == "succeeded" and api.get(f"/v1/reference-sets/{set_id}").ok


def test_owners_share_neither_idempotency_keys_nor_analyses(api, new_owner, service):
    jobs = [
        each.run("/v1/comparisons", **example_pair(), headers={"Idempotency-Key": "k"})
        for each in (api, new_owner())
    ]
    assert jobs[0]["id"] != jobs[1]["id"]
    assert all("analyses" in traces_of(service, job["id"]) for job in jobs)


def test_of_a_pair_only_the_model_has_its_analysis_stored(api, service):
    job = api.run("/v1/comparisons", **example_pair())
    with closing(sqlite3.connect(f"file:{service.data}/intona.sqlite3?mode=ro", uri=True)) as database:
        keys = database.execute("SELECT key FROM analyses WHERE source_id = ?", [job["id"]]).fetchall()
    assert keys == [(hashlib.sha256(example_pair()["reference"].read_bytes()).hexdigest(),)]


def test_a_link_opens_only_its_own_file(api):
    job, other = api.run("/v1/batches", **example_class()), api.run("/v1/batches", **example_class())
    link = api.rows(job)[0]["links"]["dtw_plot"]
    assert requests.get(link).ok
    for changed in (
        link.replace("/0/", "/1/"),
        link.replace("dtw.png", "student.wav"),
        link.replace(job["id"], other["id"]),
        link.replace("expires=", "expires=9"),
        link.partition("?")[0],
    ):
        assert api.get(changed).json()["code"] == "invalid_link"


def test_a_replaced_key_keeps_the_jobs_and_the_old_one_stops_working(service):
    def create():
        made = run_command("keys", "create", "--owner", "lms", "--data", service.data)
        return made.stderr.split()[1], Api(service.api.url, made.stdout.strip())

    (old_id, old), (_, new) = create(), create()
    job = old.run("/v1/comparisons", **example_pair())
    assert run_command("keys", "revoke", old_id, "--data", service.data).returncode == 0
    assert (old.get("/v1/jobs").status_code, new.job(job)["id"]) == (401, job["id"])
    assert re.search(f"{old_id} .* revoked", run_command("keys", "list", "--data", service.data).stdout)
    assert not any(new.key.encode() in path.read_bytes() for path in service.data.glob("intona.*"))


def test_a_sign_in_link_is_no_key_and_works_once(service):
    token = run_command("keys", "link", "--data", service.data).stdout.strip().partition("#sign-in=")[2]
    assert Api(service.api.url, token).get("/v1/jobs").status_code == 401
    key = service.api.post("/sign-in", token=token).json()["key"]
    assert Api(service.api.url, key).get("/v1/jobs").ok
    assert service.api.post("/sign-in", token=token).status_code == 401


def test_deleting_a_job_removes_all_of_it_and_spares_a_job_with_the_same_audio(api, service):
    job = api.run("/v1/comparisons", **example_pair(), sentence="Zanzibar-quokka")
    twin = api.run("/v1/comparisons", **example_pair())
    assert requests.get(job["result"]["links"]["dtw_plot"]).ok
    assert len(traces_of(service, job["id"])) >= 4
    assert api.call("DELETE", job["links"]["self"]).status_code == 204
    assert traces_of(service, job["id"]) == []
    assert not any(b"Zanzibar-quokka" in path.read_bytes() for path in service.data.glob("intona.*"))
    assert requests.get(job["result"]["links"]["dtw_plot"]).status_code == 404
    assert all(requests.get(link).ok for link in twin["result"]["links"].values())


def test_a_delete_that_races_with_analysis_drawing_and_a_twin_leaves_nothing(api, service):
    drawing = api.run("/v1/batches", **large_class(40))
    requests.get(drawing["links"]["output"])
    analysing = api.submit("/v1/batches", **large_class(300))
    wait_for(lambda: list((service.data / "blobs" / drawing["id"]).glob("files/*/*.png")))
    with ThreadPoolExecutor() as pool:
        twin = pool.submit(api.run, "/v1/batches", **large_class(100))
        for job in (drawing, analysing):
            pool.submit(api.call, "DELETE", job["links"]["self"])
    assert twin.result()["counts"]["succeeded"] == 100
    wait_for(lambda: not traces_of(service, drawing["id"]) and not traces_of(service, analysing["id"]), 10)


def test_logs_hold_ids_but_no_keys_links_or_names(api, service):
    recordings = [("Ximena_1.wav", RECORDINGS[0].read_bytes()), ("Ximena_2.wav", b"bad")]
    sheet = csv_sheet(
        [
            (1, "Ximena_1.wav", "Ximena \U0001f9cc \U00013000"),
            (2, "Ximena_2.wav", ""),
            (3, "Ximena_3.wav", ""),
        ],
        "Sent_NO,Audio_File,Sentence",
    )
    answer = api.post("/v1/batches", sheet=sheet, references=REFERENCES, recordings=recordings, wait=60)
    link = api.rows(answer.json())[0]["links"]["dtw_plot"]
    assert (
        requests.get(link).ok
        and api.get("/v1/jobs?metadata=Ximena").ok
        and api.get("/Ximena").status_code == 404
    )
    ours = [line for line in service.log_lines() if line.get("job_id") == answer.json()["id"]]
    assert any(line.get("request_id") == answer.headers["X-Request-Id"] for line in ours)
    assert any("task_id" in line for line in ours)
    for secret in ("Ximena", api.key, link.rpartition("=")[2]):
        assert secret not in service.output()


def test_the_data_folder_is_closed_to_other_users(api, service):
    api.run("/v1/comparisons", **example_pair())
    paths = [service.data, *service.data.glob("intona.*"), *(service.data / "blobs").rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
