import inspect
import tracemalloc

import librosa
import numpy as np
import pytest
import scipy.signal

from intona.tracking import pyin
from intona.tracking.pyin import HOP, RATE, track_classic
from intona.tracking.pyin_viterbi import BINS, Candidates, likeliest_states
from tests.sounds import pitch_track, tone, voice

SENTENCE = voice((110, 190, 150, 0, 0, 240, 170, 90), seconds=1.5, rate=RATE)
NOISE = np.random.default_rng(0).normal(0, 0.1, len(SENTENCE))
SIGNALS = {
    "a sentence": SENTENCE,
    "a sentence in noise": SENTENCE + NOISE,
    "a quiet sentence over an offset and hum": SENTENCE / 20 + 0.1 + tone(60, seconds=1.5, rate=RATE) / 100,
    "digital silence between words": np.concatenate([SENTENCE[:7_000], np.zeros(5_000), SENTENCE[-7_000:]]),
    "a sweep past both ends of the range": scipy.signal.chirp(np.arange(RATE) / RATE, 50, 1, 2_500, "log"),
    "tones that leap": np.concatenate([tone(hz, seconds=0.3, rate=RATE) for hz in (1_500, 400, 2_000)]),
    "less than one hop": SENTENCE[:300],
}
# librosa 1.x decodes approximately unless told not to. 0.11 is always exact and has no such option.
EXACT = {key: None for key in inspect.signature(librosa.pyin).parameters if key == "transition_min_prob"}


@pytest.mark.parametrize("kind", SIGNALS)
def test_every_frame_is_what_librosa_gives(kind):
    samples = SIGNALS[kind].astype(np.float32)
    expected = librosa.pyin(samples, fmin=librosa.note_to_hz("C2"), fmax=librosa.note_to_hz("C7"), **EXACT)[0]
    np.testing.assert_allclose(track_classic(samples).f0_hz, expected, rtol=1e-14)


def test_a_known_glide_is_followed_on_the_clock_of_the_file():
    contour = track_classic(voice((120, 240), seconds=2, rate=RATE))
    assert contour.duration == 2
    sung = pitch_track((120, 240), 2 * RATE)[(contour.times * RATE).round().astype(int)]
    np.testing.assert_allclose(contour.f0_hz[2:-2], sung[2:-2], rtol=0.015)


def test_silence_is_unvoiced():
    np.testing.assert_array_equal(track_classic(np.zeros(10 * HOP, np.float32)).f0_hz, np.full(11, np.nan))


@pytest.mark.parametrize("frames", [1, 7, 64])
def test_the_contour_does_not_depend_on_where_passages_are_cut(monkeypatch, frames):
    samples = (SENTENCE + NOISE).astype(np.float32)
    whole = track_classic(samples).f0_hz
    monkeypatch.setattr(pyin, "_PASSAGE_FRAMES", frames)
    np.testing.assert_array_equal(track_classic(samples).f0_hz, whole)


def test_five_minutes_need_little_more_memory_than_a_copy_of_the_samples():
    samples = np.tile(SENTENCE, 200)
    track_classic(SENTENCE)  # compiling is not part of the measure
    tracemalloc.start()
    track_classic(samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * samples.nbytes


@pytest.mark.parametrize("seed", range(4))
def test_the_path_is_as_likely_as_a_full_search_finds_even_when_it_must_do_the_impossible(seed):
    """Frames that are certainly voiced, at pitches too far apart to reach, are rare in sound."""
    chance, frames = np.random.default_rng(seed), 25
    bins = chance.integers(BINS, size=frames).astype(np.int32)
    chances = chance.choice([1.0, 1.0, 0.9, 0.01, 1e-8], size=frames)
    observed = np.zeros((2 * BINS, frames))
    observed[bins, np.arange(frames)] = chances
    observed[BINS:] = (1 - chances) / BINS
    moves = np.kron([[0.99, 0.01], [0.01, 0.99]], librosa.sequence.transition_local(BINS, 101))

    def log_chance(states):
        factors = np.append(observed[states, np.arange(frames)], moves[states[:-1], states[1:]])
        return np.log(factors + np.finfo(float).tiny).sum()

    ours = likeliest_states([Candidates(np.arange(frames + 1, dtype=np.int32), bins, chances)])
    best = librosa.sequence.viterbi(observed, moves, **EXACT)
    assert log_chance(ours) == pytest.approx(log_chance(best), rel=1e-12)
