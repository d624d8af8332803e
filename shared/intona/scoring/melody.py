"""Two melodies laid side by side at the moments that say the same thing, and how they differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from intona.alignment.features import STEP, Features, runs, times
from intona.alignment.sentence_match import word_likeness_of
from intona.arrays import Float32, Float64, Indices
from intona.scoring import parameters

_DEVIATION_PER_MEAN_DISTANCE = 1.25  # in a normal distribution
_WIDEST_BLUR = 200  # keeps a word against a five-minute reading from asking for an enormous window
# These keep a sum of weights above 0.
_LEAST_SALIENCE, _LEAST_WEIGHT, _TINY = 1e-5, 1e-9, 1e-12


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
    word_likeness: float  # 1 for a single word, 0 for a sentence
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
    word_likeness = word_likeness_of(reference, student)
    matching = np.bincount(path[:, 1], path[:, 0]) / np.bincount(path[:, 1])
    if word_likeness:
        # One vowel sounds the same from end to end, so only its own length can tell where a tone turns.
        evenly = np.interp(_progress(student), _progress(reference), np.arange(len(reference.frames)))
        matching += parameters.EVEN_TIMING_FOR_WORD * word_likeness * (evenly - matching)

    def on_student_clock(values: Float64) -> Float64:
        return np.asarray(np.interp(matching, np.arange(len(values)), values), dtype=np.float64)

    model = on_student_clock(_smooth(reference.semitones, reference.salience, parameters.RIPPLE_WIDTH))
    attempt = _smooth(student.semitones, student.salience, parameters.RIPPLE_WIDTH * pace)
    in_both = on_student_clock(_blur(reference.salience, parameters.SALIENCE_WIDTH)) * student.salience
    # A tone is told by its whole course, fading end and all.
    exponent = parameters.WEIGHT_EXPONENT + parameters.WEIGHT_EXPONENT_FOR_WORD * word_likeness
    weight = in_both**exponent + _LEAST_WEIGHT
    weight /= np.sort(weight)[int(len(weight) * parameters.FULL_WEIGHT_QUANTILE) :].mean()
    if passage := min(max(len(reference.frames) / parameters.SENTENCE_FRAMES - 1, 0), 1):
        # Over a passage the level of a voice wanders, which is no part of any sentence's melody.
        model -= passage * _smooth(model, weight, parameters.REGISTER_WIDTH * pace)
        attempt -= passage * _smooth(attempt, weight, parameters.REGISTER_WIDTH * pace)

    # A path is a staircase, which would draw steps into the model's line in the overlay.
    own = np.arange(len(matching))
    gliding = own + gaussian_filter1d(matching - own, parameters.STAIR_WIDTH, mode="nearest")
    reference_time = np.interp(gliding, np.arange(len(reference.frames)), times(reference))

    voiced_share = _blur(student.salience > 0, parameters.SYLLABLE_WIDTH * pace)
    near_a_pitch = voiced_share[path[:, 1]] > parameters.COVERED_SHARE
    model_salience = reference.salience[path[:, 0]] / np.bincount(path[:, 0])[path[:, 0]] + _LEAST_WEIGHT
    return Melodies(
        time=times(student),
        reference_time=np.maximum.accumulate(reference_time),
        reference=_centred(model, weight),
        student=_centred(attempt, weight),
        weight=weight,
        pace=pace,
        word_likeness=word_likeness,
        coverage=float(model_salience @ near_a_pitch / model_salience.sum()),
        skips=_skips(matching, pace),
    )


def difference(melodies: Melodies) -> Difference:
    weight = melodies.weight
    model, attempt = (_centred(_as_heard(tune), weight) for tune in (melodies.reference, melodies.student))
    model_power, attempt_power, _ = moments(model, attempt, weight)
    # Movements too small to hear neither agree nor disagree. Even a level tone wavers.
    slight = (
        parameters.SLIGHT_SEMITONES + parameters.SLIGHT_SEMITONES_FOR_WORD * melodies.word_likeness
    ) ** 2
    _, gap = _fit_gain(model, attempt, weight, slight)
    # Fit again on the parts that agree, so that one wrong accent does not tilt the rest of a sentence.
    gain, gap = _fit_gain(model, attempt, weight / (1 + (1 - melodies.word_likeness) * gap**2) ** 2, slight)

    width = parameters.SYLLABLE_WIDTH * melodies.pace
    # The mean absolute deviation, scaled to match a standard deviation: one deep fall moves it less.
    model_range, attempt_range = (
        _DEVIATION_PER_MEAN_DISTANCE * weight @ np.abs(tune) / weight.sum() for tune in (model, attempt)
    )
    last = ending(melodies)
    model_rise, attempt_rise = (
        min(max(movement(tune[last], weight[last]), 0), parameters.FULL_RISE_SEMITONES)
        for tune in (melodies.reference, melodies.student)
    )
    return Difference(
        shape=float(weight @ gap**2 / weight.sum()) / (gain**2 * model_power + attempt_power + 2 * slight),
        range_ratio=float(np.sqrt((attempt_range**2 + slight) / (model_range**2 + slight))),
        departure=_blur(gap * weight, width) / (_blur(weight, width) + parameters.FAINT_DEPARTURE_WEIGHT),
        final_rise=attempt_rise - model_rise,
    )


def _fit_gain(model: Float64, attempt: Float64, weight: Float64, slight: float) -> tuple[float, Float64]:
    """The gain that brings the model's melody closest to the attempt, and the semitones left over."""
    model, attempt = _centred(model, weight), _centred(attempt, weight)
    power, _, shared = moments(model, attempt, weight)
    gain = min(max((shared + slight) / (power + slight), parameters.LEAST_GAIN), parameters.MOST_GAIN)
    return gain, attempt - gain * model


