"""Removal of mains hum and other steady tones, which repeat more exactly than any voice."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from intona.arrays import Float32, Float64, Mask
from intona.audio.spectra import spectra_of
from intona.tracking.periodicity import RATE

_HOP = 640
_SIZE = 2 * _HOP  # 160 ms, which sets mains harmonics 8 bins apart
_BIN_HZ = RATE / _SIZE
_TOP_HZ = 1500  # of the low band
_BINS = int(_TOP_HZ / _BIN_HZ)
_HANN = (np.sin(np.pi * np.arange(_SIZE) / _SIZE) ** 2).astype(np.float32)
_MAINS_HZ = (50, 60)
_FEWEST_FRAMES = 8
_FEWEST_FRAMES_IF_LOUD = 13
# The power of all the lines, as a share of the loudest frame's.
_FAINT_SHARE = 0.05
_LOUD_SHARE = 0.7
_SILENT_POWER = 1e-6  # digital silence holds no hum
_TINY_MAGNITUDE = 1e-12

_QUIET_QUANTILE, _USUAL_QUANTILE = 0.125, 0.375  # of a bin's magnitudes over time
_STEADY_RATIO = 0.6  # of the first to the second, in a line
_SIDE_BINS, _PROMINENCE = 4, 4  # a line stands 12 dB above the bins 25 Hz to each side
# (neighbours, bins), mirrored at the ends. NumPy finds the largest of long rows faster than of short ones.
_AROUND = sliding_window_view(np.pad(np.arange(_BINS), _SIDE_BINS, "reflect"), _BINS).copy()
_LOBE_BINS = 5  # that the window spreads a line over
_LINE_TOLERANCE_HZ = 1.5  # from a multiple of the mains frequency
_REMOVED_HEIGHTS = 2  # twice the line's height, since the hum adds to whatever else is in its bins

# A contour is hum if it stays this near to the mains in these shares of its voiced frames, and of all.
_PITCH_TOLERANCE_HZ, _VOICED_SHARE, _RECORDING_SHARE = 3, 0.8, 0.5


def remove_hum(band: Float32) -> Float32:
    """Subtract the spectral lines that last through `band` (at `RATE`). With none, it comes back as it is."""
    hops = -(-len(band) // _HOP)
    spectra = spectra_of(band, _HANN, start=-_HOP, hop=_HOP, count=hops + 1)[:, :_BINS]
    magnitude = np.abs(spectra)
    lines = _steady_lines(magnitude[1:-2])
    if not lines.any():
        return band
    pieces = fft.irfft(
        spectra * np.minimum(_REMOVED_HEIGHTS * lines / (magnitude + _TINY_MAGNITUDE), 1), _SIZE
    )
    hum: Float32 = (pieces[:-1, _HOP:] + pieces[1:, :_HOP]).ravel()
    return band - hum[: len(band)]


def is_only_hum(f0_hz: Float64) -> bool:
    """Whether a contour stays at 50 or 60 Hz. Hum that is the only sound is too loud to be removed."""
    most = max(_VOICED_SHARE * np.count_nonzero(np.isfinite(f0_hz)), _RECORDING_SHARE * len(f0_hz))
    return any(np.count_nonzero(np.abs(f0_hz - mains) < _PITCH_TOLERANCE_HZ) > most for mains in _MAINS_HZ)


def _steady_lines(magnitude: Float32) -> Float32:
    """The height of the hum in each bin of (frames, bins), and 0 where there is none."""
    none = np.zeros(_BINS, np.float32)
    power = np.square(magnitude).sum(axis=1)
    ranked = np.sort(magnitude[power > _SILENT_POWER], axis=0)
    if len(ranked) < _FEWEST_FRAMES:
        return none
    floor, usual = ranked[int(len(ranked) * _QUIET_QUANTILE)], ranked[int(len(ranked) * _USUAL_QUANTILE)]
    # A line stands above the bins to each side, and is hardly lower in the quietest frames.
    around = floor[_AROUND].T
    peaks = (floor == around.max(axis=1)) & (floor > _PROMINENCE * np.maximum(around[:, 0], around[:, -1]))
    peaks &= floor > _STEADY_RATIO * usual
    if not peaks.any():
        return none

    lines = _lobes(floor, peaks)
    if np.square(lines).sum() < _FAINT_SHARE * power.max():
        return lines
    # A loud line may be a held vowel. It needs more proof: a longer life, and a mains frequency.
    if len(ranked) < _FEWEST_FRAMES_IF_LOUD:
        return none
    bins = np.flatnonzero(peaks)
    weights = np.square(around[bins, _SIDE_BINS - 1 : _SIDE_BINS + 2])
    hz = _BIN_HZ * (bins + (weights[:, 2] - weights[:, 0]) / weights.sum(axis=1))
    peaks[bins] = np.any(
        [np.abs(hz - mains * np.round(hz / mains)) < _LINE_TOLERANCE_HZ for mains in _MAINS_HZ], axis=0
    )
    lines = _lobes(floor, peaks)
    return lines if np.square(lines).sum() < _LOUD_SHARE * power.max() else none


def _lobes(floor: Float32, peaks: Mask) -> Float32:
    """`floor` in the bins that the window spreads each peak over, and 0 elsewhere."""
    return np.where(np.convolve(peaks, np.ones(_LOBE_BINS), "same") > 0, floor, np.float32(0))
