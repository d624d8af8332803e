"""Recording and playing in the browsers that are not Chromium."""

import pytest

from tests.assignments import Assignment
from tests.page.ear import Ear, span_from_both
from tests.page.engines import Firefox, SoundCard, WebKit
from tests.page.learner import VIOLIN, attempts_of, link_of
from tests.page.tab import RISING

SECONDS_RECORDED = "parseInt(document.querySelector('.recording')?.textContent.match(/\\d+/))"


@pytest.mark.parametrize("engine", [Firefox, WebKit])
def test_a_learner_records_and_hears_a_span_and_the_corrected_voice(engine, api, tmp_path):
    assignment = Assignment(api)
    with SoundCard(tmp_path) as card, engine(tmp_path, card.environment) as browser:
        browser.connect()
        browser.open(link_of(assignment, "ana"))
        browser.press(VIOLIN)
        browser.press("Record")
        browser.until(f"{SECONDS_RECORDED} >= 1")
        assignment.call("DELETE", "tokens", "ana")
        card.say(RISING)
        browser.press("Stop and send")
        browser.press("Send again")
        browser.until("document.querySelector('.fault')")

        # So what is sent has been through the browser's storage.
        browser.open("about:blank")
        browser.open(link_of(assignment, "ana"))
        browser.press(VIOLIN)
        browser.until("document.querySelector('.chart svg, .fault')")

        (row,) = attempts_of(assignment)
        from_file = assignment.attempt("ben", 3, 1)
        assert row["error"] is None
        assert row["score"] == pytest.approx(from_file["score"], abs=10)
        assert row["feedback"][0]["message"] == from_file["feedback"][0]["message"]

        ear = Ear(browser.evaluate, row)
        browser.press("Hear both")
        span = next(item for item in reversed(row["feedback"]) if item["start"] is not None)
        model, attempt = ear.hears(2)
        assert [model, attempt] == span_from_both(span)
        browser.press("Play corrected")
        assert ear.hears(1) == [attempt._replace(who="corrected")]