def ending(melodies: Melodies) -> NDArray[np.intp]:
    """The frames of the last 0.3 s of vowel."""
    frames = heard(melodies)
    weight = melodies.weight[frames]
    return np.extract(weight.sum() - np.cumsum(weight) < parameters.ENDING_FRAMES * melodies.pace, frames)


def heard(melodies: Melodies) -> NDArray[np.intp]:
    """The frames in which both speakers have a pitch. Never empty."""
    return np.flatnonzero(melodies.weight > parameters.HEARD_WEIGHT)


def moments(model: Float64, attempt: Float64, weight: Float64) -> tuple[float, float, float]:
    """The two variances and the covariance of centred melodies."""
    share = weight / weight.sum()
    return float(share @ model**2), float(share @ attempt**2), float(share @ (model * attempt))


def movement(semitones: Float32 | Float64, weight: Float32 | Float64) -> float:
    """Semitones from the start of a stretch to its end, by the line that fits it best. Rises are positive."""
    share = weight.astype(np.float64) + _TINY
    share /= share.sum()
    position = np.cumsum(share) - share / 2 - 0.5
    return float(share @ (position * semitones) / (share @ position**2 + _TINY))


def closing_movement(semitones: Float32 | Float64, weight: Float32 | Float64) -> float:
    """The largest movement that lasts to the end of a stretch, in the direction of its second half.

    A line through the whole would call a rise and then a fall level, where a listener hears the fall.
    """
    starts = [int(share * len(weight)) for share in parameters.CLOSING_STARTS]
    moves = [movement(semitones[start:], weight[start:]) for start in starts]
    if abs(moves[-1]) > parameters.LEVEL_SEMITONES:
        moves = [move for move in moves if move * moves[-1] > 0]
    return max(moves, key=abs)


def final_movement(features: Features) -> float | None:
    """The closing movement of the last 0.4 s of voice. None where there is too little of it."""
    voiced = np.flatnonzero(features.salience)[-round(parameters.FINAL_MOVEMENT_SECONDS / STEP) :]
    if len(voiced) < parameters.FINAL_MOVEMENT_FEWEST_FRAMES:
        return None
    return closing_movement(features.semitones[voiced], features.salience[voiced])


def _skips(matching: Float64, pace: float) -> tuple[Skip, ...]:
    """Where the model runs on by a second more than usual, within one second of the student's."""
    gained = matching - np.arange(len(matching)) / max(pace, 1)
    skips = []
    for first, end in runs(
        gained[parameters.SKIP_FRAMES :] - gained[: -parameters.SKIP_FRAMES]
        > parameters.SKIP_FRAMES / min(pace, 1)
    ):
        last = int(end) + parameters.SKIP_FRAMES - 1
        skips.append(Skip(int(first), last, float(gained[last] - gained[first]) * STEP))
    return tuple(skips)


def _as_heard(semitones: Float64) -> Float64:
    """How far a voice sinks in a fall depends on the voice, so depth counts for less than height."""
    return np.where(
        semitones < 0,
        parameters.LOW_KNEE_SEMITONES * np.arcsinh(semitones / parameters.LOW_KNEE_SEMITONES),
        semitones,
    )


def _progress(features: Features) -> Float64:
    """The share of the voiced frames that has passed at each frame."""
    passed = np.cumsum((features.salience > 0) + parameters.UNVOICED_PROGRESS)
    return np.asarray((passed - passed[0]) / max(passed[-1] - passed[0], _LEAST_WEIGHT))


def _centred(semitones: Float64, weight: Float64) -> Float64:
    return semitones - float(weight @ semitones / weight.sum())


def _smooth(semitones: Float32 | Float64, salience: Float32 | Float64, width: float) -> Float64:
    return _blur(semitones * (salience + _LEAST_SALIENCE), width) / _blur(salience + _LEAST_SALIENCE, width)


def _blur(values: np.ndarray, width: float) -> Float64:
    return np.asarray(gaussian_filter1d(values, min(width, _WIDEST_BLUR), output=np.float64, mode="constant"))
