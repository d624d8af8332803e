"""Two melodies laid side by side at the moments that say the same thing."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from intona.alignment.features import PAUSE_SECONDS, STEP, Features, runs
from intona.arrays import Float64, Indices, Mask
from intona.scoring.curves import blur, read_at, smooth

# A width is the deviation of a Gaussian window, in frames.
_RIPPLE_WIDTH = 1.6  # what consonants do to the pitch
_TIMING_WIDTH = 5  # within a syllable, an alignment by sounds is mostly chance
_WEIGHT_EXPONENT = 0.8  # of the product of the two speakers' salience
_LEAST_WEIGHT, _UNVOICED_SALIENCE = 1e-6, 1e-3

_SOUND_FRAMES = 3  # over which one speech sound turns into the next
_WORD_SOUNDS, _SENTENCE_SOUNDS = 7.5, 9  # two syllables have about 6.5 changes of sound, and three 10.5
_EVEN_TIMING_FOR_WORD = 0.5  # how far the alignment gives way to an even stretch of the voice
_CREAK_PROGRESS, _UNVOICED_PROGRESS = 0.5, 0.01  # what such a frame counts for in that stretch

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
    reference_pitch: Float64  # for each speaker's own frames, without the ripples that consonants make
    student_pitch: Float64
    # The other arrays have a value for each of the model's frames.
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


def lay_together(reference: Features, student: Features, path: Indices, word_likeness: float) -> Melodies:
    """Put the student's melody on the model's clock, along a path from `align`."""
    pace = len(student.frames) / len(reference.frames)
    matching = matching_frames(reference, student, path, word_likeness)
    steady = np.arange(len(matching)) * pace
    gliding = steady + smooth(matching - steady, np.ones(len(matching)), _TIMING_WIDTH)

    student_matching = np.bincount(path[:, 1], path[:, 0]) / np.bincount(path[:, 1])
    skips = _skips(student_matching, pace)
    said = np.ones(len(matching), bool)
    for skip in skips:
        span = slice(int(student_matching[skip.first]), int(student_matching[skip.last]))
        said[span] = np.gradient(gliding)[span] > _SKIPPING_PACE * pace

    reference_pitch = smooth(reference.semitones, reference.salience, _RIPPLE_WIDTH)
    student_pitch = smooth(student.semitones, student.salience, _RIPPLE_WIDTH)
    voice = read_at(student.salience, gliding)
    # Smoothed on the model's clock, or a slow reading would keep ripples that a quick one loses.
    firm = student.salience + _UNVOICED_SALIENCE
    sampled = read_at(student.semitones * firm, gliding) / (voice + _UNVOICED_SALIENCE)
    model, attempt = reference_pitch.copy(), smooth(sampled, voice, _RIPPLE_WIDTH)
    weight = said * (reference.salience * voice) ** _WEIGHT_EXPONENT + _LEAST_WEIGHT
    sentences = _sentences(reference)
    for sentence in sentences:
        share = weight[sentence.frames] / weight[sentence.frames].sum()
        for melody in model, attempt:
            melody[sentence.frames] -= share @ melody[sentence.frames]
    covered = blur(np.sign(voice), _NEAR_FRAMES) > _NEAR_SHARE
    return Melodies(
        reference,
        student,
        reference_pitch,
        student_pitch,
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


def matching_frames(ours: Features, theirs: Features, path: Indices, word_likeness: float) -> Float64:
    """For each of our frames, theirs that says the same. Our frames are the first column of `path`."""
    matching = np.bincount(path[:, 0], path[:, 1]) / np.bincount(path[:, 0])
    if word_likeness:
        # One vowel sounds the same from end to end, so only its own length can tell where a tone turns.
        evenly = np.interp(_progress(ours), _progress(theirs), np.arange(len(theirs.frames)))
        matching += _EVEN_TIMING_FOR_WORD * word_likeness * (evenly - matching)
    return np.asarray(matching, np.float64)


def word_likeness_by_sounds(features: Features) -> float:
    """1 for a word of one or two syllables, 0 for anything longer.

    A slow word lasts as long as a quick sentence, so this counts how often the sound changes.
    """
    alike = np.einsum("fs,fs->f", features.sounds[_SOUND_FRAMES:], features.sounds[:-_SOUND_FRAMES])
    sounds = float((1 - alike).sum()) / _SOUND_FRAMES
    return min(max((_SENTENCE_SOUNDS - sounds) / (_SENTENCE_SOUNDS - _WORD_SOUNDS), 0.0), 1.0)


def moments(melodies: Melodies) -> tuple[float, float, float]:
    """The variance of the model and of the attempt, and their covariance."""
    share = melodies.weight / melodies.weight.sum()
    model, attempt = melodies.model, melodies.attempt
    return float(share @ model**2), float(share @ attempt**2), float(share @ (model * attempt))


def _progress(features: Features) -> Float64:
    """The share of the voice that has passed at each frame."""
    passed = np.cumsum((features.salience > 0) + _CREAK_PROGRESS * features.creak + _UNVOICED_PROGRESS)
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
