import io
import re
import wave
from itertools import pairwise

import pytest
import requests
from playwright.sync_api import expect

from tests.page.ear import WORD_LEAD, Ear, part, span_from_both
from tests.page.learner import VIOLIN
from tests.page.tab import MODEL, RISING, SPOKEN, score_shown
from tests.processes import example_pair, wait_for


def with_long_silence_after(path):
    padded = io.BytesIO()
    with wave.open(str(path)) as source, wave.open(padded, "wb") as target:
        target.setparams(source.getparams())
        target.writeframes(source.readframes(source.getnframes()) + bytes(10 * source.getframerate()))
    return path.name, padded.getvalue()


def test_the_example_is_one_click_away_and_shows_what_the_api_says(tab):
    tab.open("")
    tab.press("Try the example")
    row = tab.shown_job()["result"]
    expect(tab.page.locator(".score strong")).to_have_text(score_shown(row["score"]))
    expect(tab.page.locator(".feedback .message")).to_have_text([item["message"] for item in row["feedback"]])
    tab.sees("synthetic")
    tab.shows_figures()
    tab.page.get_by_text("Measures and files").click()
    tab.sees(f"{row['measures']['tempo_ratio']:.2f} × the model’s")


def violin_job(api, student=RISING):
    return api.run("/v1/comparisons", reference=MODEL, student=student, sentence=VIOLIN, language="en")


def test_a_feedback_span_plays_that_part_from_the_model_and_then_the_attempt(tab):
    job = violin_job(tab.api, with_long_silence_after(RISING))
    row = job["result"]
    span = next(item for item in row["feedback"] if item["start"] is not None)
    tab.open(f"/jobs/{job['id']}")
    tab.shows_figures()
    ear = Ear(tab.page.evaluate, row)
    tab.page.evaluate("""() => {
        const cursor = document.querySelector(".cursor");
        const note = () => (heard.at(-1).cursor ??= []).push(cursor.getBoundingClientRect().x);
        new MutationObserver(note).observe(cursor, {attributeFilter: ["transform"]});
    }""")
    tab.button(re.compile("Hear both")).first.click()
    assert ear.hears(2) == span_from_both(span)
    marked = tab.page.locator(".span rect").first.bounding_box()
    for cursor in tab.page.evaluate("heard.map((part) => part.cursor)"):
        assert cursor == sorted(cursor)
        assert cursor[0] < marked["x"] + marked["width"] / 2 < cursor[-1]


def test_words_stand_along_the_time_axis_and_play_from_each_voice(tab):
    job = violin_job(tab.api)
    row = job["result"]
    tab.open(f"/jobs/{job['id']}")
    expect(tab.page.locator(".rhythm")).to_have_text(f"Rhythm {score_shown(row['rhythm'])}")
    chips = tab.page.get_by_role("group", name="Words").get_by_role("button")
    expect(chips).to_have_text([word["text"] + score_shown(word["score"]) for word in row["words"]])
    expect(chips.first).to_have_class("word good")
    expect(chips.last).to_have_class("word fault")
    expect(tab.page.locator(".word-mark")).to_have_count(len(row["words"]))
    ticks = [tab.page.locator(".chart").get_by_text(f"{at} s", exact=True).bounding_box() for at in (1, 2)]
    one, two = (box["x"] + box["width"] / 2 for box in ticks)
    for chip, word in zip(chips.all(), row["words"], strict=True):
        box = chip.bounding_box()
        seconds = 1 + (box["x"] + box["width"] / 2 - one) / (two - one)
        assert word["student"]["start"] < seconds < word["student"]["end"]

    ear, violin = Ear(tab.page.evaluate, row), row["words"][-1]
    chips.last.click()
    assert ear.hears(2) == [
        part("model", **violin["reference"], lead=WORD_LEAD),
        part("attempt", **violin["student"], lead=WORD_LEAD),
    ]
    tab.page.get_by_role("group", name="Only “violin”").get_by_label("Play corrected").click()
    assert ear.hears(1) == [part("corrected", **violin["student"], lead=WORD_LEAD)]


def test_on_a_phone_no_word_covers_another_and_one_left_out_plays_from_the_model(new_tab, api):
    job = violin_job(api)
    job["result"]["words"][2] |= {"student": None, "score": None}
    tab = new_tab(api, viewport={"width": 280, "height": 640})
    tab.page.route(f"**/v1/jobs/{job['id']}", lambda route: route.fulfill(json=job))
    tab.open(f"/jobs/{job['id']}")
    expect(tab.page.locator(".word-mark")).to_have_count(5)
    boxes = [chip.bounding_box() for chip in tab.page.locator(".word").all()]
    assert all(left["x"] + left["width"] <= right["x"] + 0.1 for left, right in pairwise(boxes))
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 280
    ear = Ear(tab.page.evaluate, job["result"])
    tab.press("is: left out")
    assert ear.hears(1) == [part("model", **job["result"]["words"][2]["reference"], lead=WORD_LEAD)]
    expect(tab.page.get_by_role("group", name="Only “is”").get_by_role("button")).to_have_count(1)


