"""How well each frame of a low-passed signal repeats, and at which periods."""

import math
from dataclasses import dataclass

import numpy as np

from intona.arrays import Float32, Float64
from intona.jit import kernel

RATE = 8000
HOP = 80
MARGIN = 2 * HOP + 16  # silence around the signal, so that every window lies inside it

_SHORTEST_LAG = 8  # 1,000 Hz
_LONGEST_LAG = 160  # 50 Hz
_WINDOW = 80  # 10 ms, or one period if that is longer: short enough for a fast glide
_PEAKS_KEPT = 7
# Every multiple of a period repeats too, so of nearly equal peaks the shorter periods are kept.
_KEEP_BIAS = 0.05
_TINY_POWER, _TINY_ENERGY_PRODUCT = 1e-12, 1e-14  # keep silence from dividing by 0

# The two windows straddle the centre, so that no pitch is reported early or late.
_LAGS = np.arange(_LONGEST_LAG + 2)
_WIDTHS = np.maximum(_WINDOW, _LAGS)
_STARTS = (MARGIN - (_WIDTHS + _LAGS) // 2).astype(np.uint64)
# A loop of fixed length needs no remainder, so what a window has beyond 10 ms is picked by a mask.
_LONG_WINDOW = 96
_INSIDE = (np.arange(_LONG_WINDOW) < (_WIDTHS - _WINDOW)[:, None]).astype(np.float32)


@dataclass(frozen=True)
class Candidates:
    """The possible pitches of each frame, as arrays of (frames, candidates)."""

    octaves: Float64  # log2 of Hz
    strength: Float64  # correlation of one period with the next, up to 1; 0 marks an empty place
    best_strength: Float64  # of each frame


def find_candidates(band: Float32, frames: int, lowest: float, highest: float) -> Candidates:
    """Peaks of the normalised cross-correlation, from `lowest` to `highest` in log2 of Hz.

    Frame `i` is centred on `band[MARGIN + i * HOP]`.
    """
    return Candidates(*_find_candidates(band, frames, lowest, highest))


@kernel(fastmath=True)
def frame_power(samples: Float32, frames: int) -> Float64:
    """Mean power of each `HOP` samples; never quite 0."""
    power = np.empty(frames)
    for frame in range(frames):
        total, hop = np.float32(0), samples[frame * HOP : (frame + 1) * HOP]
        for n in range(len(hop)):
            total += hop[n] * hop[n]
        power[frame] = total / HOP + _TINY_POWER
    return power


@kernel(fastmath=True)
def _find_candidates(
    band: Float32, frames: int, lowest: float, highest: float
) -> tuple[Float64, Float64, Float64]:
    octaves, strength = np.zeros((frames, _PEAKS_KEPT)), np.zeros((frames, _PEAKS_KEPT))
    match, best = np.zeros(len(_LAGS), np.float32), np.zeros(frames)
    energy, lags, merit = np.zeros(len(band) + 1), np.empty(len(_LAGS), np.uint64), np.empty(_PEAKS_KEPT)
    total = 0.0
    for n in range(len(band)):
        total += np.float64(band[n]) ** 2
        energy[n + 1] = total
    for frame in range(frames):
        _correlate(band[frame * HOP :], energy[frame * HOP :], match)
        peaks = kept = 0
        for lag in range(_SHORTEST_LAG, _LONGEST_LAG + 1):  # with no branch, which could not be predicted
            lags[peaks] = lag
            peaks += (match[lag] > max(match[lag - 1], 0)) & (match[lag] >= match[lag + 1])
        for number in range(peaks):
            lag = int(lags[number])
            before, peak, after = float(match[lag - 1]), float(match[lag]), float(match[lag + 1])
            # The vertex of the parabola through the three.
            shift = 0.5 * (before - after) / (before - 2 * peak + after)
            height = min(peak - 0.25 * (before - after) * shift, 1.0)
            octave = math.log2(RATE / (lag + shift))
            if not lowest <= octave <= highest:
                continue
            place = kept
            if kept == _PEAKS_KEPT:
                place = 0
                for other in range(_PEAKS_KEPT):
                    place = other if merit[other] < merit[place] else place
                if height + _KEEP_BIAS * octave <= merit[place]:
                    continue
            kept = max(kept, place + 1)
            merit[place] = height + _KEEP_BIAS * octave
            octaves[frame, place], strength[frame, place] = octave, height
        for place in range(kept):
            best[frame] = max(best[frame], strength[frame, place])
    return octaves, strength, best


@kernel(fastmath=True, inline="always")
def _correlate(band: Float32, energy: Float64, match: Float32) -> None:
    """Fill `match`, by lag, for the frame that is centred on `band[MARGIN]`.

    `energy` is the running sum of squares. Unsigned indexes spare the check for a negative one, and let
    the loops vectorise.
    """
    for lag in range(_SHORTEST_LAG - 1, len(_LAGS)):
        early, late = _STARTS[lag], _STARTS[lag] + np.uint64(lag)
        product = np.float32(0)
        for n in range(_WINDOW):
            product += band[early + np.uint64(n)] * band[late + np.uint64(n)]
        if lag > _WINDOW:
            for n in range(_LONG_WINDOW):
                further = np.uint64(_WINDOW + n)
                product += band[early + further] * band[late + further] * _INSIDE[lag, n]
        match[lag] = product
    for lag in range(_SHORTEST_LAG - 1, len(_LAGS)):
        early, late, width = _STARTS[lag], _STARTS[lag] + np.uint64(lag), np.uint64(_WIDTHS[lag])
        both = (energy[early + width] - energy[early]) * (energy[late + width] - energy[late])
        match[lag] /= np.sqrt(np.float32(both + _TINY_ENERGY_PRODUCT))
