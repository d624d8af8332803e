"""In Chromium, with Intona in a frame of another site and third-party cookies blocked."""

import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.assignments import recording
from tests.classes import REFERENCES
from tests.lti.course import override, settled
from tests.lti.lms import TEACHER
from tests.page.conftest import FLAGS, PATIENCE_MS
from tests.processes import wait_for
from tests.servers import program_path

SPEAKING_SECONDS = 3


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [*FLAGS, "--test-third-party-cookie-phaseout", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=program_path("chromium"), args=flags)


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        context.on("weberror", lambda each: errors.append(each.error))
        yield context.new_page()
    assert errors == []


@pytest.fixture
def lms(new_lms):
    """Two ports of one host would be one site."""
    made = new_lms()
    made.tool_url = made.tool_url.replace("127.0.0.1", "localhost")
    return made


def framed(page, lms, claims, **options):
    page.goto(lms.course_page(claims, **options))
    return page.frame_locator("iframe")


def test_a_teacher_records_in_a_new_window_where_the_dialog_has_no_microphone(page, lms):
    dialog = framed(page, lms, lms.claims(TEACHER), allow="")
    dialog.get_by_label("Title").fill("<b>Week</b> 문장")
    with page.context.expect_page() as opened:
        dialog.get_by_role("button", name="Record in a new window").click()
    window = opened.value
    window.get_by_label("The sentence’s text").fill('Is it "yours", then?')
    window.get_by_role("button", name="Add to the course").click()
    expect(window.get_by_role("alert")).to_contain_text("Sentence 1 has no finished recording")
    window.get_by_role("button", name="Record").click()
    window.get_by_role("button", name="Stop").wait_for()
    time.sleep(SPEAKING_SECONDS)
    window.get_by_role("button", name="Stop").click()
    window.get_by_role("button", name="Stop").wait_for(state="hidden")  # it records a moment longer
    window.get_by_role("button", name="Add a sentence").click()
    window.locator("[type=file]").last.set_input_files(REFERENCES[1])
    window.get_by_role("button", name="Add to the course").click()
    expect(dialog.locator("body")).to_have_text("Added")
    (item,) = lms.items
    assert (item["title"], item["lineItem"]["scoreMaximum"]) == ("<b>Week</b> 문장", 100)
    learner = lms.enter("3", item["custom"]["assignment"])
    texts = [each["sentence"] for each in learner.get(learner.path).json()["references"]]
    assert texts == ['Is it "yours", then?', None]


def test_a_teacher_picks_sentences_of_the_course(api, page, lms, week):
    lms.enter(TEACHER, week.id)
    dialog = framed(page, lms, lms.claims(TEACHER))
    dialog.get_by_label("Title").fill("Week 2")
    dialog.get_by_label("Attempts at each sentence").fill("3")
    dialog.get_by_role("combobox").select_option(week.set_id)
    dialog.get_by_role("checkbox").first.uncheck()
    dialog.get_by_role("button", name="Add to the course").click()
    expect(dialog.locator("body")).to_have_text("Added")
    made = api.get(f"/v1/assignments/{lms.items[0]['custom']['assignment']}").json()
    assert (made["sentences"], made["max_attempts"]) == (["2", "3", "4"], 3)


def test_a_learners_grade_reaches_the_lms_and_the_teacher_sends_a_refused_one_again(page, lms, week):
    week.call("PATCH", sentences=["1"])
    frame = framed(page, lms, lms.claims("3", week.id))
    frame.get_by_role("link", name=week.read()["references"][0]["sentence"]).click()
    with page.expect_file_chooser() as chooser:
        frame.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(recording(1, 1))
    shown = float(frame.locator(".score strong").inner_text())
    assert wait_for(lambda: lms.grade("3")) == pytest.approx(shown, abs=0.5)
    lms.failures = ["400 The course is closed"]
    override(teacher := lms.enter(TEACHER, week.id), "3", grade=12)
    settled(teacher, "3", "refused")
    frame = framed(page, lms, lms.claims(TEACHER, week.id))
    expect(frame.locator("main")).to_contain_text("The course is closed")
    frame.get_by_text("Send again", exact=True).click()
    expect(frame.locator("main")).to_contain_text("Sent: 12")
    assert lms.grade("3") == 12


def test_a_frame_that_keeps_no_cookie_offers_a_new_window(page, lms, week):
    # Chromium cannot be told to drop partitioned cookies, so this is where such a browser would arrive.
    frame = framed(page, lms, lms.claims("3", week.id), login_query="probe=1")
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a new window").click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text("Week 1")
    assert [each["name"] for each in week.gradebook().values()] == ["User 3"]