def test_flags_stand_beside_the_score_and_a_row_outlasts_its_audio(tab):
    job = violin_job(tab.api, MODEL)
    row = job["result"]
    tab.page.route(
        f"**/v1/jobs/{job['id']}", lambda route: route.fulfill(json=job | {"result": row | {"links": {}}})
    )
    tab.open(f"/jobs/{job['id']}")
    card = tab.page.locator(".result")
    expect(card).to_contain_text("The audio is no longer kept")
    expect(card).to_contain_text(row["flags"][0]["message"])
    expect(card.locator(".score strong")).to_have_text(score_shown(row["score"]))
    expect(card.locator(".word")).to_have_count(len(row["words"]))
    expect(card.get_by_role("button")).to_have_count(0)


def test_the_corrected_voice_plays_after_the_shown_link_has_expired(new_tab, api, second_api):
    job = violin_job(api)
    tab = new_tab(second_api.api)
    tab.expects_refusals = True
    with tab.page.expect_response(f"**/v1/jobs/{job['id']}") as shown:
        tab.open(f"/jobs/{job['id']}")
    expect(tab.button("Play corrected")).to_be_visible()
    wait_for(lambda: not requests.get(shown.value.json()["result"]["links"]["corrected_audio"]).ok)
    ear = Ear(tab.page.evaluate, job["result"])
    tab.press("Play corrected")
    assert ear.hears(1)[0].who == "corrected"


def test_playing_stops_on_request_and_on_leaving(tab):
    tab.open(f"/jobs/{tab.api.run('/v1/comparisons', **example_pair())['id']}")
    tab.press("Play model")
    tab.press("Stop model")
    audio = tab.page.locator("audio").element_handle()
    assert audio.evaluate("(audio) => audio.paused && !audio.ended")
    tab.press("Play attempt")
    expect(tab.button("Stop attempt")).to_be_visible()
    tab.link("Jobs").click()
    tab.is_titled("Jobs")
    assert audio.evaluate("(audio) => audio.paused && !audio.ended")


def test_chosen_files_outlast_a_reload_and_trying_again_keeps_the_model(tab):
    tab.open("/try")
    tab.press("Compare")
    tab.is_alerted("Choose the model")
    tab.drop("Drop the recording to imitate", MODEL)
    tab.choose("Choose a file for the attempt", RISING)
    tab.page.get_by_label("Sentence").fill("The violin.")
    tab.waits_for_draft("The violin.")
    tab.page.reload()
    tab.press("Compare")
    first = tab.shown_job()["result"]
    assert (first["sentence"], first["audio_file"]) == ("The violin.", RISING.name)

    tab.press("Try again")
    tab.drop("Say the same sentence", SPOKEN)
    tab.sees(SPOKEN.name)
    tab.press("Compare")
    assert (
        tab.shown_job()["result"]["dtw"] == tab.api.run("/v1/comparisons", **example_pair())["result"]["dtw"]
    )


def test_a_microphone_recording_scores_like_the_file_that_was_spoken(new_tab, api):
    tab = new_tab(api, permissions=["microphone"])
    tab.open("/try")
    tab.choose("Choose a file for the model", MODEL)
    tab.press("Record")
    tab.until("document.querySelector('progress')?.value > 0.1")
    tab.sees(re.compile(r"Recording ([3-9]|\d\d) s"))
    tab.press("Stop and compare")
    row = tab.shown_job()["result"]
    assert row["audio_file"] == "Recording.webm"
    assert row["score"] == pytest.approx(
        api.run("/v1/comparisons", **example_pair())["result"]["score"], abs=15
    )

    tab.press("Try again")
    expect(tab.button("Stop and compare")).to_be_focused()
    tab.page.reload()
    expect(tab.button("Record")).to_be_visible()


def test_a_refused_microphone_is_explained(new_tab, api):
    tab = new_tab(api, permissions=[])
    tab.open("/try")
    tab.press("Record")
    tab.is_alerted("The microphone is blocked")


def test_a_recording_that_fails_shows_why(tab):
    job = tab.api.run("/v1/comparisons", reference=MODEL, student=("notes.wav", b"not audio"))
    tab.open(f"/jobs/{job['id']}")
    tab.is_alerted(job["result"]["error"]["message"])
    expect(tab.button("Try again")).to_be_visible()


def test_another_sentence_has_no_score(tab):
    job = tab.api.run("/v1/comparisons", **example_pair("S01_Sent03.wav"))
    tab.open(f"/jobs/{job['id']}")
    tab.sees("No score")
    tab.sees(job["result"]["feedback"][0]["message"])


def test_under_classic_a_recording_lies_exactly_on_itself(tab):
    job = tab.api.run("/v1/comparisons", reference=MODEL, student=MODEL, profile="classic")
    tab.open(f"/jobs/{job['id']}")
    tab.sees("0.00 normalized DTW")
    model, attempt = (tab.page.locator(f"path.{who}").get_attribute("d") for who in ("model", "attempt"))
    assert model == attempt
    assert model.count("L") > 20
