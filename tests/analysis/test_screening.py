"""The learner's own speech is scored, and what cannot be trusted is flagged."""

import io
import wave

import av
import numpy as np
import pytest
import scipy.signal
import soxr

import intona
from intona.analysis import analyse_classic, analyse_speech
from intona.audio.decoding import decode
from intona.audio.samples import Audio
from intona.audio.signals import SPEECH_RATE as RATE
from intona.audio.signals import speech_signal
from intona.errors import AudioError
from intona.screening.duplicates import find_copies_of, find_duplicates, fingerprint, flag_duplicate
from intona.stored import analysis_bytes, load_analysis
from intona.words import espeak
from intona.words.languages import voice_for
from intona_cli import printing
from tests.processes import EXAMPLES


def read(name):
    return speech_signal(decode(io.BytesIO((EXAMPLES / name).read_bytes()), max_seconds=60)).samples


MODEL, GOOD = read("NS_wav/1.wav"), read("Students_wav/S01_Sent01.wav")
FLAT, RISING = read("Students_wav/S02_Sent01.wav"), read("Students_wav/S03_Sent01.wav")
GAP = np.zeros(RATE // 2)


def compared(*parts):
    return intona.compare((MODEL, RATE), (np.concatenate(parts), RATE))


def codes(row):
    return [flag.code for flag in row.flags]


def tone(hz, seconds):
    return sum(np.sin(2 * np.pi * k * hz * np.arange(seconds * RATE) / RATE) / k for k in (1, 2, 3))


def in_a_room(samples):
    response = np.random.default_rng(0).normal(size=4000) * np.exp(-np.arange(4000) / 600) / 20
    response[0] = 1
    return scipy.signal.fftconvolve(samples, response) / 2


def wav(samples, rate=RATE):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes((samples * 30_000).astype("<i2").tobytes())
    return file.getvalue()


@pytest.mark.parametrize(
    "sound",
    [tone(330, 0.5) / 2, 5 * tone(250, 1.5), in_a_room(MODEL), read("NS_wav/3.wav")],
    ids=["beep", "loud beep", "model", "another voice"],
)
@pytest.mark.parametrize("comes_first", [True, False])
def test_a_sound_beside_the_sentence_is_left_out(sound, comes_first):
    row = compared(sound, GAP, GOOD) if comes_first else compared(GOOD, GAP, sound)
    assert row.score == pytest.approx(compared(GOOD).score, abs=5)
    assert not row.flags
    assert "extra_speech" in [item.kind for item in row.feedback]
    voiced = row.detail.student.times[~np.isnan(row.detail.student.f0_hz)] * RATE
    start = len(sound) + len(GAP) if comes_first else 0
    assert start <= voiced.min() and voiced.max() <= start + len(GOOD)


def accented(text, language):
    """English, read slowly by the rules of another language."""
    speech = espeak.speak(text, voice_for(language), words_a_minute=90, max_seconds=20)
    return soxr.resample(speech.samples, espeak.RATE, RATE)


def test_a_halting_learner_keeps_every_word():
    row = compared(accented("My, neighbour is learning the violin.", "nl"))
    assert row.score is not None and row.measures.sentence_distance > 0.8
    assert "extra_speech" not in [item.kind for item in row.feedback]


@pytest.mark.parametrize("language", ["sv", "pl"])
def test_a_long_beep_is_left_out_beside_a_strong_accent(language):
    model, voice = read("NS_wav/3.wav"), accented("We, are moving to London in the morning.", language)
    clean, beeped = (
        intona.compare((model, RATE), (sound, RATE))
        for sound in (voice, np.concatenate([tone(330, 2) / 4, GAP, voice]))
    )
    assert clean.measures.sentence_distance > 0.8
    assert (beeped.score, beeped.flags) == (pytest.approx(clean.score, abs=2), ())


def test_playing_the_model_first_does_not_lift_a_flat_reading():
    assert compared(MODEL, GAP, FLAT).score == pytest.approx(compared(FLAT).score, abs=5)


@pytest.mark.parametrize(
    "copy",
    [MODEL, in_a_room(MODEL), soxr.resample(MODEL, 1.1 * RATE, RATE), np.resize(MODEL, len(FLAT)) / 2 + FLAT],
    ids=["itself", "in a room", "faster", "under a voice"],
)
def test_the_models_audio_is_flagged_and_keeps_its_score(copy):
    row = compared(copy / np.abs(copy).max() / 2)
    assert "model_audio" in codes(row)
    assert row.score is not None


def test_honest_examples_have_no_flag_and_other_sentences_never_count():
    for attempt in EXAMPLES.glob("Students_wav/*.wav"):
        for model in EXAMPLES.glob("NS_wav/*.wav"):
            row = intona.compare(model, attempt)
            counts = row.score is not None and not row.flags
            assert counts == (int(model.stem) == int(attempt.stem[-2:])), (model.name, attempt.name)


def test_music_under_the_speech_is_flagged():
    padded = np.pad(GOOD, RATE)
    music = np.concatenate([tone(hz, 0.4) for hz in (220, 262, 330, 294)])
    assert "other_sound" in codes(compared(padded + 0.04 * np.resize(music, len(padded))))


def talk(seconds, *, under_db):
    """Another voice that goes on for so long, so far under `GOOD`."""
    words = [read(f"NS_wav/{number}.wav") for number in (2, 3)]
    voice = np.concatenate([each[slice(*np.flatnonzero(np.abs(each) > 0.05)[[0, -1]])] for each in words])
    return np.resize(voice, round(seconds * RATE)) * (GOOD.std() / voice.std() * 10 ** (-under_db / 20))


@pytest.mark.parametrize("under_db", [12, 18])
@pytest.mark.parametrize("margins", [(RATE, RATE), (RATE, 0), (0, RATE)], ids=["around", "before", "after"])
def test_a_faint_voice_that_talks_on_under_the_speech_is_flagged(under_db, margins):
    padded = np.pad(GOOD, margins)
    assert "other_sound" in codes(compared(padded + talk(len(padded) / RATE, under_db=under_db)))


def test_a_faint_voice_that_keeps_clear_of_the_speech_is_not_flagged():
    row = compared(talk(1, under_db=18), GAP, GOOD, GAP, talk(1, under_db=18))
    assert row.score == pytest.approx(compared(GOOD).score, abs=5)
    assert not row.flags


def test_a_knock_that_rings_on_after_the_speech_is_no_voice():
    ringing = tone(120, 0.6) * np.exp(-np.arange(0.6 * RATE) / (RATE / 6)) / 8
    speech = GOOD[: np.flatnonzero(np.abs(GOOD) > 0.02)[-1]]
    assert not compared(speech, GAP[: RATE // 5], ringing, GAP).flags


def test_faint_hiss_that_runs_into_the_speech_is_no_voice():
    padded = np.pad(GOOD, RATE)
    assert not compared(padded + np.random.default_rng(0).normal(0, GOOD.std() / 20, len(padded))).flags


def test_a_flag_shows_once_in_the_output_and_the_figure_and_stays_in_the_feedback():
    row = compared(np.clip(40 * GOOD, -1, 1))
    assert "clipped" in codes(row)
    assert "clipped" in [item.kind for item in row.feedback]
    text = printing.comparison(row.to_dict())
    assert f"of 100, rhythm {row.rhythm}, flagged" in text
    assert text.count("distorted") == 1
    assert " ".join(each.get_text() for each in row.plot().texts).count("distorted") == 1


def test_a_sentence_is_recognised_beside_a_longer_sound():
    found = intona.recognize((np.concatenate([tone(300, 3) / 4, GAP, GOOD]), RATE), EXAMPLES / "NS_wav")
    assert (found.label, found.matched) == ("1", True)


def fingerprint_of(samples, analyse=analyse_speech):
    return fingerprint(load_analysis(analysis_bytes(analyse(Audio(np.float32(samples)[None], RATE)))))


def test_a_copy_is_a_duplicate_only_under_another_student():
    telephone = soxr.resample(soxr.resample(GOOD, RATE, 8000), 8000, RATE)
    good, copy, flat, rising = map(fingerprint_of, (GOOD, np.pad(telephone / 3, 1234), FLAT, RISING))
    assert find_duplicates([good, flat, copy, rising, None], "abcde") == [0, 2]
    assert find_duplicates([good, good, copy, flat], "aaab") == []
    assert find_duplicates([flat, good, flat, flat], ["a", "a", "b", None]) == [0, 2]
    assert find_duplicates([], []) == []
    assert find_copies_of(good, [flat, None, b"old", copy, good]) == [3, 4]


def test_identical_samples_are_duplicates_under_classic_too():
    good, flat = (fingerprint_of(samples, analyse_classic) for samples in (GOOD, FLAT))
    assert find_duplicates([good, flat, good], "abc") == [0, 2]


def test_a_duplicate_is_flagged_once():
    assert codes(flag_duplicate(flag_duplicate(compared(GOOD)))) == ["duplicate"]


def test_wavs_joined_end_to_end_are_read_whole_within_the_limit():
    pieces = wav(GOOD[:RATE]) + wav(GOOD[:0]) + wav(GOOD[RATE:]) + wav(GOOD[:8000], 8000)
    audio = decode(io.BytesIO(pieces), max_seconds=60)
    assert audio.samples.shape == (1, len(GOOD) + RATE)
    np.testing.assert_allclose(audio.samples[0, : len(GOOD)], GOOD * 30_000 / 2**15, atol=1e-4)
    with pytest.raises(AudioError, match="longer than the limit"):
        decode(io.BytesIO(wav(GOOD[:RATE]) * 5), max_seconds=3)


@pytest.mark.parametrize("hiss", [0, 0.003])
def test_a_silent_first_track_does_not_hide_the_second(hiss):
    with av.open(file := io.BytesIO(), "w", format="matroska") as container:
        tracks = [container.add_stream("pcm_f32le", rate=RATE, layout="mono") for _ in range(2)]
        quiet = hiss * np.random.default_rng(0).normal(size=len(GOOD))
        for track, samples in zip(tracks, (quiet, GOOD), strict=True):
            frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], format="flt", layout="mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*track.encode(frame), *track.encode(None)])
    np.testing.assert_array_equal(decode(file, max_seconds=60).samples[0], GOOD)
