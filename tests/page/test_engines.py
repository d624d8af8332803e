"""Recording and playing in the browsers that are not Chromium."""

import pytest

from tests.assignments import Assignment
from tests.page.ear import Ear, span_from_both
from tests.page.engines import Firefox, SoundCard, WebKit
from tests.page.learner import VIOLIN, attempts_of, link_of
from tests.page.tab import RISING

SECONDS_RECORDED = "parseInt(document.querySelector('.recording')?.textContent.match(/\\d+/))"


@pytest.fixture
def card(tmp_path):
    with SoundCard(tmp_path) as card:
        yield card


@pytest.fixture(params=[Firefox, WebKit])
def engine(request, card, tmp_path):
    with request.param(tmp_path, card.environment) as engine:
        engine.connect()
        yield engine


def test_a_recording_arrives_through_the_browsers_storage(engine, card, api):
    assignment = Assignment(api)
    engine.open(link_of(assignment, "ana"))
    engine.press(VIOLIN)
    engine.press("Record")
    engine.until(f"{SECONDS_RECORDED} >= 1")
    assignment.call("DELETE", "tokens", "ana")
    card.say(RISING)
    # Debian 12's WebKitGTK drops or garbles the last second of any recording, so let that be silence.
    engine.until(f"{SECONDS_RECORDED} >= {engine.evaluate(SECONDS_RECORDED) + 2}")
    engine.press("Stop and send")
    engine.press("Send again")
    engine.until("document.querySelector('.fault')")

    engine.open("about:blank")
    engine.open(link_of(assignment, "ana"))
    engine.press(VIOLIN)
    engine.until("document.querySelector('.chart svg, .fault')")
    (row,) = attempts_of(assignment)
    if isinstance(engine, WebKit) and row["error"] and row["error"]["code"] == "truncated_audio":
        pytest.xfail("The recording arrived, but WebKitGTK garbled its last fragment")
    from_file = assignment.attempt("ben", 3, 1)
    assert row["error"] is None
    assert row["score"] == pytest.approx(from_file["score"], abs=10)
    assert row["feedback"][0]["message"] == from_file["feedback"][0]["message"]


def test_a_span_plays_from_all_three_voices(engine, api):
    assignment = Assignment(api)
    row = assignment.attempt("ana", 3, 1)
    engine.open(link_of(assignment, "ana"))
    engine.press(VIOLIN)
    ear = Ear(engine.evaluate, row)
    engine.press("Hear both")
    model, attempt = span_from_both([item for item in row["feedback"] if item["start"] is not None][-1])
    assert ear.hears(2) == [model, attempt]
    engine.press("Play corrected")
    assert ear.hears(1) == [attempt._replace(who="corrected")]
