import io
import wave

import numpy as np
import pytest
import scipy.signal
import soxr

from intona.analysis import analyse, analyse_speech, compare
from intona.audio.decoding import decode
from intona.audio.signals import playable
from intona.correction.psola import with_pitch
from intona.correction.target import target_pitch
from intona.correction.voice import corrected_audio
from intona.detail import Detail, Overlay
from intona.results import Profile
from intona.stored import detail_bytes, load_detail
from intona.tracking.contour import Contour
from intona.tracking.speech import track_speech
from tests.analysis.sentences import OTHER_WORDS, QUESTION, STATEMENT, WORDS, quiet, random_words, say
from tests.sounds import RATE, recorded, voice


def assessed(model, attempt):
    reference, student = analyse_speech(recorded(model)), analyse_speech(attempt)
    assessment = compare(reference, student).assessment
    return assessment.score, Detail(reference.contour, student.contour, assessment.overlay)


def corrected(model, attempt):
    _, detail = assessed(model, attempt)
    return decode(io.BytesIO(corrected_audio(attempt, load_detail(detail_bytes(detail)))), max_seconds=400)


def as_played(attempt):
    return decode(io.BytesIO(playable(attempt)), max_seconds=400).samples[0]


def semitones(hz, other_hz):
    return 12 * np.log2(hz / other_hz)


def level_contour(hz, seconds=1.0):
    return Contour(np.full(round(seconds * 100) + 1, float(hz)), 0.01, seconds)


@pytest.mark.parametrize(("model_hz", "own_hz"), [(100, 290), (290, 100), (120, 120)])
def test_the_attempt_takes_the_models_melody_at_its_own_level(model_hz, own_hz):
    model = say(melody=QUESTION, hz=model_hz)
    attempt = recorded(say(melody=[-step for step in QUESTION], hz=own_hz, slowness=1.2, seed=1))
    score_before, before = assessed(model, attempt)
    score, after = assessed(model, corrected(model, attempt))
    assert score_before < 40
    assert score > 90
    assert abs(semitones(np.nanmedian(after.student.f0_hz), np.nanmedian(before.student.f0_hz))) < 0.5


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
def test_the_file_has_the_form_and_length_of_the_playable_attempt(rate):
    samples = soxr.resample(say(), RATE, rate)
    attempt, model = recorded([samples, -samples / 2], rate), say(melody=QUESTION)
    data = corrected_audio(attempt, assessed(model, attempt)[1])
    with wave.open(io.BytesIO(data)) as ours, wave.open(io.BytesIO(playable(attempt))) as plain:
        assert ours.getparams() == plain.getparams()
    assert assessed(model, decode(io.BytesIO(data), max_seconds=10))[0] > 90


def test_a_single_word_takes_the_models_tone():
    model, attempt = say("sa", (-2, -1, 5), slowness=2), recorded(say("sa", (4, 0, -4), slowness=2, hz=220))
    assert assessed(model, attempt)[0] < 40
    assert assessed(model, corrected(model, attempt))[0] > 90


def test_a_passage_is_corrected_to_its_end():
    words = random_words(80, seed=3)
    model, attempt = say(words, STATEMENT * 8), recorded(say(words, (0, 0.5), hz=200))
    _, after = assessed(model, corrected(model, attempt))
    error = (after.overlay.student_semitones - after.overlay.reference_semitones)[-300:]
    assert np.nanstd(error) < 0.4


def test_speech_outside_the_sentence_stays_as_it_was():
    aside = say(OTHER_WORDS, (3, -3))
    attempt = recorded(np.concatenate([aside, quiet(0.5), say()]))
    result, plain = corrected(say(melody=QUESTION), attempt).samples[0], as_played(attempt)
    assert np.corrcoef(result[: len(aside)], plain[: len(aside)])[0, 1] > 0.9999
    assert np.corrcoef(result[len(aside) :], plain[len(aside) :])[0, 1] < 0.9


def test_half_a_sentence_takes_the_melody_of_that_half():
    attempt = recorded(say(" ".join(WORDS.split()[:5]), (0, -1)))
    _, after = assessed(say(), corrected(say(), attempt))
    assert np.nanstd(after.overlay.student_semitones - after.overlay.reference_semitones) < 0.5
    assert np.nanstd(after.overlay.student_semitones) > 1


def test_creak_and_gaps_in_the_model_are_bridged():
    reference, student = level_contour(200, 2), level_contour(100, 2)
    reference.f0_hz[50:62], reference.f0_hz[120:150] = 95, np.nan
    overlay = Overlay(student.times, student.times, student.semitones, reference.semitones)
    assert target_pitch(reference, student, overlay) == pytest.approx(100)


def test_with_no_melody_in_common_nothing_changes():
    attempt = recorded(say())
    _, detail = assessed(say(), attempt)
    detail.overlay.reference_semitones[:] = np.nan
    assert corrected_audio(attempt, detail) == playable(attempt)


def test_a_classic_row_has_no_corrected_voice():
    attempt = recorded(say("sa hi"))
    contour = analyse(attempt, Profile.CLASSIC).contour
    with pytest.raises(ValueError, match="speech profile"):
        corrected_audio(attempt, Detail(contour, contour, None))


@pytest.mark.parametrize(("old_hz", "new_hz"), [(110, 220), (110, 75), (300, 410), (300, 200)])
def test_a_vowel_gets_the_exact_pitch_at_the_same_loudness_with_no_click(old_hz, new_hz):
    vowel = voice(old_hz).astype(np.float32) * scipy.signal.windows.tukey(RATE, 0.1).astype(np.float32)
    result = with_pitch(vowel, RATE, level_contour(old_hz), level_contour(new_hz).f0_hz)
    assert np.abs(semitones(track_speech(result).f0_hz[10:-10], new_hz)).max() < 0.15
    assert result.std() == pytest.approx(vowel.std(), rel=0.1)
    assert np.abs(np.diff(result, 2)).max() < 2 * np.abs(np.diff(vowel, 2)).max()


def test_creak_that_was_tracked_an_octave_up_gets_a_clear_pitch():
    creak = voice(70).astype(np.float32)
    result = with_pitch(creak, RATE, level_contour(140), level_contour(160).f0_hz)
    assert np.abs(semitones(track_speech(result).f0_hz[10:-10], 160)).max() < 0.3


@pytest.mark.parametrize(("old_hz", "new_hz"), [(20, 2100), (2100, 20), (20, 20), (2100, 2100)])
@pytest.mark.parametrize("seconds", [0.02, 0.5])
def test_any_pitch_that_a_tier_may_claim_for_noise_is_survived(old_hz, new_hz, seconds):
    noise = np.random.default_rng(0).normal(size=round(seconds * 8000)).astype(np.float32)
    result = with_pitch(noise, 8000, level_contour(old_hz, seconds), level_contour(new_hz, seconds).f0_hz)
    assert result.shape == noise.shape
    assert np.abs(result).max() < 4 * np.abs(noise).max()
