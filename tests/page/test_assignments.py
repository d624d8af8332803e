"""The teacher's side of an assignment."""

import csv
import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.assignments import Assignment, recording
from tests.page.tab import score_shown
from tests.processes import EXAMPLES, Api, example_class


def lines(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_teacher_goes_from_models_to_grades(tab):
    page = tab.page
    tab.open("/assignments")
    tab.link("New assignment").click()
    tab.link("Make a reference set").click()
    tab.drop("Drop the model recordings", EXAMPLES / "NS_wav", example_class()["sheet"])
    tab.press("Make the set")
    tab.link("Make an assignment").click()
    page.get_by_label("Title").fill("Week 1")
    page.get_by_label("Course").fill("EN/101")
    page.get_by_label("Due").fill("2099-01-02T09:30")
    for label in "34":
        page.get_by_role("checkbox", name=re.compile(f"^{label}")).uncheck()
    tab.sees("Where did you leave")
    tab.press("Make the assignment")
    tab.sees("audio is removed after 30 days")
    (made,) = tab.api.get("/v1/assignments").json()["results"]
    assert (made["sentences"], made["course"], made["missing"]) == (["1", "2"], "EN/101", "zero")

    tab.press("Paste a class list")
    page.get_by_label("Class list").fill("Min Kim\nMin Kim")
    tab.press("Make the links")
    tab.is_alerted("“Min Kim” is on more than one line")
    page.get_by_label("Class list").fill("j/1\tJosé Silva\n\n=Bo, the second\n")
    tab.press("Make the links")
    tab.sees("Save them now")
    saved = lines(tab.download("Save the links"))
    assert [(line["Learner"], line["Name"]) for line in saved] == [
        ("'=Bo, the second", ""),
        ("j/1", "José Silva"),
    ]
    bo, jose = (Api(tab.api.url, parse_qs(urlsplit(line["Link"]).fragment)["token"][0]) for line in saved)

    def attempt(learner, speaker, sentence):
        fields = {"assignment": made["id"], "sent_no": str(sentence), "student": recording(speaker, sentence)}
        return learner.run("/v1/comparisons", **fields)["result"]["score"]

    worse, better, second = attempt(jose, 2, 1), attempt(jose, 1, 1), attempt(bo, 1, 2)
    tab.press("Revoke the link of =Bo, the second")
    tab.confirm("Revoke")
    tab.sees("No link")
    assert bo.get(f"/v1/assignments/{made['id']}").status_code == 401

    tab.press("Gradebook")
    expect(tab.tile("Grade of José Silva")).to_have_text(score_shown(better / 2))
    tab.sees("best of 2")
    page.get_by_label("Find a learner").fill("jose")
    expect(tab.students()).to_have_text(["José Silva"])
    tab.tile("José Silva, sentence 1").click()
    tab.sees("as the best of 2 attempts")
    expect(tab.tile("Attempt 1")).to_have_text(score_shown(worse))
    tab.press("Play attempt")
    tab.until("document.querySelector('audio').currentTime > 0")
    tab.press("Change the score or comment")
    page.get_by_label("Your score").fill("80")
    page.get_by_label("Comment").fill("Much better.")
    tab.sees("Intona gives")
    tab.confirm("Save")
    tab.sees(f"You gave this sentence 80. Intona: {score_shown(better)}.")
    tab.link("Week 1").click()
    expect(tab.tile("José Silva, sentence 1")).to_be_focused()
    expect(tab.students()).to_have_text(["José Silva"])
    expect(tab.tile("Grade of José Silva")).to_have_text(f"40Intona: {score_shown(better / 2)}")

    page.get_by_label("Find a learner").fill("")
    tab.tile("Grade of =Bo, the second").click()
    page.get_by_label("Your grade").fill("12.5")
    page.keyboard.press("Enter")
    expect(tab.tile("Grade of =Bo, the second")).to_contain_text("13Intona")
    assert [float(line["Mean score"]) for line in lines(tab.download("Grades"))] == [12.5, 40]
    tab.tile("Grade of =Bo, the second").click()
    tab.confirm("Undo mine")
    expect(tab.tile("Grade of =Bo, the second")).to_have_text(score_shown(second / 2))

    tab.link("Edit").click()
    expect(page.get_by_label("Due")).to_have_value("2099-01-02T09:30")
    page.get_by_label("Rule for the grade").select_option("hold")
    tab.press("Save")
    tab.sees("No score for sentence “2”.")
    expect(tab.tile("Grade of José Silva")).to_contain_text("Held")

    tab.press("Delete Week 1")
    tab.confirm("Delete")
    tab.sees("No assignments yet")


def test_flagged_attempts_are_accepted_moved_and_removed_in_the_order_of_their_list(tab):
    week = Assignment(tab.api, sentences=["1", "2"])
    original = week.attempt("ana", 1, 1)
    week.attempt("bo", 2, 1)
    week.attempt("bo", 1, 1)
    week.attempt("cy", 1, 2, sent_no="1")
    tab.open(f"/assignments/{week.id}")
    expect(tab.tile("ana, sentence 1")).to_have_text("Flagged")
    tab.sees("1 flagged")
    tab.press("To check")
    expect(tab.students()).to_have_text(["cy", "bo", "ana"])
    tab.sees("Duplicate")
    tab.tile("cy, sentence 1").click()

    tab.shows_figures()
    tab.press("Move")
    tab.page.get_by_role("combobox", name=re.compile("^Learner")).select_option("ana")
    tab.page.get_by_role("combobox", name=re.compile("^Sentence")).select_option("2")
    tab.sees("scored again")
    tab.confirm("Move")
    tab.sees("ana · Sentence 2")
    moved = week.gradebook()["ana"]["sentences"][1]["mark"]

    tab.link("Next attempt").click()
    tab.sees("bo · Sentence 1")
    tab.link("Next attempt").click()
    tab.sees("ana · Sentence 1")
    tab.press("Accept")
    tab.sees("You accepted it")
    assert week.grades()["ana"] == round((original["score"] + moved) / 2, 2)
    tab.press("Undo the acceptance")
    tab.sees("does not count until")
    assert week.grades()["ana"] == round(moved / 2, 2)

    tab.link("Previous attempt").click()
    tab.sees("bo · Sentence 1")
    tab.shows_figures()
    tab.press("Remove this attempt")
    tab.confirm("Remove")
    expect(tab.button("To check")).to_have_attribute("aria-pressed", "true")
    assert week.gradebook()["bo"]["sentences"][0]["attempts"] == 1


def test_a_course_shows_progress_and_a_learner_can_be_erased(tab):
    first = Assignment(tab.api, course="EN/101", sentences=["1", "2"])
    second = Assignment(tab.api, course="EN/101", title="Week 2", reference_set=first.set_id, sentences=["3"])
    worse, better = (first.attempt("a/1", speaker, 1)["score"] for speaker in (2, 1))
    second.attempt("a/1", 1, 3)
    hardest = first.attempt("bo", 2, 2)
    assert hardest["score"] < better
    tab.open("/assignments")
    tab.sees("Week 2")
    tab.link("EN/101").click()
    expect(tab.tile("a/1, Week 1")).to_contain_text(f"{score_shown(worse)} → {score_shown(better)}")
    expect(tab.page.get_by_label("Hardest sentences").locator("tbody tr").first).to_contain_text("umbrella")
    words = [word for week in (first, second) for word in week.read("summary")["words"]]
    lowest = min(words, key=lambda word: word["mean"])
    expect(tab.page.get_by_label("Hardest words").locator("tbody th").first).to_have_text(lowest["text"])
    tab.sees("Hardest words")

    tab.link("a/1").click()
    tab.sees("Everything with the id")
    expect(tab.page.get_by_label("Recordings").locator("tbody tr")).to_have_count(3)
    tab.press("Erase a/1")
    tab.confirm("Erase")
    tab.is_titled("Erased")
    assert tab.api.get("/v1/learners/a%2F1").status_code == 404
    tab.page.go_back()
    expect(tab.page.get_by_label("Progress").locator("tbody th")).to_have_text(["bo"])


def test_a_batch_keeps_its_rows_and_their_neighbours_after_an_erasure(tab):
    job = tab.api.run("/v1/batches", **example_class())
    tab.open(f"/jobs/{job['id']}")
    tab.link("S02").click()
    tab.press("Erase S02")
    tab.confirm("Erase")
    tab.is_titled("Erased")
    tab.page.go_back()
    expect(tab.students()).to_have_text(["S01", "S03"])
    rows = tab.api.rows(job)
    expect(tab.page.locator("a.mark")).to_have_text([score_shown(row["score"]) for row in rows])
    tab.page.goto("about:blank")
    tab.open(f"/jobs/{job['id']}/rows/3")
    tab.link("Next row").click()
    tab.sees("S03 · Sentence 1")
