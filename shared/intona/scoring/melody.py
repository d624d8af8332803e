"""Two melodies laid side by side at the moments that say the same thing."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from intona.alignment.features import PAUSE_SECONDS, STEP, Features, runs
from intona.alignment.matching import likely_frames
from intona.alignment.warping import Warp
from intona.arrays import Float32, Float64, Indices, Mask
from intona.jit import kernel
from intona.scoring import parameters as fitted
from intona.scoring.curves import blur, read_at, smooth

_LEAST_WEIGHT, _UNVOICED_SALIENCE = 1e-6, 1e-4
_CREAK_PROGRESS, _UNVOICED_PROGRESS = 0.5, 0.01  # what such a frame counts for in an even stretch of a word
_PROGRESS_SALIENCE = 0.15  # a frame with less counts in part

_PASSAGE_FRAMES = 300  # a longer model is scored a sentence at a time
_SHORTEST_SENTENCE_FRAMES = 50
_SKIP_FRAMES = 50  # of the model's words, the least that counts as left out
_SKIPPING_PACE = 0.4  # of the usual pace; the model's frames that go by faster were not said
_NEAR_FRAMES, _NEAR_SHARE = 3.5, 0.1  # a frame is covered if this share of the voice around it has a pitch


@dataclass(frozen=True)
class Skip:
    """A place where the student leaves out some of the model's words."""

    first: int  # the student's frames between which it happens
    last: int
    seconds: float  # of the model's speech


@dataclass(frozen=True)
class Sentence:
    frames: slice  # of the model's
    has_ending: bool  # false for a piece of a passage that runs on without a pause


@dataclass(frozen=True)
class Melodies:
    """Both melodies on the model's clock, so that the student's tempo drops out."""

    reference: Features
    student: Features
    # The arrays have a value for each of the model's frames.
    model: Float64  # semitones about the weighted mean of the sentence
    attempt: Float64
    weight: Float64  # 1 where both speakers are in a loud vowel, near 0 where either is unvoiced
    matching: Float64  # the student's frame; never decreases
    said: Mask  # false where the student skips words
    covered: Mask  # the student has a pitch at about this moment
    sentences: tuple[Sentence, ...]
    skips: tuple[Skip, ...]
    word_likeness: float  # 1 for a word of one or two syllables, 0 for a sentence

    @property
    def is_word(self) -> bool:
        return self.word_likeness > 1 / 2

    @property
    def pace(self) -> float:
        """The student's frames for each of the model's."""
        return len(self.student.frames) / len(self.reference.frames)


def lay_together(reference: Features, student: Features, warp: Warp, word_likeness: float) -> Melodies:
    """Put the student's melody on the model's clock, along an alignment from `align`."""
    pace = len(student.frames) / len(reference.frames)
    likely = np.maximum.accumulate(likely_frames(reference, student, warp))
    matching = evened(reference, student, likely, word_likeness)
    steady = np.arange(len(matching)) * pace
    gliding = steady + smooth(matching - steady, np.ones(len(matching)), fitted.TIMING_WIDTH)

    student_matching = models_frames(warp.path)
    skips = _skips(student_matching, pace)
    said = np.ones(len(matching), bool)
    for skip in skips:
        span = slice(int(student_matching[skip.first]), int(student_matching[skip.last]))
        said[span] = np.gradient(gliding)[span] > _SKIPPING_PACE * pace

    jerk = fitted.JERK_SEMITONES, fitted.JERK_IN_VOWEL
    ours, theirs = (_firmness(each.semitones, each.salience, *jerk) for each in (reference, student))
    voice = read_at(theirs, gliding)
    # Smoothed on the model's clock, or a slow reading would keep ripples that a quick one loses.
    sampled = read_at(student.semitones * (theirs + _UNVOICED_SALIENCE), gliding) / (
        voice + _UNVOICED_SALIENCE
    )
    model, attempt = (
        smooth(reference.semitones, ours, fitted.RIPPLE_WIDTH),
        smooth(sampled, voice, fitted.RIPPLE_WIDTH),
    )
    weight = said * (ours * voice) ** fitted.WEIGHT_EXPONENT + _LEAST_WEIGHT
    sentences = _sentences(reference)
    for sentence in sentences:
        share = weight[sentence.frames] / weight[sentence.frames].sum()
        for melody in model, attempt:
            melody[sentence.frames] -= share @ melody[sentence.frames]
    covered = blur(np.sign(voice), _NEAR_FRAMES) > _NEAR_SHARE
    return Melodies(
        reference,
        student,
        model,
        attempt,
        weight,
        matching,
        said,
        covered,
        sentences,
        skips,
        word_likeness,
    )


