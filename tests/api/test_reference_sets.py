import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from intona_service.schemas import JobSchema, ReferenceSetSchema
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, large_class, zipped
from tests.processes import EXAMPLES, example_class, wait_for

ROUTE = "/v1/reference-sets"
GOOD, FLAT = RECORDINGS[:4], RECORDINGS[4:8]


def make_set(api, references=REFERENCES):
    return api.submit(ROUTE, references=references, sheet=EXAMPLES / "DTW_audio_list.xlsx")["id"]


def grades(job):
    return list(csv.reader(io.StringIO(requests.get(job["links"]["grades"]).content.decode("utf-8-sig"))))


def test_a_set_is_made_listed_read_and_deleted(api):
    answer = api.post(
        ROUTE, references=REFERENCES, sheet=csv_sheet([(2, "Two")], "Sent_NO,Sentence"), name="Week 1"
    )
    made = answer.json()
    assert (answer.status_code, ReferenceSetSchema().validate(made)) == (201, {})
    assert [(each["label"], each["sentence"]) for each in made["references"]][:2] == [
        ("1", None),
        ("2", "Two"),
    ]
    assert api.get(answer.headers["Location"]).json() == made
    assert [each["name"] for each in api.get(ROUTE).json()["results"]] == ["Week 1"]
    assert (api.get("/v1/jobs").json()["results"], api.get(f"/v1/jobs/{made['id']}").status_code) == ([], 404)
    assert api.call("DELETE", answer.headers["Location"]).status_code == 204
    assert api.get(answer.headers["Location"]).status_code == 404


def test_a_repeat_with_its_idempotency_key_makes_no_second_set(api):
    def post(references=REFERENCES):
        return api.post(ROUTE, references=references, headers={"Idempotency-Key": "k"}).json()

    with ThreadPoolExecutor(3) as pool:
        ids = {made["id"] for made in pool.map(post, [REFERENCES] * 3)} | {post()["id"]}
    assert [each["id"] for each in api.get(ROUTE).json()["results"]] == list(ids)
    assert post(REFERENCES[:1])["code"] == "idempotency_key_reused"


@pytest.mark.parametrize("route", [ROUTE, "/v1/batches"])
def test_a_submission_is_withdrawn_before_or_after_it_arrives(api, route):
    fields = {"references": REFERENCES} if route == ROUTE else example_class()
    assert api.post(route, **fields, headers={"Idempotency-Key": "after"}).ok
    assert {api.call("DELETE", f"/v1/submissions/{key}").status_code for key in ("before", "after")} == {204}
    assert api.post(route, **fields, headers={"Idempotency-Key": "before"}).json()["code"] == "withdrawn"
    assert api.get(ROUTE).json()["results"] == api.get("/v1/jobs").json()["results"] == []


def test_each_unusable_reference_is_named_and_nothing_is_kept(api):
    answer = api.post(ROUTE, references=[*REFERENCES, ("5.wav", b""), ("6.wav", b"text")])
    assert (answer.status_code, [each["file"] for each in answer.json()["errors"]]) == (
        422,
        ["5.wav", "6.wav"],
    )
    assert api.get(ROUTE).json()["results"] == []


def test_the_closest_take_is_used_and_named(api):
    takes = {"set/1/lively.wav": REFERENCES[0], "set/1/flat.wav": FLAT[0], "set/2/only.wav": REFERENCES[1]}
    set_id = api.submit(ROUTE, archive=zipped(takes))["id"]
    for profile in ("speech", "classic"):
        for student, closest in ((GOOD[0], "set/1/lively.wav"), (FLAT[0], "set/1/flat.wav")):
            job = api.run(
                "/v1/comparisons", student=student, reference_set=set_id, sent_no="01", profile=profile
            )
            assert job["result"]["reference_file"] == closest
    assert (
        api.post("/v1/comparisons", student=GOOD[0], reference_set=set_id, sent_no="3").json()["field"]
        == "sent_no"
    )


