"""Words, languages and the corrected voice over HTTP."""

import requests

from intona_service.assignment_schemas import SummarySchema
from intona_service.schemas import RowSchema
from tests.assignments import Assignment
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, zipped
from tests.library.test_words import GRID, MODEL, RISING, TEXT


def compared(api, **fields):
    return api.run("/v1/comparisons", **{"student": RISING} | fields)["result"]


def texts(row):
    return row["words"] and [word["text"] for word in row["words"]]


def test_only_a_scored_row_links_to_a_corrected_voice(api):
    row = compared(api, reference=MODEL, sentence=TEXT)
    assert RowSchema().validate(row) == {} and row["feedback"][0]["words"] == [5]
    corrected, own = (requests.get(row["links"][link]) for link in ("corrected_audio", "student_audio"))
    assert corrected.headers["Content-Type"] == "audio/wav"
    assert len(corrected.content) == len(own.content) and corrected.content != own.content
    assert '"violin"' in requests.get(row["links"]["textgrid"]).text
    other = compared(api, reference=REFERENCES[1])
    assert other["score"] is None and "corrected_audio" not in other["links"]
    assert not {"corrected_audio", "textgrid"} & set(
        compared(api, reference=MODEL, profile="classic")["links"]
    )


def test_a_sets_language_and_edited_text_are_used_unless_the_request_gives_its_own(api):
    made = api.submit("/v1/reference-sets", references=REFERENCES, language="en-gb")
    fields = {"reference_set": made["id"]}
    assert compared(api, **fields)["words"] is None
    for text in TEXT, TEXT.replace("neighbour", "neighbor"):
        assert api.call("PATCH", f"/v1/reference-sets/{made['id']}", json={"sentences": {"1": text}}).ok
        for row in compared(api, **fields), compared(api, **fields, sent_no="1"):
            assert (texts(row), row["language"], row["language_guessed"]) == (
                text[:-1].split(),
                "en-GB",
                False,
            )
    assert compared(api, **fields, language="en-US")["language"] == "en-US"
    refused = api.post("/v1/comparisons", student=RISING, language="English", **fields)
    assert (refused.status_code, refused.json()["field"]) == (422, "language")


def test_a_models_textgrid_comes_with_a_comparison_a_batch_or_a_set(api):
    grid = "1.TextGrid", GRID
    made = api.submit("/v1/reference-sets", references=[MODEL, grid])
    batch = api.run(
        "/v1/batches", sheet=csv_sheet([(1, RISING.name)]), references=[MODEL, grid], recordings=RISING
    )
    rows = [
        compared(api, reference=MODEL, reference_textgrid=grid, sentence=TEXT),
        compared(api, reference_set=made["id"], sent_no="1"),
        *api.rows(batch),
    ]
    assert list(map(texts, rows)) == [["before", "fiddle"]] * 3


def test_an_assignment_speaks_its_language_and_sums_up_the_words_of_best_attempts(api):
    week = Assignment(api, feedback_language="es", course="EN1")
    assert "«violin»" in week.attempt("ana", 3, 1)["feedback"][0]["message"]
    best = week.attempt("ana", 1, 1, feedback_language="fi")
    assert {word["scored"] for word in week.read("summary")["words"]} == {1}
    rising = week.attempt("bo", 2, 1)
    assert (best["feedback_language"], rising["feedback_language"]) == ("en", "es")
    summary = week.read("summary")
    assert SummarySchema().validate(summary) == {}
    violin = next(word for word in summary["words"] if word["text"] == "violin")
    mean = round((best["words"][5]["score"] + rising["words"][5]["score"]) / 2, 1)
    assert (violin["sent_no"], violin["mean"], violin["scored"]) == ("1", mean, 2)
    assert violin["fault"] == next(item["kind"] for item in rising["feedback"] if 5 in item["words"])
    assert api.get("/v1/courses/EN1").json()["assignments"][0]["summary"] == summary
    assert api.call("DELETE", "/v1/learners/bo").ok
    assert {word["scored"] for word in week.read("summary")["words"]} == {1}


def test_a_set_whose_takes_differ_in_their_words_is_refused_by_name(api):
    takes = {"set/one/a.wav": MODEL, "set/one/b.wav": RECORDINGS[0], "set/one/c.wav": REFERENCES[1]}
    answer = api.post("/v1/reference-sets", archive=zipped(takes | {"set/two/a.wav": REFERENCES[2]}))
    assert (answer.status_code, answer.json()["code"]) == (422, "unusable_references")
    assert [error["file"].rpartition("/")[2] for error in answer.json()["errors"]] == ["c.wav"]
