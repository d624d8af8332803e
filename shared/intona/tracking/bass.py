"""Gives back the bass that a telephone line or a small microphone took from a voice.

Without its fundamental a nasal or a close vowel is faint and holds one harmonic, so it is lost or doubled.
"""

import math

import numpy as np
from numpy.typing import NDArray

from intona.arrays import Float32, Float64
from intona.jit import kernel
from intona.tracking.frames import quantile
from intona.tracking.periodicity import HOP, MARGIN, RATE

_CORNER_HZ, _CORNER_ORDER = 280, 8  # of a telephone line
_HIGHEST_HZ = 300  # a higher fundamental passes any line
_FRAMES_MEASURED = 40
_FEWEST_FRAMES = 10
# The fundamental's share of the low band, under which the bass is missing. A lower voice's is smaller.
_THIN_DB, _THIN_AT_HZ = -8, 200
_LIFT_PER_DB, _MOST_LIFT_DB = 2, 28  # more would raise a codec's noise over the voice
_LOWEST_SHARE, _LOWEST_ORDER = 0.7, 4  # of the median pitch, under which there is only noise to raise
_TINY_SHARE = 1e-9


def bass_lift(band: Float32, f0_hz: Float64, hz: Float64) -> Float64 | None:
    """The gain at each of `hz`, for the low band in which `f0_hz` was tracked. None if it needs none."""
    voiced = np.flatnonzero(f0_hz < _HIGHEST_HZ)
    if len(voiced) < _FEWEST_FRAMES:
        return None
    shares = _fundamental_shares(band, f0_hz, voiced[:: len(voiced) // _FRAMES_MEASURED + 1].copy())
    median_hz = quantile(f0_hz[voiced], 0.5)
    share = quantile(shares, 0.5) * (_THIN_AT_HZ / median_hz) ** 2
    missing_db = _THIN_DB - 10 * math.log10(share + _TINY_SHARE)
    if missing_db <= 0:
        return None
    most = 10 ** (min(_LIFT_PER_DB * missing_db, _MOST_LIFT_DB) / 20)
    lowest_hz = _LOWEST_SHARE * median_hz
    added = (most - 1) / (1 + (most - 1) * (hz / _CORNER_HZ) ** _CORNER_ORDER)
    return np.asarray(1 + added * hz**_LOWEST_ORDER / (hz**_LOWEST_ORDER + lowest_hz**_LOWEST_ORDER))


@kernel(fastmath=True)
def _fundamental_shares(band: Float32, f0_hz: Float64, frames: NDArray[np.intp]) -> Float64:
    """Of the power in the two periods around each frame, over which no other harmonic leaks into it."""
    shares = np.empty(len(frames))
    for k in range(len(frames)):
        period = RATE / f0_hz[frames[k]]
        length = int(2 * period + 0.5)
        first = MARGIN + frames[k] * HOP - length // 2
        step = complex(math.cos(2 * math.pi / period), math.sin(2 * math.pi / period))
        turn, total, energy = 1 + 0j, 0j, _TINY_SHARE
        for i in range(first, first + length):
            total, energy, turn = total + band[i] * turn, energy + band[i] ** 2, turn * step
        shares[k] = 2 * (total.real**2 + total.imag**2) / (length * energy)
    return shares
