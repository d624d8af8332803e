"""Removal of mains hum and other steady tones, which repeat more exactly than any voice."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from intona.arrays import Float32, Float64, Mask
from intona.tracking.periodicity import RATE

_HOP = 640
_SIZE = 2 * _HOP  # 160 ms, which sets mains harmonics 8 bins apart
_BIN_HZ = RATE / _SIZE
_BINS = int(1500 / _BIN_HZ)
_HANN = (np.sin(np.pi * np.arange(_SIZE) / _SIZE) ** 2).astype(np.float32)
_MAINS_HZ = (50, 60)
_FEWEST_FRAMES = 8
_FEWEST_FRAMES_IF_LOUD = 13
# The power of all the lines, as a share of the loudest frame's.
_FAINT_SHARE = 0.05
_LOUD_SHARE = 0.7


def remove_hum(band: Float32) -> Float32:
    """Subtract the spectral lines that last through `band` (at `RATE`). With none, it comes back as it is."""
    hops = -(-len(band) // _HOP)
    padded = np.zeros((hops + 2) * _HOP, np.float32)
    padded[_HOP : _HOP + len(band)] = band
    spectra = fft.rfft(sliding_window_view(padded, _SIZE)[::_HOP] * _HANN)[:, :_BINS]
    magnitude = np.abs(spectra)
    lines = _steady_lines(magnitude[1:-2])
    if not lines.any():
        return band
    # Twice the line's height, since the hum adds to whatever else is in its bins.
    pieces = fft.irfft(spectra * np.minimum(2 * lines / (magnitude + 1e-12), 1), _SIZE)
    hum: Float32 = (pieces[:-1, _HOP:] + pieces[1:, :_HOP]).ravel()
    return band - hum[: len(band)]


def is_only_hum(f0_hz: Float64) -> bool:
    """Whether a contour stays at 50 or 60 Hz. Hum that is the only sound is too loud to be removed."""
    most = max(0.8 * np.count_nonzero(np.isfinite(f0_hz)), 0.5 * len(f0_hz))
    return any(np.count_nonzero(np.abs(f0_hz - mains) < 3) > most for mains in _MAINS_HZ)


def _steady_lines(magnitude: Float32) -> Float32:
    """The height of the hum in each bin of (frames, bins), and 0 where there is none."""
    none = np.zeros(_BINS, np.float32)
    power = np.square(magnitude).sum(axis=1)
    ranked = np.sort(magnitude[power > 1e-6], axis=0)  # digital silence holds no hum
    if len(ranked) < _FEWEST_FRAMES:
        return none
    floor, usual = ranked[len(ranked) // 8], ranked[len(ranked) * 3 // 8]
    # A line stands 12 dB above the bins 25 Hz to each side, and is hardly lower in the quietest frames.
    around = sliding_window_view(np.concatenate([floor[4:0:-1], floor, floor[-2:-6:-1]]), 9)
    peaks = (floor == around.max(axis=1)) & (floor > 4 * np.maximum(around[:, 0], around[:, -1]))
    peaks &= floor > 0.6 * usual
    if not peaks.any():
        return none

    lines = _lobes(floor, peaks)
    if np.square(lines).sum() < _FAINT_SHARE * power.max():
        return lines
    # A loud line may be a held vowel. It needs more proof: a longer life, and a mains frequency.
    if len(ranked) < _FEWEST_FRAMES_IF_LOUD:
        return none
    bins = np.flatnonzero(peaks)
    weights = np.square(around[bins, 3:6])
    hz = _BIN_HZ * (bins + (weights[:, 2] - weights[:, 0]) / weights.sum(axis=1))
    peaks[bins] = np.any([np.abs(hz - mains * np.round(hz / mains)) < 1.5 for mains in _MAINS_HZ], axis=0)
    lines = _lobes(floor, peaks)
    return lines if np.square(lines).sum() < _LOUD_SHARE * power.max() else none


def _lobes(floor: Float32, peaks: Mask) -> Float32:
    """`floor` in the five bins that the window spreads each peak over, and 0 elsewhere."""
    return np.where(np.convolve(peaks, np.ones(5), "same") > 0, floor, np.float32(0))
