"""Arithmetic on curves that have one value for each frame."""

import functools

import numpy as np

from intona.arrays import Float32, Float64

_WINDOW_REACH = 2.5  # deviations
_LEAST_WEIGHT = 1e-3  # so that a stretch with no weight keeps its own values


@functools.cache
def _window(width: float) -> Float64:
    reach = int(_WINDOW_REACH * width + 0.5)
    window = np.exp(-((np.arange(-reach, reach + 1) / width) ** 2) / 2)
    return np.asarray(window / window.sum())


def blur(values: Float32 | Float64, width: float) -> Float64:
    """By a Gaussian window with a deviation of `width` frames. Beyond the ends the curve is 0."""
    window = _window(width)
    reach = len(window) // 2
    return np.asarray(np.convolve(values, window)[reach:-reach], np.float64)


def smooth(values: Float32 | Float64, weight: Float32 | Float64, width: float) -> Float64:
    """The weighted mean around each frame."""
    weight = weight + _LEAST_WEIGHT
    return blur(values * weight, width) / blur(weight, width)


def read_at(values: Float32 | Float64, frames: Float64) -> Float64:
    """`values` at fractional frames."""
    return np.asarray(np.interp(frames, np.arange(len(values)), values), np.float64)


def direction(semitones: Float64, reach: int, clear_semitones: float) -> Float64:
    """From -1 to 1: how clearly the pitch falls or rises from `reach` frames before to as many after.

    A listener hears that a voice rises far better than by how much, so a change well beyond
    `clear_semitones` says no more.
    """
    frames = np.arange(len(semitones))
    change = semitones.take(frames + reach, mode="clip") - semitones.take(frames - reach, mode="clip")
    return np.asarray(change / np.hypot(change, clear_semitones))
