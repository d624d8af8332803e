"""Whether two recordings say the same words."""

import math

import numpy as np

from intona.alignment.features import Features
from intona.alignment.matching import ramp
from intona.alignment.sounds import NETWORK_PART
from intona.alignment.syllables import find_syllables
from intona.alignment.warping import Warp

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
_SOUND_FRAMES = 3  # over which one speech sound turns into the next
_WORD_SOUNDS, _SENTENCE_SOUNDS = 7.5, 9  # two syllables have about 6.5 changes of sound, and three 10.5

# The distance of a short sentence is corrected by four more signs, each with a fitted weight.
_SHORT_SENTENCE_FRAMES, _SURELY_CLEAR = 62, 0.6
_PER_CLOSEST, _PER_NETWORK, _PER_LATE_GAIN, _PER_SLOWNESS = 0.84, 0.68, 0.35, 0.19
_OPENING_SHARE = 1 / 3
_CLEAR_SHORT_SENTENCE, _PER_LOG_FRAME = -0.077, 0.26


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
    limit = float(np.interp(len(reference.frames), _MODEL_FRAMES, _CLEAR_DISTANCES))
    return distance < limit + _HALTING_ALLOWANCE * _halting(reference, student)


def surely_same_words(reference: Features, student: Features, warp: Warp, luck: float) -> bool:
    """As `clear_words`, with a closer look at a short sentence. `luck` is added to the distance."""
    distance, count = warp.normalized + luck, len(reference.frames)
    is_doubtful = count <= _SHORT_SENTENCE_FRAMES and distance > _SURELY_CLEAR
    is_doubtful = is_doubtful and not _halting(reference, student) and word_likeness_by_sounds(reference) < 1
    if not is_doubtful or is_single_word(reference, student):
        return clear_words(reference, student, distance)
    ours, theirs = warp.path.T
    similarity = reference.sounds @ student.sounds.T
    # Where every sound has a close match somewhere, the voices are alike and any path is cheap.
    closest = np.average(similarity.max(axis=0), weights=student.weights)
    # The network is less swayed by like voices than the cepstra are.
    heard = np.einsum("ps,ps->p", reference.sounds[ours, NETWORK_PART], student.sounds[theirs, NETWORK_PART])
    network = 2 * np.average(heard, weights=reference.weights[ours] + student.weights[theirs])
    # The sentences of a drill often begin alike.
    opening, rest = np.split(similarity[ours, theirs], [int(_OPENING_SHARE * len(ours))])
    corrected = (
        distance
        + _PER_CLOSEST * closest
        - _PER_NETWORK * network
        - _PER_LATE_GAIN * (rest.mean() - opening.mean())
        - _PER_SLOWNESS * max(math.log(len(student.frames) / count), 0)
    )
    return bool(corrected < _CLEAR_SHORT_SENTENCE + _PER_LOG_FRAME * math.log(count))


def _halting(reference: Features, student: Features) -> float:
    """Pauses count here: they tell a halting learner from a fluent reader of other words."""
    slowness = math.log((int(np.ptp(student.frames)) + 1) / (int(np.ptp(reference.frames)) + 1))
    return min(max(slowness, _HALTING_FROM), _HALTING_TO) - _HALTING_FROM


def is_single_word(reference: Features, student: Features) -> bool:
    """Three quick words last no longer than one slow syllable, so length alone does not tell."""
    if not _SHORTEST_SENTENCE_FRAMES <= len(reference.frames) <= _LONGEST_WORD_FRAMES:
        return len(reference.frames) < _SHORTEST_SENTENCE_FRAMES
    return len(find_syllables(reference)) + len(find_syllables(student)) <= _MOST_WORD_PAIR_SYLLABLES


def word_likeness_by_sounds(features: Features) -> float:
    """1 for a word of one or two syllables, 0 for anything longer.

    A slow word lasts as long as a quick sentence, so this counts how often the sound changes.
    """
    alike = np.einsum("fs,fs->f", features.sounds[_SOUND_FRAMES:], features.sounds[:-_SOUND_FRAMES])
    sounds = float((1 - alike).sum()) / _SOUND_FRAMES
    return min(max((_SENTENCE_SOUNDS - sounds) / (_SENTENCE_SOUNDS - _WORD_SOUNDS), 0.0), 1.0)


def allowing_for_pace(reference: Features, student: Features, distance: float) -> float:
    """The learners whose sounds are farthest from the model's are also the slowest."""
    slowness = len(student.frames) / len(reference.frames)
    return distance - _SLOWNESS_ALLOWANCE * math.log(min(max(slowness, 1), _MOST_SLOWNESS))


def word_likeness_of(reference: Features, student: Features) -> float:
    """1 where the two hold up to 0.8 s of speech on average, falling to 0 at 1.2 s."""
    return ramp(
        len(reference.frames) + len(student.frames), zero_at=_SENTENCE_PAIR_FRAMES, one_at=_WORD_PAIR_FRAMES
    )
