"""Removal of mains hum and other steady tones, which repeat more exactly than any voice."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from intona_worker.analysis.periodicity import RATE
from intona_worker.analysis.records import Float32

_HOP = 640
_SIZE = 2 * _HOP  # 160 ms, which sets mains harmonics 8 bins apart
_BIN_HZ = RATE / _SIZE
_BINS = int(1500 / _BIN_HZ)
_HANN = (np.sin(np.pi * np.arange(_SIZE) / _SIZE) ** 2).astype(np.float32)
_FEWEST_FRAMES = 8
_LOBE = 2  # bins that a tone covers on each side
_MAINS_HZ = np.array([50, 60, 100, 120])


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


def _steady_lines(magnitude: Float32) -> Float32:
    """The height of the hum in each bin of (frames, bins), and 0 where there is none."""
    power = np.square(magnitude).sum(axis=1)
    magnitude = magnitude[power > 1e-6]  # digital silence holds no hum
    if len(magnitude) < _FEWEST_FRAMES:
        return np.zeros(_BINS, np.float32)
    ranked = np.sort(magnitude, axis=0)
    floor, usual = ranked[len(ranked) // 8], ranked[len(ranked) * 3 // 8]
    around = sliding_window_view(np.concatenate([floor[4:0:-1], floor, floor[-2:-6:-1]]), 9)
    peaks = (floor == around.max(axis=1)) & (floor > 4 * np.maximum(around[:, 0], around[:, -1]))
    peaks &= floor > 0.6 * usual
    if not peaks.any():
        return np.zeros(_BINS, np.float32)
    lines: Float32 = np.where(np.convolve(peaks, np.ones(2 * _LOBE + 1), "same") > 0, floor, 0)
    # Lines as loud as the recording itself are a held vowel, unless they start at a mains frequency.
    if np.square(lines).sum() > 0.1 * power.max():
        lowest = np.argmax(peaks) + np.arange(-1, 2)
        hz = _BIN_HZ * np.average(lowest, weights=floor[lowest] ** 2)
        if np.abs(hz - _MAINS_HZ).min() > 1:
            return np.zeros(_BINS, np.float32)
    return lines
