"""The score: six faults of each sentence, weighted and added up. docs/scoring.md gives the reasons."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from operator import mul
from typing import NamedTuple

import numpy as np

from intona.alignment.features import STEP, times
from intona.arrays import Float64
from intona.measures import PointsLost
from intona.scoring import parameters as fitted
from intona.scoring.curves import blur, direction, valleys
from intona.scoring.endings import ending_height
from intona.scoring.melody import Melodies, Sentence

FULL_SCORE = 100
_PLUNGE_REACH, _PHRASE_GAP_FRAMES = 20, 5  # frames to each side of a valley, and those that part two phrases
_LAST_WORD_FRAMES = 10  # of voice; a span that reaches into these answers for the ending


class Parts(NamedTuple):
    """Weighted faults. Each is 0 for the model itself."""

    movement: float
    shape: float
    ending: float
    worst_place: float
    liveliness: float
    voice: float

    @property
    def burdens(self) -> Float64:
        """What each part weighs on the score. Small faults all over are natural until they add up.

        The worst place stands apart, so that one gross error tells even where all else is right.
        """
        spread = np.array(self._replace(worst_place=0))
        alone = np.array(self) - spread
        return np.asarray(spread * spread.sum() ** (fitted.STEEPNESS - 1) + alone)

    @property
    def score(self) -> float:
        spread = sum(self) - self.worst_place
        return float(FULL_SCORE / (1 + spread**fitted.STEEPNESS + self.worst_place))


@dataclass(frozen=True)
class SentenceFaults:
    """Each array has a value for each of the sentence's frames in the model."""

    frames: slice
    size: int  # its frames that were said
    parts: Parts
    share: Float64  # adds up to 1
    movement: Float64  # the mean by `share` is `parts.movement`
    shape: Float64  # likewise
    place: Float64  # the largest is `parts.worst_place`
    motion_ratio: float  # how much the attempt rises and falls within syllables, over the model
    coverage: float  # the share of the model's melody for which the student has a pitch

    @cached_property
    def by_frame(self) -> list[list[float]]:
        """The share, the movement and the shape times it, and the place. A word's few sum faster in lists."""
        weighed = self.share, self.share * self.movement, self.share * self.shape, self.place
        return [values.tolist() for values in weighed]


@dataclass(frozen=True)
class Faults:
    melodies: Melodies
    sentences: tuple[SentenceFaults, ...]
    completeness: float

    @property
    def score(self) -> float:
        return self.completeness * float(self.shares @ [each.parts.score for each in self.sentences])

    @property
    def points_lost(self) -> PointsLost:
        """What a sentence loses is its score times its burdens, so each burden has its share."""
        lost = np.zeros(len(Parts._fields))
        for share, each in zip(self.shares, self.sentences, strict=True):
            lost += each.parts.burdens * (self.completeness * share * each.parts.score)
        points = {name: round(value, 1) for name, value in zip(Parts._fields, lost.tolist(), strict=True)}
        return PointsLost(**points, left_out=round(FULL_SCORE * (1 - self.completeness), 1))

    @cached_property
    def shares(self) -> Float64:
        """Of the score, for each sentence."""
        sizes = np.array([max(each.size, 1) for each in self.sentences])
        return np.asarray(sizes / sizes.sum())

    @cached_property
    def frames(self) -> tuple[list[float], list[bool], list[bool]]:
        """Of each of the model's: its second, whether it was said, and whether it has a pitch."""
        model = self.melodies.reference
        return times(model).tolist(), self.melodies.said.tolist(), (model.salience > 0).tolist()


def find_faults(melodies: Melodies, completeness: float) -> Faults:
    likeness = melodies.word_likeness
    weights = fitted.Weights(
        *(ours + likeness * (word - ours) for ours, word in zip(fitted.SENTENCE, fitted.WORD, strict=True))
    )
    sentences = (_sentence_faults(melodies, sentence, weights) for sentence in melodies.sentences)
    return Faults(melodies, tuple(sentences), completeness)


def span_score(faults: Faults, start: float, end: float) -> float | None:
    """The score, from 0 to 100, of the model's seconds from `start` to `end`, such as a word.

    It is on the scale of the whole score, from the faults that lie in the span. None if the attempt
    leaves the span out, or the model says nothing in it.
    """
    seconds, said, voiced = faults.frames
    first, stop = bisect_left(seconds, start - STEP / 2), bisect_left(seconds, end + STEP / 2)
    scores, sizes = [], []
    for sentence in faults.sentences:
        frames = slice(max(first, sentence.frames.start), min(stop, sentence.frames.stop))
        if size := sum(said[frames]):
            own = slice(frames.start - sentence.frames.start, frames.stop - sentence.frames.start)
            share, movement, shape, place = (values[own] for values in sentence.by_frame)
            is_last = sum(voiced[frames.stop : sentence.frames.stop]) < _LAST_WORD_FRAMES
            parts = sentence.parts._replace(
                movement=sum(movement) / sum(share),
                shape=sum(shape) / sum(share),
                ending=sentence.parts.ending * is_last,
                worst_place=max(place),
            )
            scores.append(parts.score)
            sizes.append(size)
    return round(float(sum(map(mul, scores, sizes)) / sum(sizes)), 1) if scores else None


