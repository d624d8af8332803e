import io
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest
import requests
from python_calamine import CalamineWorkbook

from intona_service import assignment_schemas as schemas
from tests.assignments import Assignment, recording, table
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, zipped
from tests.processes import intona, wait_for


def near(*scores):
    return pytest.approx(fmean(scores), abs=0.006)


def test_an_assignment_is_made_listed_changed_and_deleted(api, service):
    week = Assignment(api, sentences=["02", "1"], course="EN 101", due_at="2099-01-01T12:00:00+09:00")
    made = week.read()
    assert schemas.AssignmentSchema().validate(made) == {}
    assert (made["sentences"], made["missing"], made["due_at"]) == (
        ["2", "1"],
        "zero",
        "2099-01-01T03:00:00.000Z",
    )
    assert (
        made["references"][0]["sentence"]
        and requests.get(made["references"][0]["audio"][0]).content[:4] == b"RIFF"
    )
    assert all(requests.get(link).ok for link in made["links"].values())
    Assignment(api, reference_set=week.set_id)
    assert [each["id"] for each in api.get("/v1/assignments?course=EN 101").json()["results"]] == [week.id]
    first = api.get("/v1/assignments?limit=1").json()
    assert api.get(first["next"]).json()["results"][0]["id"] == week.id
    assert week.call("PATCH", title="Week 2", due_at=None).json()["due_at"] is None

    row = week.attempt("ana", 1, 1)
    assert week.call("DELETE").status_code == 204
    assert {week.call("GET").status_code, api.get(f"/v1/jobs/{row['job']}").status_code} == {404}
    assert (
        api.get("/v1/learners/ana").status_code == 404 and not (service.data / "blobs" / row["job"]).exists()
    )


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"sentences": ["9"]}, "sentences"),
        ({"due_at": "2099-01-01T12:00:00"}, "due_at"),
        ({"max_attempts": 0}, "max_attempts"),
        ({"missing": "skip"}, "missing"),
        ({"titel": "x"}, "titel"),
    ],
)
def test_a_bad_field_is_named(api, fields, field):
    refused = Assignment(api).call("PATCH", **fields)
    assert (refused.status_code, refused.json()["field"]) == (422, field)


def test_the_best_attempts_count_and_the_rule_for_missing_sentences_applies_at_once(api):
    week = Assignment(api, sentences=["1", "2"])
    worse, better = (week.attempt("ana/β 100%", speaker, 1)["score"] for speaker in (2, 1))
    assert worse < better and week.grades() == {"ana/β 100%": near(better, 0)}
    week.call("PATCH", missing="hold")
    (entry,) = week.gradebook().values()
    assert (entry["grade"], entry["held"]) == (None, "No score for sentence “2”.")
    assert (entry["sentences"][0]["first_mark"], entry["sentences"][0]["attempts"]) == (worse, 2)
    second = week.attempt("ana/β 100%", 1, 2, sent_no="")
    assert second["sent_no"] == "2" and week.grades() == {"ana/β 100%": near(better, second["score"])}
    assert schemas.GradebookPageSchema().validate(week.read("gradebook")) == {}
    assert week.call("PUT", "gradebook", "ana/β 100%", grade=12).json()["grade"] == 12


def test_an_override_shows_beside_ours_and_in_every_download_at_once(api):
    week = Assignment(api, sentences=["1", "2"])
    sheet = csv_sheet([(n, f"S01_Sent0{n}.wav", "ana") for n in (1, 2)], "Sent_NO,Audio_File,Learner")
    job = api.run("/v1/batches", sheet=sheet, recordings=RECORDINGS[:2], assignment=week.id)
    first, second = (row["score"] for row in api.rows(job))
    links = [job["links"]["grades"], week.read()["links"]["grades"]]

    def downloaded():
        report = CalamineWorkbook.from_filelike(io.BytesIO(requests.get(job["links"]["report"]).content))
        return [
            *(float(table(link)[0]["Mean score"]) for link in links),
            report.get_sheet_by_name("Grades").to_python()[1][1],
        ]

    assert downloaded() == [near(first, second)] * 3
    entry = week.call("PUT", "gradebook", "ana", "2", grade=10, comment="=Too fast").json()
    assert (entry["grade"], entry["our_grade"]) == (near(first, 10), near(first, second))
    assert downloaded() == [near(first, 10)] * 3
    entry = week.call("PUT", "gradebook", "ana", grade=0).json()
    assert week.call("PUT", "gradebook", "ana", comment="Late").json() == entry | {"comment": "Late"}
    assert downloaded() == [0] * 3
    assert [week.call("DELETE", "gradebook", "ana", *label).status_code for label in ([], ["2"])] == [
        204,
        204,
    ]
    assert downloaded() == [near(first, second)] * 3
    assert [week.call("PUT", "gradebook", *path, grade=1).status_code for path in (["bo"], ["ana", "9"])] == [
        404
    ] * 2
    assert week.call("PUT", "gradebook", "ana", grade=101).status_code == 422


