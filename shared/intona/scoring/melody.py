"""Two melodies laid side by side at the moments that say the same thing, and how they differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from intona.alignment.features import STEP, Features, runs, times
from intona.alignment.matching import single_word
from intona.arrays import Float32, Float64, Indices

LEVEL_SEMITONES = 1.5  # a smaller movement is level
# Widths are the deviations of Gaussian windows, in frames at the model's pace.
_RIPPLE_WIDTH = 1  # what consonants do to the pitch
_STAIR_WIDTH = 1.5
_SYLLABLE_WIDTH = 3.5
_REGISTER_WIDTH = 60
_SENTENCE_FRAMES = 250  # a longer model is a passage
_SKIP_FRAMES = 50
_ENDING_FRAMES = 15
_FULL_RISE_SEMITONES = 4  # a higher rise says no more
_LOW_KNEE_SEMITONES = 3
# The same melody a little narrower or wider is only another voice. Much narrower, it loses its accents.
_LEAST_GAIN, _MOST_GAIN = 0.8, 1.5


@dataclass(frozen=True)
class Skip:
    """A place where the student leaves out some of the model's words."""

    first: int  # the student's frames between which it happens
    last: int
    seconds: float  # of the model's speech


@dataclass(frozen=True)
class Melodies:
    """Each array has one value for each of the student's spoken frames."""

    time: Float64  # seconds in the student's file
    reference_time: Float64  # never decreases
    reference: Float64  # semitones about the weighted mean
    student: Float64
    weight: Float64  # about 1 where both speakers are in a vowel, near 0 where either is unvoiced
    pace: float  # the student's frames for each of the model's
    word: float  # 1 for a single word, 0 for a sentence
    coverage: float  # the share of the model's melody for which the student has a pitch
    skips: tuple[Skip, ...]


@dataclass(frozen=True)
class Difference:
    shape: float  # 0 for the same melody, 1 for an unrelated one, 2 for its mirror image
    range_ratio: float  # the student's over the model's, drawn towards 1 where both hardly move
    departure: Float64  # semitones above the model, over about a syllable around each frame
    final_rise: float  # semitones by which the student's last rise exceeds the model's; a fall is no rise


