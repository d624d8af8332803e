"""Whether two recordings say the same words."""

import math

import numpy as np

from intona.alignment.features import Features
from intona.alignment.matching import ramp
from intona.alignment.syllables import find_syllables

_SAME_SENTENCE = 0.885  # the limit of the normalised distance
_WORD_ALLOWANCE = 0.3  # added to that limit for a single word
_SLOWNESS_ALLOWANCE, _MOST_SLOWNESS = 0.1, 3  # for each unit of log slowness, up to that many times slower
_SENTENCE_PAIR_FRAMES, _WORD_PAIR_FRAMES = 120, 80  # in the two recordings together

# Under these distances the words are clear. A short sentence comes nearer another by luck than a long one.
_MODEL_FRAMES, _CLEAR_DISTANCES = (45, 100, 125), (0.835, 0.855, 0.92)
_CLEAR_WORD = 1.0
_HALTING_FROM, _HALTING_TO, _HALTING_ALLOWANCE = 0.4, 1.1, 0.2  # in log slowness, and for each unit of it
_SHORTEST_SENTENCE_FRAMES, _LONGEST_WORD_FRAMES = 28, 55
_MOST_WORD_PAIR_SYLLABLES = 3  # in the two recordings together


def same_words(reference: Features, student: Features, distance: float, *, margin: float = 0) -> bool:
    """Whether two recordings at this normalised distance say the same thing, with `margin` to spare."""
    # A syllable in another tone and voice is as far away as another syllable, and must not be refused.
    limit = _SAME_SENTENCE + _WORD_ALLOWANCE * word_likeness_of(reference, student)
    return allowing_for_pace(reference, student, distance) + margin < limit


def clear_words(reference: Features, student: Features, distance: float) -> bool:
    """Whether hardly any other sentence would come as near as this normalised distance."""
    if distance < _CLEAR_DISTANCES[0]:
        return True
    if is_single_word(reference, student):
        return distance < _CLEAR_WORD
    # Pauses count here: they tell a halting learner from a fluent reader of other words.
    slowness = math.log((int(np.ptp(student.frames)) + 1) / (int(np.ptp(reference.frames)) + 1))
    halting = min(max(slowness, _HALTING_FROM), _HALTING_TO) - _HALTING_FROM
    limit = float(np.interp(len(reference.frames), _MODEL_FRAMES, _CLEAR_DISTANCES))
    return distance < limit + _HALTING_ALLOWANCE * halting


def is_single_word(reference: Features, student: Features) -> bool:
    """Three quick words last no longer than one slow syllable, so length alone does not tell."""
    if not _SHORTEST_SENTENCE_FRAMES <= len(reference.frames) <= _LONGEST_WORD_FRAMES:
        return len(reference.frames) < _SHORTEST_SENTENCE_FRAMES
    return len(find_syllables(reference)) + len(find_syllables(student)) <= _MOST_WORD_PAIR_SYLLABLES


def allowing_for_pace(reference: Features, student: Features, distance: float) -> float:
    """The learners whose sounds are farthest from the model's are also the slowest."""
    slowness = len(student.frames) / len(reference.frames)
    return distance - _SLOWNESS_ALLOWANCE * math.log(min(max(slowness, 1), _MOST_SLOWNESS))


def word_likeness_of(reference: Features, student: Features) -> float:
    """1 where the two hold up to 0.8 s of speech on average, falling to 0 at 1.2 s."""
    return ramp(
        len(reference.frames) + len(student.frames), zero_at=_SENTENCE_PAIR_FRAMES, one_at=_WORD_PAIR_FRAMES
    )
