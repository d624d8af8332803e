"""Compiles this package's kernels, or loads them from disk."""

from intona.alignment.excerpts import match_excerpts
from intona.alignment.features import Features
from intona.words.carrying import carry_words
from intona.words.reading import read_against, timed_words


def warm_up_words(features: Features) -> None:
    """Takes the features of any sound. Call it under the lock that guards numba's cache."""
    reading = read_against(features, "a", "en")
    assert reading is not None
    carry_words(timed_words(reading, duration=1), match_excerpts(features, features))
