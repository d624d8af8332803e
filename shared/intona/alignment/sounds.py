"""From the mel bands of spoken frames to vectors that are alike for the same sound in any voice."""

import functools
import math
from importlib.resources import files

import numpy as np
import safetensors.numpy
import scipy.fft

from intona.arrays import Float32, Float64
from intona.jit import kernel

BANDS = 28
WEIGHTS_FILE = "sounds.safetensors"  # made by bench/train_sounds.py
# The frames that each of the network's two hidden layers looks at, counted from its own.
FIRST_OFFSETS, SECOND_OFFSETS = (-2, -1, 0, 1, 2), (-2, 0, 2)

_TELEPHONE_BANDS = 20  # those below 3.4 kHz, which even an 8 kHz file holds
_CEPSTRA = 12
NETWORK_PART = slice(2 * _CEPSTRA, None)  # of a vector, after the cepstra and their slopes: half its power
_DCT = scipy.fft.dct(np.eye(BANDS, dtype=np.float32), norm="ortho")[:, :_CEPSTRA]
_WORD_FRAMES = 20
_DRIFT_FRAMES, _DRIFT_REACH = 15, 3  # the deviation of a Gaussian window, and how many of those it spans
_DRIFT_LAGS = np.arange(-_DRIFT_FRAMES * _DRIFT_REACH, _DRIFT_FRAMES * _DRIFT_REACH + 1)
_DRIFT_WINDOW = np.exp(-0.5 / _DRIFT_FRAMES**2 * _DRIFT_LAGS**2)
_DRIFT_WINDOW /= _DRIFT_WINDOW.sum()
_DRIFT_REMOVED = 0.7  # the share of it, in a long recording
_BAND_FLOOR, _SPECTRUM_FLOOR = 0.01, 0.003  # shares of a band's own mean power, and of all the bands'
# Each cepstrum is divided by this power of its deviation, which is higher in a shorter recording.
_SCALING_POWER, _SCALING_POWER_IF_SHORT = 0.3, 0.7
_LEAST_DEVIATION = 5e-4
_LOUDNESS_WEIGHT = 0.7  # of the first cepstrum, against the others
_SLOPE_WEIGHT = 0.6  # of the cepstra's slopes, against the cepstra
_HELD_SOUND_WEIGHT = 0.2  # of a frame in which nothing changes
_TINY_LENGTH = 1e-9


def describe(power: Float32) -> tuple[Float32, Float32]:
    """Each frame of `power`, shaped (frames, bands), as a unit vector, and the frame's weight."""
    bands = levelled(power)
    spectral, weights = _with_slopes(_steadied(bands @ _DCT, _shortness(bands)))
    # The network has heard only synthetic voices. Half of it and half cepstra do better than either alone.
    return _unit_rows(np.concatenate((_unit_rows(spectral), _embedding(bands)), axis=1)), weights


def levelled(power: Float32) -> Float32:
    """The logarithm of each band, without the colour of the voice and the room."""
    # A floor under every band hides the difference between a quiet room and a noisy one.
    average = power.mean(axis=0)
    bands = np.log(power + _BAND_FLOOR * average + _SPECTRUM_FLOOR * average.mean())
    # The average spectrum of a sentence is the speaker's and the microphone's. A word's is partly its vowel.
    colour = bands.mean(axis=0)
    low = colour[:_TELEPHONE_BANDS]
    low -= _shortness(power) * (low - low.mean())
    return np.asarray((bands - colour) / 2)


def _shortness(frames: Float32) -> float:
    """A half for a word, a tenth for a sentence."""
    return _WORD_FRAMES / (_WORD_FRAMES + len(frames))


