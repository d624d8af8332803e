"""“Try a pair” loses no work, and sends what it shows."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.learner import speak
from tests.page.tab import MODEL, RISING, SPOKEN

IS_SILENT = "[...document.querySelectorAll('audio')].every((audio) => audio.paused)"


@pytest.fixture
def tab(new_tab, api):
    tab = new_tab(api, permissions=["microphone"])
    tab.page.clock.install()
    tab.open("/try")
    tab.choose("Choose a file for the model", MODEL)
    return tab


def jobs_of(tab):
    return tab.api.get("/v1/jobs").json()["results"]


def test_a_double_click_on_try_again_and_the_example_leave_the_model_alone(tab):
    tab.choose("Choose a file for the model", SPOKEN)
    tab.choose("Choose a file for the attempt", RISING)
    tab.press("Compare")
    box = tab.button("Try again").bounding_box()
    tab.page.mouse.click(box["x"] + box["width"] - 10, box["y"] + 10)
    tab.button("Try the example").hover()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    expect(tab.button("Try the example")).not_to_have_attribute("aria-busy", "true", timeout=1)
    assert len(jobs_of(tab)) == 1
    tab.press("Try the example")
    tab.sees("synthetic")
    tab.link("Try a pair").click()
    expect(tab.page.locator(".file-name")).to_have_text([SPOKEN.name])


def test_a_bad_model_does_not_cost_the_recording(tab, tmp_path):
    bad = tmp_path / "notes.wav"
    bad.write_bytes(b"not audio")
    tab.choose("Choose a file for the model", bad)
    speak(tab.page, stop="Stop and compare")
    tab.is_alerted("notes.wav")
    tab.press("Try again")
    tab.sees("Recording.webm")
    tab.choose("Choose a file for the model", MODEL)
    tab.press("Compare")
    assert tab.shown_job()["result"]["score"] > 80


def test_an_expired_key_does_not_cost_the_recording(tab):
    tab.expects_refusals = True
    tab.page.route("**/v1/comparisons", lambda route: route.fulfill(status=401, json={}), times=1)
    speak(tab.page, stop="Stop and compare")
    tab.page.get_by_label("API key").fill(tab.api.key)
    tab.press("Sign in")
    tab.press("Compare")
    assert tab.shown_job()["result"]["score"] > 80


def test_a_file_chosen_while_recording_is_what_is_sent(tab):
    tab.press("Record")
    expect(tab.button("Stop and compare")).to_be_visible()
    tab.choose("Choose a file for the attempt", RISING)
    expect(tab.button("Record")).to_be_visible()
    tab.press("Compare")
    assert tab.shown_job()["result"]["audio_file"] == RISING.name


def test_a_double_tap_does_not_end_the_recording(tab):
    tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 60)
    tab.press("Record")
    tab.press("Stop and compare")  # a click of its own, as a phone's second tap is
    tab.page.clock.run_for(2000)
    tab.sees("Recording 1 s")
    expect(tab.button("Stop and compare")).to_be_visible()
    assert jobs_of(tab) == []


def test_the_recorder_stops_at_the_limit_and_another_model_asks_before_it_goes(tab):
    job = tab.api.run("/v1/comparisons", reference=MODEL, student=RISING)
    tab.press("Record")
    tab.sees(re.compile(r"Recording [1-9]"))
    tab.page.clock.fast_forward("05:00")
    tab.is_alerted("stopped at the limit")
    tab.open(f"/jobs/{job['id']}")
    tab.press("Try again")
    tab.confirm("Keep it")
    tab.link("Try a pair").click()
    tab.sees("Recording.webm")


def test_the_model_cannot_be_played_while_recording(tab):
    model = tab.page.locator("audio")
    model.evaluate("(audio) => { audio.loop = true; return audio.play(); }")
    tab.press("Record")
    expect(tab.button("Stop and compare")).to_be_visible()
    assert tab.page.evaluate(IS_SILENT)
    model.evaluate("(audio) => audio.play().catch(() => {})")
    assert tab.page.evaluate(IS_SILENT)