def models_frames(path: Indices) -> Float64:
    """For each of the student's frames, the mean of the model's that `path` gives it."""
    return np.asarray(np.bincount(path[:, 1], path[:, 0]) / np.bincount(path[:, 1]))


def evened(ours: Features, theirs: Features, matching: Float64, word_likeness: float) -> Float64:
    """`matching` gives, for each of our frames, theirs that sounds the same.

    One vowel sounds the same from end to end, so in a word only its own length can tell where a tone turns.
    """
    if not word_likeness:
        return matching
    evenly = np.interp(_progress(ours), _progress(theirs), np.arange(len(theirs.frames)))
    return np.asarray(matching + fitted.EVEN_TIMING_FOR_WORD * word_likeness * (evenly - matching))


@kernel()
def _firmness(semitones: Float32, salience: Float32, jerk_semitones: float, in_vowel: float) -> Float64:
    """Salience, less where a consonant jerks the pitch. How much of a jerk is tracked depends on the room."""
    jerks = np.zeros(len(salience))
    for frame in range(1, len(salience)):
        if salience[frame - 1] and salience[frame]:
            jerks[frame] = ((semitones[frame] - semitones[frame - 1]) / jerk_semitones) ** 2
            jerks[frame - 1] = max(jerks[frame - 1], jerks[frame])
    for frame in range(len(salience)):
        jerks[frame] = salience[frame] / (1 + jerks[frame] * (1 - salience[frame] + in_vowel))
    return jerks


def moments(melodies: Melodies) -> tuple[float, float, float]:
    """The variance of the model and of the attempt, and their covariance."""
    share = melodies.weight / melodies.weight.sum()
    model, attempt = melodies.model, melodies.attempt
    return float(share @ model**2), float(share @ attempt**2), float(share @ (model * attempt))


def _progress(features: Features) -> Float64:
    """The share of the voice that has passed at each frame."""
    voice = np.minimum(features.salience / _PROGRESS_SALIENCE, 1)
    passed = np.cumsum(voice + _CREAK_PROGRESS * features.creak + _UNVOICED_PROGRESS)
    return np.asarray((passed - passed[0]) / max(passed[-1] - passed[0], _LEAST_WEIGHT))


def _sentences(reference: Features) -> tuple[Sentence, ...]:
    """A passage is cut at its pauses, and evenly where it goes on too long without one."""
    count = len(reference.frames)
    cuts = [0]
    if count > _PASSAGE_FRAMES:
        for cut in (np.flatnonzero(np.diff(reference.frames) * STEP > PAUSE_SECONDS) + 1).tolist():
            if min(cut - cuts[-1], count - cut) >= _SHORTEST_SENTENCE_FRAMES:
                cuts.append(cut)
    sentences = []
    for start, end in pairwise([*cuts, count]):
        pieces = math.ceil((end - start) / _PASSAGE_FRAMES)
        edges = [start + (end - start) * piece // pieces for piece in range(pieces + 1)]
        sentences += [Sentence(slice(left, right), right == end) for left, right in pairwise(edges)]
    return tuple(sentences)


def _skips(matching: Float64, pace: float) -> tuple[Skip, ...]:
    """Where the model runs on by a second more than usual, within one second of the student's."""
    gained = matching - np.arange(len(matching)) / max(pace, 1)
    skips = []
    for first, end in runs(gained[_SKIP_FRAMES:] - gained[:-_SKIP_FRAMES] > _SKIP_FRAMES / min(pace, 1)):
        last = int(end) + _SKIP_FRAMES - 1
        skips.append(Skip(int(first), last, float(gained[last] - gained[first]) * STEP))
    return tuple(skips)
