from itertools import pairwise

import numpy as np
import pytest

from intona.alignment.features import times
from intona.alignment.syllables import find_syllables
from tests.analysis.sentences import SYLLABLE_SECONDS, features, say


@pytest.mark.parametrize("slowness", [0.6, 1, 2])
def test_each_vowel_is_the_peak_of_one_syllable(slowness):
    spoken = features(say(slowness=slowness))
    peaks = times(spoken)[[syllable.peak for syllable in find_syllables(spoken)]]
    assert np.floor((peaks - 0.3) / (SYLLABLE_SECONDS * slowness)).tolist() == list(range(10))


def test_syllables_cover_the_speech_and_none_spans_a_pause():
    spoken = features(say("sa hi _ xo se"))
    syllables = find_syllables(spoken)
    assert (syllables[0].start, syllables[-1].end) == (0, len(spoken.frames))
    assert all(left.end == right.start for left, right in pairwise(syllables))
    assert all(np.ptp(times(spoken)[each.start : each.end]) < 0.4 for each in syllables)


def test_a_long_vowel_is_one_syllable():
    assert len(find_syllables(features(say("xa", (4, 3, -6), slowness=3)))) == 1
