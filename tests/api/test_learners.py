"""What a learner's token reaches, and erasing a learner."""

import io
import re
import zipfile

import requests

from intona_service.assignment_schemas import HistorySchema, TokenSchema
from tests.api.test_privacy import keyed_routes
from tests.assignments import Assignment, recording, table
from tests.classes import REFERENCES, csv_sheet, large_class, numbers
from tests.processes import Api, intona, wait_for

OPEN_TO_LEARNERS = {
    ("post", "/v1/comparisons"),
    ("get", "/v1/jobs/{job_id}"),
    ("get", "/v1/jobs/{job_id}/results"),
    ("get", "/v1/assignments/{assignment_id}"),
    ("get", "/v1/assignments/{assignment_id}/gradebook"),
    ("get", "/v1/assignments/{assignment_id}/attempts"),
    ("get", "/v1/assignments/{assignment_id}/attempts/{attempt_id}"),
}


def practise(client, week, speaker=1, **fields):
    fields = {"student": recording(speaker, 1), "assignment": week.id, "sent_no": "1"} | fields
    return client.post("/v1/comparisons", wait=60, **fields)


def test_a_token_reaches_that_learners_work_in_that_assignment_on_every_route(api):
    week = Assignment(api)
    other_week = Assignment(api, reference_set=week.set_id)
    made = week.call("POST", "tokens", learner="ana").json()
    assert (
        TokenSchema().validate(made) == {} and f"#assignment={week.id}&token={made['token']}" in made["url"]
    )
    ana = Api(api.url, made["token"])
    own = practise(ana, week).json()
    sheet = csv_sheet([(2, "S01_Sent02.wav", "ana", "SECRET")], "Sent_NO,Audio_File,Learner,Note")
    batch = api.run("/v1/batches", sheet=sheet, recordings=recording(1, 2), assignment=week.id)
    classmate, elsewhere = week.attempt("SECRET", 2, 1), other_week.attempt("ana", 3, 1)

    def answer(method, path, assignment_id, job_id):
        ids = {
            "assignment_id": assignment_id,
            "job_id": job_id,
            "attempt_id": f"{job_id}-0",
            "set_id": week.set_id,
        }
        return ana.call(method, re.sub("{(.*?)}", lambda name: ids.get(name[1], "ana"), path))

    assert set(keyed_routes(api)) > OPEN_TO_LEARNERS
    for method, path in keyed_routes(api):
        if (method, path) not in OPEN_TO_LEARNERS:
            assert answer(method, path, week.id, own["id"]).status_code == 403, path
        elif method == "get":
            seen = answer(method, path, week.id, own["id"])
            assert seen.ok and "SECRET" not in seen.text and "report" not in seen.text, path
            assert answer(method, path, other_week.id, elsewhere["job"]).status_code == 404, path
            if "job_id" in path or "attempt_id" in path:
                assert answer(method, path, week.id, classmate["job"]).status_code == 404, path
    assert ana.get(batch["links"]["self"]).status_code == 404
    assert len(ana.get(f"{week.path}/attempts").json()["results"]) == 2
    assert {
        ana.get(f"{week.path}/{part}?learner=SECRET").status_code for part in ("attempts", "gradebook")
    } == {403}


def test_a_token_posts_only_plain_attempts_as_its_learner(api):
    week = Assignment(api)
    ana, bo = week.as_learner("ana"), week.as_learner("bo")
    refused = [
        {"learner": "bo"},
        {"sentence": "x"},
        {"pitch_tier": ("a.PitchTier", b"1\t100")},
        {"metadata": "{}"},
    ]
    assert [practise(ana, week, **fields).status_code for fields in refused] == [403] * 4
    assert ana.post("/v1/comparisons", student=recording(1, 1), reference=REFERENCES[0]).status_code == 403
    assert practise(ana, Assignment(api)).json()["code"] == "unknown_assignment"
    jobs = [practise(who, week, headers={"Idempotency-Key": "k"}).json() for who in (ana, ana, bo)]
    assert jobs[0]["id"] == jobs[1]["id"] and [job["result"]["learner"] for job in jobs] == [
        "ana",
        "ana",
        "bo",
    ]


def test_a_token_can_be_revoked_or_expire(api):
    week = Assignment(api)
    ana, bo, old = (
        week.as_learner("ana"),
        week.as_learner("bo"),
        week.as_learner("cy", expires_at="2020-01-01T00:00Z"),
    )
    assert week.call("DELETE", "tokens", "ana").status_code == 204
    assert [each.get(week.path).status_code for each in (ana, bo, old)] == [401, 200, 401]
    assert [each["learner"] for each in week.read("tokens")["results"]] == ["bo"]


