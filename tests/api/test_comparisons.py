import io
import json
import math
import wave

import numpy as np
import pytest
import requests
from PIL import Image

from intona_service.schemas import JobSchema
from tests.processes import example_pair
from tests.sounds import RATE, encoded, tone, voice, wav_bytes

ROUTE = "/v1/comparisons"


def test_a_pair_is_accepted_with_a_location_and_then_scored(api):
    answer = api.post(
        ROUTE,
        **example_pair(),
        sentence="Hello",
        metadata='{"course": "EN101", "n": 12345678901234567890123}',
    )
    assert answer.status_code == 202
    assert answer.headers["Location"] == answer.json()["links"]["self"]
    job = api.ended(answer.json())
    assert JobSchema().validate(job) == {}
    assert (job["status"], job["kind"], job["profile"]) == ("succeeded", "comparison", "speech")
    assert job["counts"] == {"total": 1, "succeeded": 1, "failed": 0, "canceled": 0}
    assert job["metadata"] == {"course": "EN101", "n": 12345678901234567890123}
    row = job["result"]
    assert (row["sentence"], row["student"], row["reference_file"]) == ("Hello", "S01", "1.wav")
    assert row["sentence_match"] is True
    assert row["score"] > 75


def test_prefer_wait_answers_200_with_the_result(api):
    answer = api.post(ROUTE, **example_pair(), wait=60)
    assert (answer.status_code, answer.json()["result"]["status"]) == (200, "succeeded")


def test_a_recording_against_itself_is_perfect(api):
    model = example_pair()["reference"]
    row = api.run(ROUTE, reference=model, student=model)["result"]
    assert (row["score"], row["feedback"], row["dtw"]["distance"], row["ddtw"]["distance"]) == (100, [], 0, 0)


def test_flat_and_wrongly_rising_attempts_score_lower_and_are_told_why(api):
    good, flat, rising = (api.run(ROUTE, **example_pair(f"S0{n}_Sent01.wav"))["result"] for n in (1, 2, 3))
    assert good["score"] > max(flat["score"], rising["score"]) + 15
    assert "flat" in flat["feedback"][0]["kind"]
    assert "rise" in rising["feedback"][0]["kind"]


def test_another_sentence_gets_distances_but_no_score(api):
    row = api.run(ROUTE, **example_pair("S01_Sent03.wav"))["result"]
    assert (row["status"], row["sentence_match"], row["score"]) == ("succeeded", False, None)
    assert row["dtw"]["distance"] > 0


@pytest.mark.parametrize("profile", ["speech", "classic"])
def test_the_contours_and_paths_give_back_the_distances(api, profile):
    row = api.run(ROUTE, **example_pair("S03_Sent01.wav"), profile=profile)["result"]
    contours = requests.get(row["links"]["contours"]).json()
    standardized = []
    for side in (contours["reference"], contours["student"]):
        assert len(side["time"]) == len(side["f0_hz"]) and None in side["f0_hz"]
        voiced = np.array([hz for hz in side["f0_hz"] if hz is not None])
        standardized.append((voiced - voiced.mean()) / voiced.std())
    reference, student = standardized
    dtw = math.sqrt(sum((reference[i] - student[j]) ** 2 for i, j in contours["dtw_path"]))
    ddtw = sum(abs(np.gradient(reference)[i] - np.gradient(student)[j]) for i, j in contours["ddtw_path"])
    assert row["dtw"] == pytest.approx(
        {"distance": dtw, "normalized": dtw / len(contours["dtw_path"]) ** 0.5}
    )
    assert row["ddtw"] == pytest.approx({"distance": ddtw, "normalized": ddtw / len(contours["ddtw_path"])})
    assert (row["score"] is None) == ("feedback_plot" not in row["links"]) == (profile == "classic")


def test_figures_open_without_a_key_whatever_the_sentence_holds(api):
    row = api.run(ROUTE, **example_pair(), sentence="$x^{ \x07 한국어 " + "long " * 400)["result"]
    for link in ("dtw_plot", "ddtw_plot", "feedback_plot"):
        answer = requests.get(row["links"][link])
        assert (answer.status_code, answer.headers["Content-Type"]) == (200, "image/png")
        assert Image.open(io.BytesIO(answer.content)).width == 2100


