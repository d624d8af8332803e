import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
import requests

from tests.classes import large_class
from tests.conftest import LMS_ORIGIN
from tests.processes import Api, example_pair, wait_for

PAIR = "/v1/comparisons"


@pytest.mark.parametrize("job_id", ["0" * 32, "nonsense", "%00"])
def test_an_unknown_job_is_404(api, job_id):
    answer = api.get(f"/v1/jobs/{job_id}")
    assert (answer.status_code, answer.json()["code"]) == (404, "not_found")


def test_the_list_is_newest_first_paged_and_filtered(api):
    good = [api.run(PAIR, **example_pair(), metadata=f'{{"course": "EN10{n}", "week": 3}}') for n in range(3)]
    bad = api.run(PAIR, **example_pair() | {"student": ("a.wav", b"")})

    def ids(query):
        return [job["id"] for job in api.get(f"/v1/jobs?{query}").json()["results"]]

    assert ids("") == [job["id"] for job in reversed([*good, bad])]
    assert ids("status=failed") == [bad["id"]]
    assert ids("metadata=course:EN101") == ids("metadata=EN101") == [good[1]["id"]]
    first = api.get("/v1/jobs?limit=2&metadata=week:3").json()
    second = api.get(first["next"]).json()
    assert ([job["id"] for job in second["results"]], second["next"]) == ([good[0]["id"]], None)
    assert api.get("/v1/jobs?limit=1001").json()["field"] == "limit"


def listed(api, query):
    """The ids on every page."""
    page = api.get(f"/v1/jobs?limit=1&{query}").json()
    ids = [job["id"] for job in page["results"]]
    while page["next"]:
        page = api.get(page["next"]).json()
        ids += [job["id"] for job in page["results"]]
    return ids


def test_filters_combine_on_every_page(api):
    made = [
        api.submit(PAIR, **example_pair(), metadata=f'{{"course": "{course}", "week": {week}}}')["id"]
        for course, week in ["A1", "A2", "B1", "A1"]
    ]
    assert listed(api, "metadata=course:A&metadata=week:1") == [made[3], made[0]]
    assert (
        listed(api, "metadata=course:A&metadata=course:B") == listed(api, "metadata=week:1&kind=batch") == []
    )


def test_search_ignores_case_and_accents_in_the_name_the_file_and_the_learner(api):
    audio = example_pair()["student"].read_bytes()
    by_file = api.run(PAIR, **example_pair() | {"student": ("Zoe\u0308_100%.wav", audio)}, learner="x")["id"]
    by_learner = api.submit(PAIR, **example_pair(), learner="Łukasz ZOÉ")["id"]
    batch = api.submit("/v1/batches", **large_class(2), name="Class of zoë")["id"]
    assert listed(api, "search=zOe") == [batch, by_learner, by_file]
    assert listed(api, "search=ZÖE&kind=comparison") == [by_learner, by_file]
    assert (listed(api, "search=lukasz"), listed(api, "search=%25")) == ([by_learner], [by_file])
    assert listed(api, "search=L0_take") == []
    assert api.get("/v1/jobs?search=100").json()["results"][0]["result"]["score"] is not None


@pytest.mark.parametrize("query", ["lerner=7", "status=failed&status=queued", "search=", "kind=files"])
def test_a_filter_that_would_be_ignored_is_refused(api, query):
    answer = api.get(f"/v1/jobs?{query}")
    assert (answer.status_code, answer.json()["field"]) == (422, query.partition("=")[0])


def test_every_route_refuses_an_unknown_parameter(api):
    routes = [
        (method.upper(), re.sub(r"\{\w+\}", "0" * 32, path))
        for path, operations in api.get("/openapi.json").json()["paths"].items()
        for method in operations
        if method != "parameters" and not path.startswith("/lti/")  # a platform may add its own
    ]
    assert len(routes) > 30
    for method, path in routes:
        assert api.call(method, f"{path}?lerner=7").json().get("field") == "lerner", (method, path)


def test_canceling_keeps_the_rows_that_had_ended(api):
    job = api.submit("/v1/batches", **large_class(3000, distinct=12))
    wait_for(lambda: api.job(job)["counts"]["succeeded"])
    canceled = api.call("POST", f"/v1/jobs/{job['id']}/cancel").json()
    counts = canceled["counts"]
    assert canceled["status"] == "canceled" and counts["canceled"] == 3000 - counts["succeeded"] > 0
    assert requests.get(canceled["links"]["dtw_workbook"]).ok
    statuses = [row["status"] for row in api.rows(job)]
    assert (statuses.count("succeeded"), statuses.count("canceled")) == (
        counts["succeeded"],
        counts["canceled"],
    )
    assert api.call("POST", f"/v1/jobs/{job['id']}/cancel").json()["counts"] == counts


def test_a_job_shows_that_it_expires_30_days_after_its_end(api):
    job = api.run(PAIR, **example_pair())
    kept = datetime.fromisoformat(job["expires_at"]) - datetime.fromisoformat(job["finished_at"])
    assert abs(kept - timedelta(days=30)) < timedelta(seconds=1)


def test_one_idempotency_key_gives_one_job_even_at_the_same_moment(api, service):
    before = set((service.data / "blobs").glob("*"))
    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda _: api.post(PAIR, **example_pair(), headers={"Idempotency-Key": "k"}), range(8))
        )
    assert {answer.status_code for answer in answers} == {202}
    (job_id,) = {answer.json()["id"] for answer in answers}
    assert [job["id"] for job in api.get("/v1/jobs").json()["results"]] == [job_id]
    assert {path.name for path in set((service.data / "blobs").glob("*")) - before} == {job_id}


@pytest.mark.parametrize(
    "change", [{"profile": "classic"}, {"student": ("S01_Sent01.wav", b"other content")}]
)
def test_an_idempotency_key_with_other_content_is_422(api, change):
    api.submit(PAIR, **example_pair(), headers={"Idempotency-Key": "k"})
    answer = api.post(PAIR, **example_pair() | change, headers={"Idempotency-Key": "k"})
    assert (answer.status_code, answer.json()["code"]) == (422, "idempotency_key_reused")


def test_only_a_listed_origin_may_call_from_a_browser(api):
    def allowed(origin):
        asking = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization",
        }
        answer = requests.options(api.url + PAIR, headers=asking)
        return answer.ok and answer.headers.get("Access-Control-Allow-Origin")

    assert allowed(LMS_ORIGIN) == LMS_ORIGIN
    assert not allowed(f"{LMS_ORIGIN}.example.com")
    assert not allowed("https://lmsxexample.edu")


def test_metrics_need_their_own_token_and_count_rows_and_stages(api):
    api.run(PAIR, **example_pair())
    assert api.get("/metrics").status_code == 401
    lines = Api(api.url, "metrics-token").get("/metrics").text.splitlines()
    values = {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}
    assert values['intona_rows_total{status="succeeded"}'] >= 1
    assert values['intona_stage_seconds_total{stage="analyse_speech"}'] > 0
    assert {'intona_queue_depth{queue="batch"}', 'intona_oldest_wait_seconds{queue="quick"}'} <= set(values)