def test_a_recognition_ranks_the_labels_and_knows_when_none_fits(api):
    set_id = make_set(api, REFERENCES[:3])
    job = api.run("/v1/recognitions", recording=GOOD[1], reference_set=set_id)
    assert JobSchema().validate(job) == {}
    row = job["result"]
    distances = [each["distance"] for each in row["candidates"]]
    assert (row["label"], row["matched"], row["candidates"][0]["label"], distances) == (
        "2",
        True,
        "2",
        sorted(distances),
    )
    job = api.run("/v1/recognitions", recording=GOOD[3], reference_set=set_id)
    assert (job["status"], job["result"]["matched"]) == ("succeeded", False)


def test_a_moodle_download_is_recognised_compared_and_graded(api):
    files = {
        "Ann Lee_101_assignsubmission_file/a.wav": GOOD[0],
        "Ann Lee_101_assignsubmission_file/b.wav": GOOD[1],
        "Bo Kim_102_assignsubmission_file_/a.wav": GOOD[3],
    }
    job = api.run("/v1/batches", archive=zipped(files), reference_set=make_set(api, REFERENCES[:3]))
    rows = api.rows(job)
    assert [(row["student"], row["lms_id"], row["sent_no"]) for row in rows] == [
        ("Ann Lee", "101", "1"),
        ("Ann Lee", "101", "2"),
        ("Bo Kim", "102", None),
    ]
    assert rows[0]["sentence"] and rows[2]["error"]["code"] == "unrecognized"
    assert [line[:2] for line in grades(job)] == [["Student", "ID"], ["Ann Lee", "101"], ["Bo Kim", "102"]]
    assert requests.get(rows[2]["links"]["student_audio"]).ok

    worksheet = (
        "Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed,Last modified (submission),"
        "Last modified (grade)\nParticipant 101,Ann Lee,Submitted,,10.00,Yes,-,-\n"
        "Participant 102,Bo Kim,Submitted,,10.00,Yes,-,-\n"
    )
    path = f"/v1/jobs/{job['id']}/worksheet"
    assert api.call("PUT", path, files={"worksheet": ("a.csv", b"a,b\n1,2")}).status_code == 422
    outcome = api.call("PUT", path, files={"worksheet": ("a.csv", worksheet)}).json()
    assert (outcome["filled"], [each["name"] for each in outcome["skipped"]]) == (1, ["Bo Kim"])
    header, ann, bo = grades(job)
    assert ann[0] == "Participant 101"
    assert abs(float(ann[header.index("Grade")]) - (rows[0]["score"] + rows[1]["score"]) / 20) < 0.01
    assert bo[header.index("Grade")] == ""


def test_a_canvas_download_gives_grades_in_its_import_form(api):
    files = {"leeann_11_901_a.wav": GOOD[0], "kimbo_LATE_12_902_a.wav": FLAT[2]}
    job = api.run(
        "/v1/batches", archive=zipped(files), reference_set=make_set(api), name="Week 1", missing="zero"
    )
    lines = grades(job)
    assert lines[0][:4] == ["Student", "ID", "Section", "Week 1"]
    assert {line[1] for line in lines[-2:]} == {"11", "12"}


def test_deleting_a_set_breaks_no_accepted_job_and_its_audio_goes_with_the_last(api, service):
    set_id = make_set(api)
    job = api.submit("/v1/batches", **large_class(200) | {"references": []}, reference_set=set_id)
    assert api.call("DELETE", f"{ROUTE}/{set_id}").status_code == 204
    refused = api.post("/v1/recognitions", recording=GOOD[0], reference_set=set_id)
    assert (refused.status_code, refused.json()["code"]) == (422, "unknown_reference_set")
    assert api.ended(job)["counts"]["succeeded"] == 200
    assert requests.get(api.rows(job)[0]["links"]["reference_audio"]).ok
    api.call("DELETE", job["links"]["self"])
    wait_for(lambda: not (service.data / "blobs" / set_id).exists())
