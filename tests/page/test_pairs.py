import io
import re
import wave

import pytest
import requests
from playwright.sync_api import expect

from tests.page.tab import MODEL, RISING, SPOKEN, score_shown
from tests.processes import example_pair

# Notes where each stretch of playing begins and ends, and where the cursor goes meanwhile.
LISTEN = """() => {
    const audio = document.querySelector("audio"), cursor = document.querySelector(".cursor");
    const [play, pause] = [audio.play.bind(audio), audio.pause.bind(audio)];
    window.heard = [];
    audio.play = () => (heard.push({start: audio.currentTime, cursor: []}), play());
    const note = () => Object.assign(heard.at(-1) ?? {}, {end: audio.currentTime, of: audio.duration});
    audio.pause = () => (note(), pause());
    new MutationObserver(() => heard.at(-1)?.cursor.push(cursor.getBoundingClientRect().x))
        .observe(cursor, {attributeFilter: ["transform"]});
}"""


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


def test_a_feedback_span_plays_that_part_from_the_model_and_then_the_attempt(tab):
    job = tab.api.run("/v1/comparisons", reference=MODEL, student=with_long_silence_after(RISING))
    span = next(item for item in job["result"]["feedback"] if item["start"] is not None)
    contours = requests.get(job["result"]["links"]["contours"]).json()
    clocks = zip(contours["overlay"]["time"], contours["overlay"]["reference_time"], strict=True)
    model_start = next(matching for time, matching in clocks if time >= span["start"])
    tab.open(f"/jobs/{job['id']}")
    tab.shows_figures()
    tab.page.evaluate(LISTEN)
    tab.button(re.compile("Hear both")).first.click()
    tab.until("heard[1]?.end")

    model, attempt = tab.page.evaluate("heard")
    assert model["of"] == pytest.approx(contours["reference"]["duration"], abs=0.01)
    assert attempt["of"] == pytest.approx(contours["student"]["duration"], abs=0.01)
    assert model["start"] == pytest.approx(model_start - 0.12, abs=0.04)
    assert attempt["start"] == pytest.approx(span["start"] - 0.12, abs=0.01)
    assert span["end"] <= attempt["end"] < attempt["of"]
    marked = tab.page.locator(".span rect").first.bounding_box()
    for part in (model, attempt):
        assert part["cursor"] == sorted(part["cursor"])
        assert part["cursor"][0] < marked["x"] + marked["width"] / 2 < part["cursor"][-1]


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
