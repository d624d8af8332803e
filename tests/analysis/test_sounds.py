import numpy as np
import pytest

from intona.alignment.sounds import BANDS, describe
from tests.analysis.sentences import QUESTION, features, say


def likeness(one, other):
    """The mean cosine of the network's halves of two readings in the same rhythm."""
    _, ours, theirs = np.intersect1d(one.frames, other.frames, return_indices=True)
    return 2 * np.vdot(one.sounds[ours, 24:], other.sounds[theirs, 24:]) / len(ours)


def test_the_network_hears_the_words_and_not_the_melody_or_the_voice():
    model = features(say())
    assert likeness(model, features(say(melody=QUESTION, seed=1))) > 0.9
    assert likeness(model, features(say(hz=230, tract=1.17, seed=1))) > 0.75
    assert likeness(model, features(say("hu xa si ho xe su ha xi so he"))) < 0.5


@pytest.mark.parametrize("count", [1, 2, 5, 300])
def test_any_number_of_frames_gives_unit_vectors_that_loudness_does_not_move(count):
    power = np.random.default_rng(count).exponential(size=(count, BANDS)).astype(np.float32)
    sounds, weights = describe(power)
    assert (sounds.shape, sounds.dtype, weights.dtype) == ((count, 48), np.float32, np.float32)
    assert np.linalg.norm(sounds, axis=1) == pytest.approx(1, abs=1e-5)
    assert describe(1000 * power)[0] == pytest.approx(sounds, abs=1e-3)
