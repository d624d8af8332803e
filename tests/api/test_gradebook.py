import pytest
import requests

from tests.classes import csv_sheet
from tests.processes import example_class
from tests.reports.rows import lines, records

SHEET = csv_sheet(
    [
        (1, "Ann", "S03_Sent01.wav"),
        (1, "ANN", "S01_Sent01.wav"),
        (2, "Ann", "S01_Sent02.wav"),
        (1, "Bo", "S02_Sent01.wav"),
        (2, "Bo", "lost.wav"),
        (2, "Abe", "lost.wav"),
    ],
    header="Sent_NO,Student,Audio_File",
)


def test_the_gradebook_is_paged_and_agrees_with_the_rows_and_the_grades(api):
    job = api.run("/v1/batches", **example_class() | {"sheet": SHEET})
    scores = [row["score"] for row in api.rows(job)]
    first = api.get(f"/v1/jobs/{job['id']}/gradebook?limit=2").json()
    second = api.get(first["next"]).json()
    (abe, ann), [bo] = first["results"], second["results"]
    assert second["next"] is None

    assert scores[1] > scores[0]
    cells = [
        [each[name] for name in ("sent_no", "mark", "position", "attempts")] for each in ann["sentences"]
    ]
    assert cells == [["1", scores[1], 1, 2], ["2", scores[2], 2, 1]]
    assert [(each["learner"], each["grade"], each["scored"]) for each in (abe, ann, bo)] == [
        ("Abe", None, 0),
        ("Ann", round((scores[1] + scores[2]) / 2, 2), 2),
        ("Bo", None, 1),
    ]
    grades = records(lines(requests.get(job["links"]["grades"]).content))
    assert [line["Mean score"] for line in grades] == ["", str(ann["grade"]), ""]
    assert first["sentences"] == second["sentences"]
    assert [each["mean"] for each in first["sentences"]] == pytest.approx(
        [(scores[1] + scores[3]) / 2, scores[2]]
    )


def test_under_classic_it_has_distances_and_no_grades(api):
    job = api.run("/v1/batches", **example_class() | {"sheet": SHEET}, profile="classic")
    distances = [row["dtw"]["normalized"] for row in api.rows(job)[:2]]
    _, ann, _ = api.get(f"/v1/jobs/{job['id']}/gradebook").json()["results"]
    assert (ann["grade"], ann["sentences"][0]["mark"]) == (None, min(distances))


def test_only_the_owner_reads_it_and_bad_paging_is_refused(api, new_owner):
    path = f"/v1/jobs/{api.run('/v1/batches', **example_class())['id']}/gradebook"
    assert new_owner().get(path).status_code == 404
    assert api.get(f"{path}?limit=0").json()["field"] == "limit"
    beyond = api.get(f"{path}?cursor=99").json()
    assert (beyond["results"], beyond["next"]) == ([], None)