def lay_together(reference: Features, student: Features, path: Indices) -> Melodies:
    """Put the model's melody on the student's clock, along a path from `align`."""
    pace = len(student.frames) / len(reference.frames)
    word = single_word(reference, student)
    matching = np.bincount(path[:, 1], path[:, 0]) / np.bincount(path[:, 1])
    if word:
        # One vowel sounds the same from end to end, so only its own length can tell where a tone turns.
        evenly = np.interp(_progress(student), _progress(reference), np.arange(len(reference.frames)))
        matching += 0.75 * word * (evenly - matching)

    def on_student_clock(values: Float64) -> Float64:
        return np.asarray(np.interp(matching, np.arange(len(values)), values), dtype=np.float64)

    model = on_student_clock(_smooth(reference.semitones, reference.salience, _RIPPLE_WIDTH))
    attempt = _smooth(student.semitones, student.salience, _RIPPLE_WIDTH * pace)
    in_both = on_student_clock(_blur(reference.salience, 2)) * student.salience
    weight = in_both ** (0.5 - 0.3 * word) + 1e-9  # a tone is told by its whole course, fading end and all
    weight /= np.sort(weight)[len(weight) * 3 // 4 :].mean()
    if passage := min(max(len(reference.frames) / _SENTENCE_FRAMES - 1, 0), 1):
        # Over a passage the level of a voice wanders, which is no part of any sentence's melody.
        model -= passage * _smooth(model, weight, _REGISTER_WIDTH * pace)
        attempt -= passage * _smooth(attempt, weight, _REGISTER_WIDTH * pace)

    # A path is a staircase, which would draw steps into the model's line in the overlay.
    own = np.arange(len(matching))
    gliding = own + gaussian_filter1d(matching - own, _STAIR_WIDTH, mode="nearest")
    reference_time = np.interp(gliding, np.arange(len(reference.frames)), times(reference))

    near_a_pitch = _blur(student.salience > 0, _SYLLABLE_WIDTH * pace)[path[:, 1]] > 0.1
    owed = reference.salience[path[:, 0]] / np.bincount(path[:, 0])[path[:, 0]] + 1e-9
    return Melodies(
        time=times(student),
        reference_time=np.maximum.accumulate(reference_time),
        reference=_centred(model, weight),
        student=_centred(attempt, weight),
        weight=weight,
        pace=pace,
        word=word,
        coverage=float(owed @ near_a_pitch / owed.sum()),
        skips=_skips(matching, pace),
    )


def difference(melodies: Melodies) -> Difference:
    weight = melodies.weight
    model, attempt = (_centred(_as_heard(tune), weight) for tune in (melodies.reference, melodies.student))
    model_power, attempt_power, _ = moments(model, attempt, weight)
    # Movements too small to hear neither agree nor disagree. Even a level tone wavers.
    slight = (0.25 + 0.4 * melodies.word) ** 2
    _, gap = _fit(model, attempt, weight, slight)
    # Fit again on the parts that agree, so that one wrong accent does not tilt the rest of a sentence.
    gain, gap = _fit(model, attempt, weight / (1 + (1 - melodies.word) * gap**2) ** 2, slight)

    width = _SYLLABLE_WIDTH * melodies.pace
    # The mean absolute deviation, scaled to match a standard deviation: one deep fall moves it less.
    model_range, attempt_range = (1.25 * weight @ np.abs(tune) / weight.sum() for tune in (model, attempt))
    last = ending(melodies)
    model_rise, attempt_rise = (
        min(max(movement(tune[last], weight[last]), 0), _FULL_RISE_SEMITONES)
        for tune in (melodies.reference, melodies.student)
    )
    return Difference(
        shape=float(weight @ gap**2 / weight.sum()) / (gain**2 * model_power + attempt_power + 2 * slight),
        range_ratio=float(np.sqrt((attempt_range**2 + slight) / (model_range**2 + slight))),
        # The added 0.2 fades a departure that rests on a few faint frames.
        departure=_blur(gap * weight, width) / (_blur(weight, width) + 0.2),
        final_rise=attempt_rise - model_rise,
    )


def _fit(model: Float64, attempt: Float64, weight: Float64, slight: float) -> tuple[float, Float64]:
    """The gain that brings the model's melody closest to the attempt, and the semitones left over."""
    model, attempt = _centred(model, weight), _centred(attempt, weight)
    power, _, shared = moments(model, attempt, weight)
    gain = min(max((shared + slight) / (power + slight), _LEAST_GAIN), _MOST_GAIN)
    return gain, attempt - gain * model


def ending(melodies: Melodies) -> NDArray[np.intp]:
    """The frames of the last 0.3 s of vowel."""
    frames = heard(melodies)
    weight = melodies.weight[frames]
    return np.extract(weight.sum() - np.cumsum(weight) < _ENDING_FRAMES * melodies.pace, frames)


def heard(melodies: Melodies) -> NDArray[np.intp]:
    """The frames in which both speakers have a pitch. Never empty."""
    return np.flatnonzero(melodies.weight > 0.05)


def moments(model: Float64, attempt: Float64, weight: Float64) -> tuple[float, float, float]:
    """The two variances and the covariance of centred melodies."""
    share = weight / weight.sum()
    return float(share @ model**2), float(share @ attempt**2), float(share @ (model * attempt))


def movement(semitones: Float32 | Float64, weight: Float32 | Float64) -> float:
    """Semitones from the start of a stretch to its end, by the line that fits it best. Rises are positive."""
    share = weight.astype(np.float64) + 1e-12
    share /= share.sum()
    position = np.cumsum(share) - share / 2 - 0.5
    return float(share @ (position * semitones) / (share @ position**2 + 1e-12))


def closing_movement(semitones: Float32 | Float64, weight: Float32 | Float64) -> float:
    """The largest movement that lasts to the end of a stretch, in the direction of its second half.

    A line through the whole would call a rise and then a fall level, where a listener hears the fall.
    """
    starts = (0, len(weight) // 4, len(weight) // 2)
    moves = [movement(semitones[start:], weight[start:]) for start in starts]
    if abs(moves[-1]) > LEVEL_SEMITONES:
        moves = [move for move in moves if move * moves[-1] > 0]
    return max(moves, key=abs)


def final_movement(features: Features) -> float | None:
    """The closing movement of the last 0.4 s of voice. None where there is too little of it."""
    voiced = np.flatnonzero(features.salience)[-round(0.4 / STEP) :]
    return (
        closing_movement(features.semitones[voiced], features.salience[voiced]) if len(voiced) > 2 else None
    )


def _skips(matching: Float64, pace: float) -> tuple[Skip, ...]:
    """Where the model runs on by a second more than usual, within one second of the student's."""
    gained = matching - np.arange(len(matching)) / max(pace, 1)
    skips = []
    for first, end in runs(gained[_SKIP_FRAMES:] - gained[:-_SKIP_FRAMES] > _SKIP_FRAMES / min(pace, 1)):
        last = int(end) + _SKIP_FRAMES - 1
        skips.append(Skip(int(first), last, float(gained[last] - gained[first]) * STEP))
    return tuple(skips)


def _as_heard(semitones: Float64) -> Float64:
    """How far a voice sinks in a fall depends on the voice, so depth counts for less than height."""
    return np.where(
        semitones < 0, _LOW_KNEE_SEMITONES * np.arcsinh(semitones / _LOW_KNEE_SEMITONES), semitones
    )


def _progress(features: Features) -> Float64:
    """The share of the voiced frames that has passed at each frame."""
    passed = np.cumsum((features.salience > 0) + 0.01)
    return np.asarray((passed - passed[0]) / max(passed[-1] - passed[0], 1e-9))


def _centred(semitones: Float64, weight: Float64) -> Float64:
    return semitones - float(weight @ semitones / weight.sum())


def _smooth(semitones: Float32 | Float64, salience: Float32 | Float64, width: float) -> Float64:
    return _blur(semitones * (salience + 1e-5), width) / _blur(salience + 1e-5, width)


def _blur(values: np.ndarray, width: float) -> Float64:
    # The cap keeps a word against a five-minute reading from asking for an enormous window.
    return np.asarray(gaussian_filter1d(values, min(width, 200), output=np.float64, mode="constant"))
