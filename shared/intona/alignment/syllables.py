"""A recording's syllables, found by their swells of loudness. It needs no text."""

from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from intona.alignment.features import Features
from intona.arrays import Float64

_DIP_DB = 2.5  # that the level must sink between two vowels
_UNVOICED_DB = -6  # added to a frame with no pitch, so that a loud "s" is no vowel
_FAINTEST_VOWEL_DB = -25  # against the loud vowels
_NEAREST_VOWELS = 4  # frames; nobody says more than twelve syllables in a second
_SMOOTHING = (0.15, 0.7, 0.15)


@dataclass(frozen=True)
class Syllable:
    """Indexes into the spoken frames of a `Features`. `times` turns them into seconds."""

    start: int
    peak: int  # the loudest frame of its vowel
    end: int  # exclusive


@cached(WeakKeyDictionary(), key=lambda features: features)  # a model serves many rows
def find_syllables(features: Features) -> tuple[Syllable, ...]:
    """At least one syllable. They follow each other without gaps, and cover all the spoken frames.

    Two meet at the pause or the faintest frame between their vowels. Vowels with only a glide or a nasal
    between them often count as one, so two readings of a sentence need not give the same number.
    """
    level = features.level_db + _UNVOICED_DB * (features.salience == 0)
    level = np.convolve(np.concatenate((level[:1], level, level[-1:])), _SMOOTHING, "valid")
    after_silence = np.diff(features.frames, prepend=features.frames[0]) > 1
    level[after_silence] = level.min() - _DIP_DB

    peaks: list[int] = []
    for peak in _swells(level):
        if level[peak] < _FAINTEST_VOWEL_DB or not features.salience[peak]:
            continue
        if not peaks or peak - peaks[-1] >= _NEAREST_VOWELS:
            peaks.append(peak)
        elif level[peak] > level[peaks[-1]]:
            peaks[-1] = peak
    peaks = peaks or [int(level.argmax())]
    cuts = [left + int(level[left:right].argmin()) for left, right in pairwise(peaks)]
    return tuple(map(Syllable, [0, *cuts], peaks, [*cuts, len(level)]))


def _swells(level_db: Float64) -> list[int]:
    """The loudest frame of each stretch that has a dip on both sides. The two ends count as dips."""
    levels = level_db.tolist()
    peaks, extreme, swelling = [], 0, True
    for frame, level in enumerate(levels):
        beyond = level - levels[extreme] if swelling else levels[extreme] - level
        if beyond > 0:
            extreme = frame
        elif beyond <= -_DIP_DB:
            if swelling:
                peaks.append(extreme)
            extreme, swelling = frame, not swelling
    return [*peaks, extreme] if swelling else peaks
