"""The score: six faults of each sentence, weighted and added up. docs/scoring.md gives the reasons."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from intona.alignment.features import STEP, times
from intona.arrays import Float64
from intona.measures import PointsLost
from intona.scoring.curves import blur, direction
from intona.scoring.endings import ending_height
from intona.scoring.melody import Melodies, Sentence

FULL_SCORE = 100
_STEEPNESS = 3  # faults of 1 score 50; this says how fast the score falls around there


class _Weights(NamedTuple):
    movement: float
    steps: float
    heights: float
    ending: float
    worst_place: float
    liveliness: float
    slight: float  # multiplies the movements that are too small to hear


_SENTENCE = _Weights(
    movement=0.65, steps=0.35, heights=0.2, ending=1.2, worst_place=0.3, liveliness=0.5, slight=1
)
# In a word every movement is a tone, and there is no room for steps. Even a level tone wavers.
_WORD = _Weights(
    movement=1.4, steps=0, heights=0.45, ending=1.6, worst_place=0.9, liveliness=0.5, slight=2.75
)

_LOW_KNEE_SEMITONES = 1.5  # below the mean, where more depth starts to count for less
_FREE_RANGE_RATIO = 1.1  # a melody this much wider or narrower is only another voice
_LEAST_RANGE_SEMITONES = 0.25
_GLIDE_REACH, _GLIDE_SEMITONES = 2, 1  # frames to each side, and the change over them that is clear
_STEP_REACH, _STEP_SEMITONES = 15, 4
_SLIGHT_DIRECTION, _SLIGHT_HEIGHT = 0.07, 0.2  # mean squares that neither agree nor disagree
_STILL_MOTION = 0.05  # of a voice that does not move
_LIVELIER_SHARE = 0.5  # moving more than the model counts this much of moving less
_SYLLABLE_WIDTH = 4  # frames
_FAINT_WEIGHT = 0.2  # fades a departure that rests on a few faint frames
_WORST_PLACE_SEMITONES, _MOST_WORST_PLACE = 4, 3
_ENDING_EXPONENT = 1.25
_ENDING_FRAMES = 50  # in a longer sentence the ending is a smaller part
_LAST_WORD_FRAMES = 10  # of voice; a span that reaches into these answers for the ending
LEAST_COVERAGE, _COVERAGE_WEIGHT = 0.6, 4  # a pitch for less than this share of the melody is a fault


class Parts(NamedTuple):
    """Weighted faults. Each is 0 for the model itself."""

    movement: float
    shape: float
    ending: float
    worst_place: float
    liveliness: float
    voice: float


@dataclass(frozen=True)
class SentenceFaults:
    """Each array has a value for each of the sentence's frames in the model."""

    frames: slice
    size: int  # its frames that were said
    parts: Parts
    movement: Float64  # the weighted mean is `parts.movement`
    shape: Float64  # likewise
    place: Float64  # the largest is `parts.worst_place`
    motion_ratio: float  # how much the attempt rises and falls within syllables, over the model
    coverage: float  # the share of the model's melody for which the student has a pitch

    @property
    def score(self) -> float:
        return _score(sum(self.parts))


@dataclass(frozen=True)
class Faults:
    melodies: Melodies
    sentences: tuple[SentenceFaults, ...]
    completeness: float

    @property
    def score(self) -> float:
        return self.completeness * float(self._shares @ [each.score for each in self.sentences])

    @property
    def points_lost(self) -> PointsLost:
        """Each sentence's loss is shared among its faults by their size."""
        lost = np.zeros(len(Parts._fields))
        for share, each in zip(self._shares, self.sentences, strict=True):
            if total := sum(each.parts):
                lost += np.array(each.parts) * (self.completeness * share * (FULL_SCORE - each.score) / total)
        points = {name: round(value, 1) for name, value in zip(Parts._fields, lost.tolist(), strict=True)}
        return PointsLost(**points, left_out=round(FULL_SCORE * (1 - self.completeness), 1))

    @property
    def _shares(self) -> Float64:
        sizes = np.array([max(each.size, 1) for each in self.sentences])
        return np.asarray(sizes / sizes.sum())


def find_faults(melodies: Melodies, completeness: float) -> Faults:
    likeness = melodies.word_likeness
    weights = _Weights(
        *(ours + likeness * (word - ours) for ours, word in zip(_SENTENCE, _WORD, strict=True))
    )
    sentences = (_sentence_faults(melodies, sentence, weights) for sentence in melodies.sentences)
    return Faults(melodies, tuple(sentences), completeness)


