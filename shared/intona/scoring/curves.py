"""Arithmetic on curves that have one value for each frame."""

import math

import numpy as np

from intona.arrays import Float32, Float64, Indices
from intona.jit import kernel

_WINDOW_REACH = 2.5  # deviations
_LEAST_WEIGHT = 2e-4  # so that a stretch with no weight keeps its own values


def blur(values: Float32 | Float64, width: float) -> Float64:
    """By a Gaussian window with a deviation of `width` frames. Beyond the ends the curve is 0."""
    return _blur(values.astype(np.float64), float(width))


def smooth(values: Float32 | Float64, weight: Float32 | Float64, width: float) -> Float64:
    """The weighted mean around each frame."""
    return _smooth(values.astype(np.float64), weight.astype(np.float64), float(width))


@kernel(fastmath=True)
def _blur(values: Float64, width: float) -> Float64:
    reach = int(_WINDOW_REACH * width + 0.5)
    blurred, total = np.zeros(len(values)), 0.0
    for offset in range(-reach, reach + 1):
        share = math.exp(-((offset / width) ** 2) / 2)
        total += share
        into, source = blurred[max(-offset, 0) :], values[max(offset, 0) :]
        for frame in range(len(values) - abs(offset)):
            into[frame] += share * source[frame]
    return blurred / total


@kernel()
def _smooth(values: Float64, weight: Float64, width: float) -> Float64:
    weight = weight + _LEAST_WEIGHT
    return _blur(values * weight, width) / _blur(weight, width)


def read_at(values: Float32 | Float64, frames: Float64) -> Float64:
    """`values` at fractional frames."""
    return np.asarray(np.interp(frames, np.arange(len(values)), values), np.float64)


@kernel()
def direction(semitones: Float64, reach: int, clear_semitones: float) -> Float64:
    """From -1 to 1: how clearly the pitch falls or rises from `reach` frames before to as many after.

    A listener hears that a voice rises far better than by how much, so a change well beyond
    `clear_semitones` says no more.
    """
    directions, last = np.empty(len(semitones)), len(semitones) - 1
    for frame in range(len(semitones)):
        change = semitones[min(frame + reach, last)] - semitones[max(frame - reach, 0)]
        directions[frame] = change / math.sqrt(change**2 + clear_semitones**2)
    return directions


@kernel()
def valleys(semitones: Float64, phrases: Indices, reach: int) -> Float64:
    """How far each frame lies under 0, and under pitches both before and after it in the same phrase."""
    depths = np.zeros(len(semitones))
    for frame in range(len(semitones)):
        before = after = semitones[frame]
        for other in range(max(frame - reach, 0), frame):
            if phrases[other] == phrases[frame]:
                before = max(before, semitones[other])
        for other in range(frame + 1, min(frame + reach + 1, len(semitones))):
            if phrases[other] == phrases[frame]:
                after = max(after, semitones[other])
        depths[frame] = max(min(before, after, 0.0) - semitones[frame], 0.0)
    return depths