def test_a_recording_under_two_learners_counts_for_neither_until_accepted(api):
    week = Assignment(api, sentences=["1"])
    original = week.attempt("ana", 1, 1)
    assert (original["flags"], week.grades()) == ([], {"ana": original["score"]})
    assert week.attempt("ana", 1, 1)["flags"] == []
    copy = week.attempt("bo", 1, 1)
    assert [flag["code"] for flag in copy["flags"]] == ["duplicate"] and "ana" not in copy["flags"][0][
        "message"
    ]
    assert week.grades() == {"ana": 0, "bo": 0}
    assert len(api.get(f"{week.path}/attempts?to_check=true").json()["results"]) == 3
    assert week.call("PUT", "gradebook", "ana", "1").json()["grade"] == original["score"]
    assert week.call("DELETE", "gradebook", "ana", "1").ok and week.grades()["ana"] == 0
    week.call("PUT", "gradebook", "bo", "1", accept=True, attempt=copy["id"])
    assert week.grades() == {"ana": 0, "bo": copy["score"]}


def test_a_plain_batch_holds_a_grade_and_takes_the_teachers_word(api):
    rows = [
        (1, "S01_Sent01.wav", "Ann"),
        (2, "gone.wav", "Ann"),
        (1, "S02_Sent01.wav", "Bo"),
        (1, "S02_Sent01.wav", "Cy"),
    ]
    fields = {
        "sheet": csv_sheet(rows, "Sent_NO,Audio_File,Student"),
        "references": REFERENCES,
        "recordings": RECORDINGS,
    }
    job, lenient = api.run("/v1/batches", **fields), api.run("/v1/batches", **fields, missing="ignore")
    scores, path = [row["score"] for row in api.rows(job)], f"/v1/jobs/{job['id']}/gradebook"
    assert [line["Mean score"] for line in table(job["links"]["grades"])] == ["", "", ""]
    assert table(lenient["links"]["grades"])[0]["Mean score"] == str(scores[0])
    api.call("PUT", f"{path}/Ann/2", json={"grade": 50})
    api.call("PUT", f"{path}/Bo/1", json={"accept": True})
    assert [each["grade"] for each in api.get(path).json()["results"]] == [
        near(scores[0], 50),
        scores[2],
        None,
    ]
    assert [bool(line["Mean score"]) for line in table(job["links"]["grades"])] == [True, True, False]


def test_an_attempt_moves_to_another_learner_or_sentence_or_is_removed(api):
    week = Assignment(api, sentences=["1", "2"], missing="ignore")
    right = week.attempt("ana", 1, 1)
    mislabelled = week.attempt("ana", 1, 2, sent_no="1")
    assert week.call("PATCH", "attempts", right["id"], learner="bo").json()["learner"] == "bo"
    assert week.grades() == {"ana": None, "bo": right["score"]}
    moved = week.call("PATCH", "attempts", mislabelled["id"], sent_no="2").json()
    assert schemas.AttemptSchema().validate(moved) == {} and requests.get(moved["links"]["student_audio"]).ok
    assert (moved["sent_no"], week.grades()["ana"]) == ("2", moved["score"])
    assert [each["id"] for each in week.read("attempts")["results"]] == [moved["id"], right["id"]]
    assert week.call("DELETE", "attempts", right["id"]).status_code == 204 and week.grades()["bo"] is None


def test_a_download_is_recognised_into_the_assignment(api):
    week = Assignment(api, sentences=["1", "2"])
    files = {f"Ana_1_assignsubmission_file/{n}.wav": recording(1, n) for n in (1, 2)}
    files |= {
        "Bo_2_assignsubmission_file/a.wav": recording(3, 2),
        "Cy_3_assignsubmission_file/notes.pdf": b"%PDF",
    }
    scores = [
        row["score"] for row in api.rows(api.run("/v1/batches", archive=zipped(files), assignment=week.id))
    ]
    assert week.grades() == {"Ana": near(*scores[:2]), "Bo": near(scores[2], 0), "Cy": 0}