@kernel(fastmath=True)
def _steadied(cepstra: Float32, short: float) -> Float64:
    """Shaped (cepstra, frames), with a power of 1 in the mean frame."""
    drifts, steadied, power = _smoothed(cepstra, _DRIFT_WINDOW), np.empty((_CEPSTRA, len(cepstra))), 0.0
    for k in range(_CEPSTRA):
        # Slow changes are a voice that trails off or a head that turns, and not words.
        drift = drifts[:, k].astype(np.float64)
        values = cepstra[:, k] - _DRIFT_REMOVED * (1 - short) * (drift - drift.mean())
        # Without this, the rise and fall of loudness would be all that there is to a word.
        scale = (values.std() + _LEAST_DEVIATION) ** (_SCALING_POWER + _SCALING_POWER_IF_SHORT * short)
        for frame in range(len(values)):
            steadied[k, frame] = values[frame] / scale * (_LOUDNESS_WEIGHT if k == 0 else 1)
            power += steadied[k, frame] ** 2 / len(values)
    return steadied / (math.sqrt(power) + _TINY_LENGTH)


@kernel(fastmath=True)
def _with_slopes(cepstra: Float64) -> tuple[Float32, Float32]:
    """Each frame's cepstra and then their slopes, and the frame's weight."""
    count = cepstra.shape[1]
    spectral, change = np.empty((count, 2 * _CEPSTRA), np.float32), np.zeros(count)
    for frame in range(count):
        for k in range(_CEPSTRA):
            slope = cepstra[k, min(frame + 1, count - 1)] - cepstra[k, max(frame - 1, 0)]
            spectral[frame, k], spectral[frame, _CEPSTRA + k] = cepstra[k, frame], slope
            change[frame] += slope**2
    scale = _SLOPE_WEIGHT / (math.sqrt(change.mean()) + _TINY_LENGTH)
    for frame in range(count):
        for k in range(_CEPSTRA, 2 * _CEPSTRA):
            spectral[frame, k] *= scale
    # Learners draw sounds out, so a held sound counts for less than a change.
    weights = np.sqrt(change) + _HELD_SOUND_WEIGHT
    return spectral, (weights / weights.mean()).astype(np.float32)


@kernel()
def _smoothed(frames: Float32, window: Float64) -> Float32:
    """Each column under a symmetric window, with the frames mirrored beyond their ends."""
    (count, width), reach = frames.shape, len(window) // 2
    padded = np.empty((count + 2 * reach) * width)
    for row in range(count + 2 * reach):
        place = (row - reach) % (2 * count)
        for k in range(width):
            padded[row * width + k] = frames[min(place, 2 * count - 1 - place), k]
    total = np.empty(count * width)
    for i in range(len(total)):
        total[i] = padded[reach * width + i] * window[reach]
    for lag in range(reach):
        before, after, weight = padded[lag * width :], padded[(2 * reach - lag) * width :], window[lag]
        for i in range(len(total)):
            total[i] += (before[i] + after[i]) * weight
    return total.astype(np.float32).reshape(count, width)


@functools.cache
def _network() -> dict[str, Float32]:
    return safetensors.numpy.load(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())


def _embedding(bands: Float32) -> Float32:
    network = _network()

    def layer(name: str, values: Float32) -> Float32:
        return values @ network[f"{name}.weight"] + network[f"{name}.bias"]

    hidden = np.maximum(layer("first", _in_context(bands, FIRST_OFFSETS)), 0)
    hidden += np.maximum(layer("second", _in_context(hidden, SECOND_OFFSETS)), 0)
    return _unit_rows(_unit_rows(layer("last", hidden)) - network["centre"])


def _in_context(frames: Float32, offsets: tuple[int, ...]) -> Float32:
    """Each frame's neighbours side by side, with zeros beyond the ends."""
    count, width = frames.shape
    beside = np.zeros((count, len(offsets), width), np.float32)
    for place, offset in enumerate(offsets):
        if abs(offset) < count:
            beside[max(-offset, 0) : count - max(offset, 0), place] = frames[max(offset, 0) : count + offset]
    return beside.reshape(count, -1)


@kernel(fastmath=True)
def _unit_rows(vectors: Float32) -> Float32:
    units = np.empty_like(vectors)
    for row in range(len(vectors)):
        power = np.float32(0)
        for k in range(vectors.shape[1]):
            power += vectors[row, k] ** 2
        scale = np.float32(1 / (math.sqrt(power) + _TINY_LENGTH))
        for k in range(vectors.shape[1]):
            units[row, k] = vectors[row, k] * scale
    return units