def span_score(faults: Faults, start: float, end: float) -> float | None:
    """The score, from 0 to 100, of the model's seconds from `start` to `end`, such as a word.

    It is on the scale of the whole score, from the faults that lie in the span. None if the attempt
    leaves the span out, or the model says nothing in it.
    """
    melodies = faults.melodies
    first, stop = times(melodies.reference).searchsorted((start - STEP / 2, end + STEP / 2)).tolist()
    scores, sizes = [], []
    for sentence in faults.sentences:
        frames = slice(max(first, sentence.frames.start), min(stop, sentence.frames.stop))
        if size := np.count_nonzero(melodies.said[frames]):
            own = slice(frames.start - sentence.frames.start, frames.stop - sentence.frames.start)
            weight = melodies.weight[frames]
            salience = melodies.reference.salience
            is_last = np.count_nonzero(salience[frames.stop : sentence.frames.stop]) < _LAST_WORD_FRAMES
            fault = (
                weight @ (sentence.movement[own] + sentence.shape[own]) / weight.sum()
                + sentence.place[own].max()
                + sentence.parts.ending * is_last
                + sentence.parts.liveliness
                + sentence.parts.voice
            )
            scores.append(_score(fault))
            sizes.append(size)
    return round(float(np.average(scores, weights=sizes)), 1) if scores else None


def _score(fault: float) -> float:
    return float(FULL_SCORE / (1 + fault**_STEEPNESS))


def _sentence_faults(melodies: Melodies, sentence: Sentence, weights: _Weights) -> SentenceFaults:
    frames = sentence.frames
    weight = melodies.weight[frames]
    share = weight / weight.sum()
    pair = _as_heard(melodies.model[frames], melodies.attempt[frames], share)
    glides = [direction(melody, _GLIDE_REACH, _GLIDE_SEMITONES) for melody in pair]
    steps = [direction(melody, _STEP_REACH, _STEP_SEMITONES) for melody in pair]
    movement = weights.movement * _disagreement(glides, share, _SLIGHT_DIRECTION * weights.slight)
    shape = weights.steps * _disagreement(steps, share, _SLIGHT_DIRECTION * weights.slight)
    shape += weights.heights * _disagreement(pair, share, _SLIGHT_HEIGHT * weights.slight)

    place = (departure(pair[1] - pair[0], weight) / _WORST_PLACE_SEMITONES) ** 2
    place *= weights.worst_place / (1 + place / _MOST_WORST_PLACE)
    model_motion, attempt_motion = (float(share @ np.abs(glide)) + _STILL_MOTION for glide in glides)
    livelier = math.log(attempt_motion / model_motion)
    wanted = melodies.reference.salience[frames] * melodies.said[frames]
    coverage = float(wanted @ melodies.covered[frames] / wanted.sum()) if wanted.any() else 1.0
    parts = Parts(
        movement=float(share @ movement),
        shape=float(share @ shape),
        ending=weights.ending * _ending_fault(melodies, frames) if sentence.has_ending else 0.0,
        worst_place=float(place.max()),
        liveliness=weights.liveliness * max(-livelier, _LIVELIER_SHARE * livelier),
        voice=_COVERAGE_WEIGHT * max(LEAST_COVERAGE - coverage, 0),
    )
    size = int(np.count_nonzero(melodies.said[frames]))
    return SentenceFaults(frames, size, parts, movement, shape, place, math.exp(livelier), coverage)


def departure(gap: Float64, weight: Float64) -> Float64:
    """The semitones of `gap` that last for about a syllable around each frame."""
    return blur(gap * weight, _SYLLABLE_WIDTH) / (blur(weight, _SYLLABLE_WIDTH) + _FAINT_WEIGHT)


def _as_heard(model: Float64, attempt: Float64, share: Float64) -> list[Float64]:
    """Both melodies without what depends on the voice: the depth of its falls, and a little of its range."""
    pair = []
    for melody in model, attempt:
        depth = _LOW_KNEE_SEMITONES * np.arcsinh(np.minimum(melody, 0) / _LOW_KNEE_SEMITONES)
        heard = np.maximum(melody, 0) + depth
        pair.append(heard - share @ heard)
    model_range, attempt_range = (float(share @ np.abs(melody)) + _LEAST_RANGE_SEMITONES for melody in pair)
    gain = math.sqrt(min(max(attempt_range / model_range, 1 / _FREE_RANGE_RATIO), _FREE_RANGE_RATIO))
    return [pair[0] * gain, pair[1] / gain]


def _disagreement(pair: list[Float64], share: Float64, slight: float) -> Float64:
    """Its weighted mean is 0 for like curves, 2 for opposite ones, and 1 for unrelated ones.

    A curve that stays at 0 also gets 1, so keeping still is no safer than guessing.
    """
    model, attempt = pair
    return np.asarray((model - attempt) ** 2 / (share @ (model**2 + attempt**2) + slight))


def _ending_fault(melodies: Melodies, frames: slice) -> float:
    count = len(melodies.matching)
    own = slice(
        round(melodies.matching[frames.start]) if frames.start else 0,
        round(melodies.matching[frames.stop - 1]) + 1 if frames.stop < count else None,
    )
    model = ending_height(melodies.reference, melodies.reference_pitch, frames, 1)
    attempt = ending_height(melodies.student, melodies.student_pitch, own, melodies.pace)
    share = min(_ENDING_FRAMES / (frames.stop - frames.start), 1)
    return float((share * abs(model - attempt) / 2) ** _ENDING_EXPONENT)
