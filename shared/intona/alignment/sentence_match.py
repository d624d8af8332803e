"""Whether two recordings say the same words."""

import math

from intona.alignment.features import Features
from intona.alignment.matching import ramp

_SAME_SENTENCE = 0.885  # the limit of the normalised distance
_WORD_ALLOWANCE = 0.3  # added to that limit for a single word
_SLOWNESS_ALLOWANCE, _MOST_SLOWNESS = 0.1, 3  # for each unit of log slowness, up to that many times slower
_SENTENCE_PAIR_FRAMES, _WORD_PAIR_FRAMES = 120, 80  # in the two recordings together


def same_words(reference: Features, student: Features, distance: float, *, margin: float = 0) -> bool:
    """Whether two recordings at this normalised distance say the same thing, with `margin` to spare."""
    # A syllable in another tone and voice is as far away as another syllable, and must not be refused.
    limit = _SAME_SENTENCE + _WORD_ALLOWANCE * word_likeness_of(reference, student)
    return allowing_for_pace(reference, student, distance) + margin < limit


def allowing_for_pace(reference: Features, student: Features, distance: float) -> float:
    """The learners whose sounds are farthest from the model's are also the slowest."""
    slowness = len(student.frames) / len(reference.frames)
    return distance - _SLOWNESS_ALLOWANCE * math.log(min(max(slowness, 1), _MOST_SLOWNESS))


def word_likeness_of(reference: Features, student: Features) -> float:
    """1 where the two hold up to 0.8 s of speech on average, falling to 0 at 1.2 s."""
    return ramp(
        len(reference.frames) + len(student.frames), zero_at=_SENTENCE_PAIR_FRAMES, one_at=_WORD_PAIR_FRAMES
    )