def test_editing_or_deleting_the_set_changes_no_earlier_result(api):
    week = Assignment(api, sentences=["1"])
    before, path = week.attempt("ana", 1, 1), f"/v1/reference-sets/{week.set_id}"
    model = requests.get(week.read()["references"][0]["audio"][0]).content
    assert (
        api.post(f"{path}/references", references=("1.wav", b"text")).json()["code"] == "unusable_references"
    )
    added = [("1.wav", recording(2, 1).read_bytes()), ("5.wav", recording(2, 2).read_bytes())]
    edited = api.post(f"{path}/references", references=added).json()
    assert (edited["takes"], {each["label"] for each in edited["references"]}) == (5, set("12345"))
    assert week.read()["references"][0]["sentence"] == before["sentence"]
    assert (
        api.call("PATCH", path, json={"name": "New", "sentences": {"1": "Other words"}}).json()["name"]
        == "New"
    )
    assert [api.call("DELETE", f"{path}/references/{label}").status_code for label in "125"] == [
        409,
        204,
        204,
    ]
    assert api.call("DELETE", path).status_code == 204

    kept = week.read("attempts", before["id"])
    assert (kept["score"], kept["sentence"], week.grades()) == (
        before["score"],
        before["sentence"],
        {"ana": before["score"]},
    )
    assert requests.get(kept["links"]["reference_audio"]).content == model
    after = week.attempt("bo", 3, 1, sent_no="")
    assert (
        requests.get(after["links"]["reference_audio"]).content != model
        and after["sentence"] == "Other words"
    )
    assert requests.get(week.read()["references"][0]["audio"][0]).ok


def test_a_course_shows_first_against_best_from_week_to_week(api):
    first = Assignment(api, sentences=["1"], course="EN/1")
    second = Assignment(api, reference_set=first.set_id, sentences=["2"], course="EN/1")
    scores = [
        first.attempt("ana", 2, 1)["score"],
        first.attempt("ana", 1, 1)["score"],
        second.attempt("ana", 1, 2)["score"],
    ]
    second.as_learner("bo", name="Bo Kim")
    course = api.get("/v1/courses/EN%2F1").json()
    assert schemas.CoursePageSchema().validate(course) == {}
    ana, bo = course["results"]
    assert [(each["first_mean"], each["mean"]) for each in ana["assignments"]] == [
        tuple(scores[:2]),
        (scores[2],) * 2,
    ]
    assert (bo["name"], [each["attempts"] for each in bo["assignments"]]) == ("Bo Kim", [0])
    assert [each["summary"]["sentences"][0]["mean"] for each in course["assignments"]] == scores[1:]


def test_the_limits_hold_under_concurrent_posts(api):
    week = Assignment(api, max_attempts=2)
    silent = api.post(
        "/v1/comparisons", student=("x.wav", b""), assignment=week.id, learner="ana", sent_no="1", wait=60
    )
    assert silent.json()["status"] == "failed"
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: week.post("ana", 1, 1), range(8)))
    assert sorted(answer.json().get("code", "") for answer in answers) == [""] * 2 + ["too_many_attempts"] * 6
    assert week.post("ana", 1, 2).ok and week.post("ana", 1, 2, sent_no="").json()["field"] == "sent_no"
    week.call("PATCH", due_at="2020-01-01T00:00:00Z")
    assert week.post("bo", 2, 1).json()["code"] == "past_due"


def test_scores_outlast_their_audio(tmp_path):
    with intona("serve", tmp_path, retention_days=1 / 86_400, concurrency=1) as service:
        service.api.wait_until_ready()
        week = Assignment(service.api, sentences=["1"])
        row = week.attempt("ana", 1, 1)
        week.call("PUT", "gradebook", "ana", comment="Good")
        wait_for(lambda: not (service.data / "blobs" / row["job"]).exists())
        kept = week.read("attempts", row["id"])
        assert (kept["feedback"], kept["links"], kept["audio_expires_at"]) == (row["feedback"], {}, None)
        assert (week.grades(), week.gradebook()["ana"]["comment"]) == ({"ana": row["score"]}, "Good")
        assert week.call("PATCH", "attempts", row["id"], sent_no="2").json()["code"] == "no_audio"