def test_audio_links_give_a_wav_in_ranges_even_for_webm(api):
    webm = ("take.webm", encoded(voice(seconds=2), "webm", "libopus"))
    row = api.run(ROUTE, reference=("model.wav", wav_bytes(voice(seconds=2))), student=webm)["result"]
    link = row["links"]["student_audio"]
    whole = requests.get(link).content
    with wave.open(io.BytesIO(whole)) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(2, abs=0.05)
    part = requests.get(link, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, whole[100:200])
    assert part.headers["Content-Range"] == f"bytes 100-199/{len(whole)}"
    assert requests.get(link, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


BAD_FILES = {
    "empty": (b"", "unreadable_audio"),
    "text": (b"This is not a recording.\n" * 50, "unreadable_audio"),
    "header only": (wav_bytes(np.zeros(0)), "no_speech"),
    "silence": (wav_bytes(np.zeros(RATE)), "no_speech"),
    "steady tone": (wav_bytes(np.pad(tone(233, seconds=2), RATE // 3)), "steady_pitch"),
    "NaN": (wav_bytes(np.full(RATE, np.nan), subtype="FLOAT"), "unreadable_audio"),
    "50 ms": (wav_bytes(voice(seconds=0.05)), "no_speech"),
    "cut off": (wav_bytes(voice(seconds=3))[:30_000], "truncated_audio"),
    "six minutes": (wav_bytes(np.zeros(8000 * 360), rate=8000, subtype="PCM_U8"), "too_long"),
}


@pytest.mark.parametrize("profile", ["speech", "classic"])
@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_recording_fails_its_job_with_a_code_and_its_name(api, kind, profile):
    content, code = BAD_FILES[kind]
    job = api.run(ROUTE, **example_pair() | {"student": ("bad.wav", content)}, profile=profile)
    assert (job["status"], job["result"]["error"]["code"]) == ("failed", code)
    assert "student's recording “bad.wav”" in job["result"]["error"]["message"]
    assert (job["result"]["dtw"], job["result"]["links"]) == (None, {})


def test_the_message_blames_the_reference_when_it_is_at_fault(api):
    job = api.run(ROUTE, **example_pair() | {"reference": ("model.wav", b"")})
    assert job["result"]["error"]["message"].startswith("The reference “model.wav”")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"student": []}, "student"),
        ({"student": "not a file"}, "student"),
        ({"student": [("a.wav", b"1"), ("b.wav", b"2")]}, "student"),
        ({"reference": []}, "reference"),
        ({"reference_set": "0" * 32}, "reference"),
        ({"profile": "best"}, "profile"),
        ({"metadata": "[1]"}, "metadata"),
        ({"metadata": json.dumps({"a": math.nan})}, "metadata"),
        ({"sentence": ("a.txt", b"Hello")}, "sentence"),
        ({"webhook_url": "ftp://127.0.0.1/"}, "webhook_url"),
        ({"proflie": "classic"}, "proflie"),
    ],
)
def test_a_bad_request_gets_a_problem_that_names_the_field(api, change, field):
    answer = api.post(ROUTE, **example_pair() | change)
    assert (answer.status_code, answer.headers["Content-Type"]) == (422, "application/problem+json")
    assert (answer.json()["code"], answer.json()["field"]) == ("invalid_field", field)
    assert api.get("/v1/jobs").json()["results"] == []


def test_a_file_name_sent_as_dotnet_sends_it_is_read(api):
    pair = example_pair()
    parts = [
        (b"name=reference; filename=1.wav; filename*=utf-8''1.wav", pair["reference"]),
        (
            b"name=student; filename=\"=?utf-8?B?6rmALndhdg==?=\"; filename*=utf-8''%EA%B9%80.wav",
            pair["student"],
        ),
    ]
    head = b"--x-1\r\nContent-Disposition: form-data; "
    body = (
        b"".join(head + names + b"\r\n\r\n" + path.read_bytes() + b"\r\n" for names, path in parts)
        + b"--x-1--\r\n"
    )
    answer = api.call(
        "POST", ROUTE, data=body, headers={"Content-Type": 'multipart/form-data; boundary="x-1"'}
    )
    assert api.ended(answer.json())["result"]["audio_file"] == "김.wav"


def test_a_body_that_is_not_whole_multipart_is_refused(api):
    assert api.call("POST", ROUTE, json={"student": "a.wav"}).status_code == 415
    cut = b'--x\r\nContent-Disposition: form-data; name="student"; filename="a.wav"\r\n\r\nRIFF'
    answer = api.call("POST", ROUTE, data=cut, headers={"Content-Type": "multipart/form-data; boundary=x"})
    assert (answer.status_code, answer.json()["code"]) == (400, "malformed_body")
