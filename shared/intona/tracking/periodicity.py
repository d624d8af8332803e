"""How well each frame of a low-passed signal repeats, and at which periods."""

from dataclasses import dataclass

import numpy as np

from intona.arrays import Float32, Float64
from intona.jit import kernel

RATE = 8000
HOP = 80
MARGIN = 2 * HOP + 8  # silence around the signal, so that every window lies inside it

_SHORTEST_LAG = 8  # 1,000 Hz
_LONGEST_LAG = 160  # 50 Hz
_WINDOW = 80  # 10 ms, or one period if that is longer: short enough for a fast glide
_PEAKS_KEPT = 7
# Every multiple of a period repeats too, so of nearly equal peaks the shorter periods are kept.
_KEEP_BIAS = 0.05
_TINY_POWER, _TINY_ENERGY_PRODUCT = 1e-12, 1e-14  # keep silence from dividing by 0


@dataclass(frozen=True)
class Candidates:
    """The possible pitches of each frame, as arrays of (frames, candidates)."""

    octaves: Float64  # log2 of Hz
    strength: Float64  # correlation of one period with the next, up to 1; 0 marks an empty place


def find_candidates(band: Float32, frames: int, lowest: float, highest: float) -> Candidates:
    """Peaks of the normalised cross-correlation, from `lowest` to `highest` in log2 of Hz.

    Frame `i` is centred on `band[MARGIN + i * HOP]`.
    """
    octaves, strength = np.zeros((2, frames, _PEAKS_KEPT))
    _fill_peaks(band, np.cumsum(np.square(band, dtype=np.float64)), lowest, highest, octaves, strength)
    return Candidates(octaves, strength)


def frame_power(band: Float32, frames: int) -> Float64:
    """Mean power of the 10 ms around each frame's centre; never quite 0."""
    hops = band[MARGIN - HOP // 2 :][: frames * HOP].reshape(frames, HOP)
    power: Float64 = np.einsum("ij,ij->i", hops, hops).astype(np.float64)
    return power / HOP + _TINY_POWER


@kernel(fastmath=True)
def _fill_peaks(
    band: Float32, energy: Float64, lowest: float, highest: float, octaves: Float64, strength: Float64
) -> None:
    match = np.zeros(_LONGEST_LAG + 2)
    merit = np.zeros(_PEAKS_KEPT)
    for frame in range(len(octaves)):
        for lag in range(_SHORTEST_LAG - 1, _LONGEST_LAG + 2):
            # The two windows straddle the centre, so that no pitch is reported early or late.
            width = max(_WINDOW, lag)
            early = MARGIN + frame * HOP - (width + lag) // 2
            late = early + lag
            product = np.float32(0)
            for n in range(width):
                # An unsigned index spares the check for a negative one, and lets the loop vectorise.
                product += band[np.uint64(early + n)] * band[np.uint64(late + n)]
            early_energy = energy[early + width - 1] - energy[early - 1]
            late_energy = energy[late + width - 1] - energy[late - 1]
            match[lag] = product / np.sqrt(early_energy * late_energy + _TINY_ENERGY_PRODUCT)

        for place in range(_PEAKS_KEPT):
            merit[place] = 0
        for lag in range(_SHORTEST_LAG, _LONGEST_LAG + 1):
            before, peak, after = match[lag - 1], match[lag], match[lag + 1]
            if peak <= 0 or peak <= before or peak < after:
                continue
            # The vertex of the parabola through the three.
            shift = 0.5 * (before - after) / (before - 2 * peak + after)
            height = min(peak - 0.25 * (before - after) * shift, 1.0)
            octave = np.log2(RATE / (lag + shift))
            if not lowest <= octave <= highest:
                continue
            weakest = 0
            for place in range(_PEAKS_KEPT):
                if merit[place] < merit[weakest]:
                    weakest = place
            if height + _KEEP_BIAS * octave > merit[weakest]:
                merit[weakest] = height + _KEEP_BIAS * octave
                octaves[frame, weakest] = octave
                strength[frame, weakest] = height
