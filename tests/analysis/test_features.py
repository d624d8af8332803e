import dataclasses

import librosa
import numpy as np
import pytest

from intona.alignment.features import extract_features, mel_filters, pauses, times
from intona.audio.signals import SpeechSignal
from intona.tracking.contour import Contour
from tests.analysis.sentences import analysed, features, quiet, say
from tests.sounds import voice


def test_the_mel_filters_are_librosas_bit_for_bit_for_every_voice():
    for shift in np.arange(-10, 11.5, 0.5).tolist():
        scale = 2 ** (shift / 12)
        expected = librosa.filters.mel(
            sr=16_000, n_fft=512, n_mels=28, fmin=80 * scale, fmax=min(7000 * scale, 8000), htk=True
        )
        np.testing.assert_array_equal(mel_filters(shift), expected.T, strict=True)


def test_silence_at_the_ends_is_left_out():
    spoken = times(features(np.concatenate([quiet(5), say(), quiet(20)])))
    assert (spoken[0], spoken[-1]) == pytest.approx((5.3, 7.9), abs=0.06)


def test_a_click_far_from_the_voice_is_not_speech():
    samples = np.concatenate([quiet(1), say()])
    samples[4000:4200] = np.random.default_rng(0).uniform(-1, 1, 200)
    assert times(features(samples))[0] > 1.2


def test_loud_noise_around_the_sentence_is_not_speech():
    samples = np.concatenate([quiet(1), say(), quiet(1)])
    noisy = features(samples + np.random.default_rng(0).normal(0, 0.07, len(samples)))
    assert times(noisy)[[0, -1]] == pytest.approx((1.3, 3.9), abs=0.12)


def test_a_pause_is_found_where_it_is():
    assert pauses(features(say("sa hi _ xo se"))).tolist() == [pytest.approx([0.82, 2.02], abs=0.06)]


def test_a_word_trimmed_to_its_vowel_is_not_taken_for_noise():
    assert features(voice(seconds=0.5)).noise_db == -100


def melody_of(f0_hz):
    return extract_features(SpeechSignal(voice((120,), seconds=2), 0.0), Contour(f0_hz, 0.01, 2.0))


@pytest.mark.parametrize("slip_hz", [240, 60])
def test_a_slip_of_an_octave_is_mended_but_a_glide_as_high_counts_in_full(slip_hz):
    f0_hz = np.full(201, 120.0)
    f0_hz[60:73] = slip_hz
    f0_hz[180:] = np.geomspace(120, 240, 21)
    found = melody_of(f0_hz)
    assert found.semitones[:90] == pytest.approx(0, abs=0.01)
    assert found.semitones[99] > 10
    assert found.salience[90:99].min() > 0.9


@pytest.mark.parametrize(("frames", "semitones", "counts"), [(4, 7, False), (16, 7, True), (16, 12, False)])
def test_a_piece_that_stands_alone_may_lie_further_off_the_longer_it_is(frames, semitones, counts):
    f0_hz = np.full(201, 120.0)
    f0_hz[56 : 64 + frames] = np.nan
    f0_hz[60 : 60 + frames] = 120 * 2 ** (semitones / 12)
    found = melody_of(f0_hz)
    assert (found.salience[found.frames == 30] > 0).tolist() == [counts]


def test_a_vowel_with_no_pitch_is_creak_and_a_hiss_is_not():
    samples = say("sa sa")
    f0_hz = np.where(np.arange(len(samples) // 160 + 1) < 56, 120.0, np.nan)
    found = extract_features(SpeechSignal(samples, 0.0), Contour(f0_hz, 0.01, len(samples) / 16_000))
    seconds = found.frames * 0.02
    assert found.creak[(seconds > 0.65) & (seconds < 0.79)].all()
    assert not found.creak[(seconds > 0.57) & (seconds < 0.61)].any()


@pytest.mark.parametrize(("end_hz", "seconds"), [(120, 0.62), (200, 1.0)])
def test_a_faint_level_tail_is_an_echo_but_a_faint_rise_is_speech(end_hz, seconds):
    samples = voice((120,), seconds=1)
    samples[int(0.6 * 16_000) :] *= 0.06
    f0_hz = np.concatenate((np.full(60, 120.0), np.geomspace(120, end_hz, 41)))
    found = extract_features(SpeechSignal(samples, 0.0), Contour(f0_hz, 0.01, 1.0))
    assert found.frames[-1] * 0.02 == pytest.approx(seconds, abs=0.03)


def test_speech_with_no_pitch_is_still_described():
    samples = say()
    unvoiced = Contour(np.full(len(samples) // 160 + 1, np.nan), 0.01, len(samples) / 16_000)
    found = extract_features(SpeechSignal(samples, 0.0), unvoiced)
    assert len(found.frames) == pytest.approx(130, abs=5)
    assert not found.salience.any()


def test_features_are_small_arrays_and_floats():
    values = dataclasses.astuple(analysed(say())[1])
    assert {type(value) for value in values} == {np.ndarray, float}
    assert sum(np.asarray(value).nbytes for value in values) < 30_000  # 48 floats a frame, and little else