def _sentence_faults(melodies: Melodies, sentence: Sentence, weights: fitted.Weights) -> SentenceFaults:
    frames = sentence.frames
    weight = melodies.weight[frames]
    share = weight * (1 + fitted.LATE_WEIGHT / len(weight) * np.arange(len(weight)))
    share /= share.sum()
    pair = [_as_heard(melody[frames], share) for melody in (melodies.model, melodies.attempt)]
    glides = [direction(melody, fitted.GLIDE_REACH, fitted.GLIDE_SEMITONES) for melody in pair]
    steps = [direction(melody, fitted.STEP_REACH, fitted.STEP_SEMITONES) for melody in pair]
    movement = weights.movement * _disagreement(glides, share, fitted.SLIGHT_DIRECTION * weights.slight)
    shape = weights.steps * _disagreement(steps, share, fitted.SLIGHT_DIRECTION * weights.slight)
    shape += weights.heights * _disagreement(pair, share, fitted.SLIGHT_HEIGHT * weights.slight)

    gap = pair[1] - pair[0]
    # One wrong peak lifts the mean. Measured from the parts that agree, it keeps its whole height.
    agreeing = share / (1 + gap**2) ** 2
    gap -= agreeing @ gap / agreeing.sum()
    place = (np.abs(departure(gap, weight)) / fitted.WORST_PLACE_SEMITONES) ** fitted.WORST_PLACE_EXPONENT
    place = np.maximum(place, _plunges(melodies, frames))
    place *= weights.worst_place / (1 + place / fitted.MOST_WORST_PLACE)
    model_motion, attempt_motion = (float(share @ np.abs(glide)) + fitted.STILL_MOTION for glide in glides)
    livelier = math.log(attempt_motion / model_motion)
    wanted = melodies.reference.salience[frames] * melodies.said[frames]
    coverage = float(wanted @ melodies.covered[frames] / wanted.sum()) if wanted.any() else 1.0
    parts = Parts(
        movement=float(share @ movement),
        shape=float(share @ shape),
        ending=weights.ending * _ending_fault(melodies, frames) if sentence.has_ending else 0.0,
        worst_place=float(place.max()),
        liveliness=max(-fitted.DULLER_WEIGHT * livelier, fitted.LIVELIER_WEIGHT * livelier),
        voice=fitted.COVERAGE_WEIGHT * max(fitted.LEAST_COVERAGE - coverage, 0),
    )
    size = int(np.count_nonzero(melodies.said[frames]))
    return SentenceFaults(frames, size, parts, share, movement, shape, place, math.exp(livelier), coverage)


def departure(gap: Float64, weight: Float64) -> Float64:
    """The semitones of `gap` that last for about a syllable around each frame."""
    return blur(gap * weight, fitted.SYLLABLE_WIDTH) / (
        blur(weight, fitted.SYLLABLE_WIDTH) + fitted.FAINT_WEIGHT
    )


def _plunges(melodies: Melodies, frames: slice) -> Float64:
    """Depth counts in full where the student's voice dives under the model's and comes straight back."""
    moments, attempt = melodies.reference.frames[frames], melodies.attempt[frames]
    phrases = np.zeros_like(moments)
    np.cumsum(moments[1:] - moments[:-1] > _PHRASE_GAP_FRAMES, out=phrases[1:])
    depth = np.minimum(
        valleys(attempt, phrases, _PLUNGE_REACH), np.maximum(melodies.model[frames] - attempt, 0)
    )
    return (departure(depth, melodies.weight[frames]) / fitted.PLUNGE_SEMITONES) ** fitted.PLUNGE_EXPONENT


def _as_heard(melody: Float64, share: Float64) -> Float64:
    """How far a voice sinks in a fall depends on the voice, so depth counts for less than height."""
    depth = fitted.LOW_KNEE_SEMITONES * np.arcsinh(np.minimum(melody, 0) / fitted.LOW_KNEE_SEMITONES)
    heard = np.maximum(melody, 0) + depth
    return np.asarray(heard - share @ heard)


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
    model = ending_height(melodies.reference, frames, 1)
    attempt = ending_height(melodies.student, own, melodies.pace)
    share = min(fitted.ENDING_FRAMES / (frames.stop - frames.start), 1)
    return float((share * abs(model - attempt) / 2) ** fitted.ENDING_EXPONENT)