def test_a_learner_has_a_limit_on_rate_and_size(tmp_path):
    with intona(
        "serve", tmp_path, max_attempts_a_minute=2, max_attempt_bytes=500_000, concurrency=1
    ) as service:
        service.api.wait_until_ready()
        week = Assignment(service.api)
        ana = week.as_learner("ana")
        assert practise(ana, week, student=("big.wav", bytes(600_000))).status_code == 413
        answers = [practise(ana, week) for _ in range(3)]
        assert [each.status_code for each in answers] == [200, 200, 429] and int(
            answers[2].headers["Retry-After"]
        ) > 0
        assert practise(week.as_learner("bo"), week, 2).ok


def everything_stored(service):
    files = [path for path in service.data.rglob("*") if path.is_file()]
    content = [path.read_bytes() for path in files]
    for data in [each for each in content if each.startswith(b"PK")]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            content += [archive.read(name) for name in archive.namelist()]
    return b"".join(content)


def test_erasing_a_learner_leaves_nothing_of_them_and_leaves_classmates_whole(tmp_path):
    name, voice = "Zygmunt", recording(3, 1).read_bytes()
    files = [(f"{name}_1.wav", voice), ("Ana_1.wav", recording(1, 1).read_bytes())]
    rows = [(1, f"{name}_1.wav", name), (1, "Ana_1.wav", "Ana"), (2, "Zygmun_1.wav", "Ana")]
    fields = {
        "sheet": csv_sheet(rows, "Sent_NO,Audio_File,Student"),
        "recordings": [*files, (f"{name}_notes.pdf", b"%PDF")],
    }
    fields["worksheet"] = (
        "canvas.csv",
        f"Student,ID,Section,Week 1 (9)\nPoints Possible,,,20\n{name},1,S,\nAna,2,S,\n".encode(),
    )
    with intona("serve", tmp_path, concurrency=1) as service:
        api = service.api
        api.wait_until_ready()
        week = Assignment(api, sentences=["1"], course="EN")
        jobs = [
            api.run("/v1/batches", **fields, **models)
            for models in ({"assignment": week.id}, {"references": REFERENCES})
        ]
        alone = api.run("/v1/comparisons", reference=REFERENCES[0], student=files[0], learner=name)
        token = week.as_learner(name, name=f"{name} K")
        assert practise(token, week, 3).ok
        week.call("PUT", "gradebook", name, comment=f"Well done, {name}")
        for job in jobs:
            wait_for(lambda job=job: requests.get(job["links"]["output"]).status_code == 200)
            assert requests.get(api.rows(job)[0]["links"]["student_audio"]).ok
        assert all(requests.get(link).ok for link in week.read()["links"].values())
        history = api.get(f"/v1/learners/{name}?limit=3").json()
        assert HistorySchema().validate(history) == {} and history["assignments"][0]["gradebook"]["comment"]
        assert len(history["results"] + api.get(history["next"]).json()["results"]) == 4
        before, grade = [api.rows(job) for job in jobs], week.grades()["Ana"]
        assert name in before[0][2]["error"]["message"] and voice[20_000:20_200] in everything_stored(service)

        assert api.call("DELETE", f"/v1/learners/{name}").status_code == 204
        stored = everything_stored(service)
        assert name.encode() not in stored and name.lower().encode() not in stored
        assert voice[20_000:20_200] not in stored
        gone = [f"/v1/learners/{name}", alone["links"]["self"], before[0][0]["links"]["student_audio"]]
        assert [api.get(each).status_code for each in gone] == [404] * 3 and token.get(
            week.path
        ).status_code == 401
        assert week.grades() == {"Ana": grade}
        for job, (_, kept, _) in zip(jobs, before, strict=True):
            row, _ = api.rows(job)
            assert numbers([row]) == numbers([kept]) and all(
                requests.get(link).ok for link in row["links"].values()
            )
            assert api.job(job)["counts"] == {"total": 2, "succeeded": 1, "failed": 1, "canceled": 0}
            assert [line["student"] for line in table(job["links"]["csv"])] == ["Ana", "Ana"]
            wait_for(lambda job=job: requests.get(job["links"]["output"]).status_code == 200)


def test_a_learner_is_erased_from_a_batch_that_is_still_running(api):
    job = api.submit("/v1/batches", **large_class(300, distinct=30))
    assert api.call("DELETE", "/v1/learners/L7").status_code == 204
    assert api.ended(job)["counts"] == {"total": 290, "succeeded": 290, "failed": 0, "canceled": 0}
    assert "L7" not in {row["learner"] for row in api.rows(job)}


def test_another_owner_cannot_read_or_erase_a_learner(api, new_owner):
    week = Assignment(api)
    week.attempt("ana", 1, 1)
    assert {new_owner().call(method, "/v1/learners/ana").status_code for method in ("GET", "DELETE")} == {404}
    assert len(api.get("/v1/learners/ana").json()["results"]) == 1
