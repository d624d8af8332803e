"""pYIN as `librosa.pyin` computes it from C2 to C7 with exact decoding, at a small part of the cost.

Mauch and Dixon (2014), "pYIN: a fundamental frequency estimator using probabilistic threshold
distributions". This module is the paper's first stage, which finds each frame's pitch candidates.
`pyin_viterbi` is the second, which chooses among them.
"""

import math

import numpy as np
import scipy.fft
import scipy.special
from numpy.typing import NDArray

from intona.arrays import Float32, Float64, Indices
from intona.jit import kernel
from intona.pitch_range import PitchRange
from intona.tracking.contour import SEMITONES_PER_OCTAVE, Contour
from intona.tracking.pyin_viterbi import BINS, Candidates, likeliest_states

RATE = 22_050
FRAME = 2048
HOP = 512
_A4_HZ, _C2_FROM_A4, _C7_FROM_A4 = 440.0, -33, 27  # semitones
LOWEST_HZ = _A4_HZ * 2.0 ** (_C2_FROM_A4 / SEMITONES_PER_OCTAVE)
HIGHEST_HZ = _A4_HZ * 2.0 ** (_C7_FROM_A4 / SEMITONES_PER_OCTAVE)

_HOPS_IN_FRAME = FRAME // HOP
_BINS_IN_OCTAVE = 120
_BIN_HZ = LOWEST_HZ * 2 ** (np.arange(BINS) / _BINS_IN_OCTAVE)
_MIN_LAG = math.floor(RATE / HIGHEST_HZ)
_MAX_LAG = math.ceil(RATE / LOWEST_HZ)
_MAX_TROUGHS = (_MAX_LAG - _MIN_LAG) // 2 + 2
_PASSAGE_FRAMES = 512  # analysed at a time, which bounds the memory

# librosa's defaults.
_LEVELS = 100  # of threshold
_BETA_PARAMETERS = (2, 18)  # of the prior over thresholds, whose mean is 0.1
_NO_TROUGH_CHANCE = 0.01  # for the deepest trough, where none is under the threshold
_BOLTZMANN_PARAMETER = 2

_THRESHOLDS = np.linspace(0, 1, _LEVELS + 1)
_THRESHOLD_PRIOR = np.diff(scipy.special.betainc(*_BETA_PARAMETERS, _THRESHOLDS))
_NO_TROUGH_PRIOR = _NO_TROUGH_CHANCE * np.concatenate([[0], np.cumsum(_THRESHOLD_PRIOR)])
# The Boltzmann prior: among the troughs under a threshold, each has this share of the one before.
_DECAY = math.exp(-_BOLTZMANN_PARAMETER)
_FIRST_TROUGH_SHARE = np.concatenate([[0], (1 - _DECAY) / (1 - _DECAY ** np.arange(1, _MAX_TROUGHS + 1))])
_TINY = float(np.finfo(np.float64).tiny)


def track_classic(samples: Float32, pitch_range: PitchRange | None = None) -> Contour:
    """The pitch of (n,) samples at `RATE`, in 1 + n // `HOP` frames, on a grid of tenths of a semitone.

    Troughs outside `pitch_range` are not candidates, so their probability goes to those inside it.
    """
    shortest, longest = _MIN_LAG, _MAX_LAG
    if pitch_range:
        shortest, longest = math.floor(RATE / pitch_range.high_hz), math.ceil(RATE / pitch_range.low_hz)
    frames = 1 + len(samples) // HOP
    padded = np.zeros((frames + _HOPS_IN_FRAME - 1) * HOP, np.float32)
    padded[FRAME // 2 : FRAME // 2 + len(samples)] = samples
    hops = padded.reshape(-1, HOP)
    passages = [
        _candidates(hops[first : first + _PASSAGE_FRAMES + _HOPS_IN_FRAME - 1], shortest, longest)
        for first in range(0, frames, _PASSAGE_FRAMES)
    ]
    states = likeliest_states(passages)
    f0_hz = np.where(states < BINS, _BIN_HZ[states % BINS], np.nan)
    if pitch_range:  # a whole lag and a bin can each reach a little beyond it
        f0_hz[(f0_hz < pitch_range.low_hz) | (f0_hz > pitch_range.high_hz)] = np.nan
    return Contour(f0_hz, HOP / RATE, len(samples) / RATE)


def _candidates(hops: Float32, shortest: int, longest: int) -> Candidates:
    """Candidates of every frame within the (n, `HOP`) samples, at lags from `shortest` to `longest`."""
    frames = len(hops) - _HOPS_IN_FRAME + 1
    spectra = scipy.fft.rfft(hops, 2 * HOP)
    power = np.empty((frames, HOP + 1), np.complex64)
    _join_spectra(spectra, power)
    autocorrelation = scipy.fft.irfft(power)
    starts = np.zeros(frames + 1, np.int32)
    bins = np.empty(frames * _MAX_TROUGHS, np.int32)
    chances = np.empty(frames * _MAX_TROUGHS)
    _find_candidates(hops, autocorrelation, shortest, longest, starts, bins, chances)
    return Candidates(starts, bins[: starts[-1]].copy(), chances[: starts[-1]].copy())


@kernel()
def _join_spectra(spectra: NDArray[np.complex64], power: NDArray[np.complex64]) -> None:
    """The spectrum of each frame's autocorrelation, right for lags up to `HOP`, from its hops' spectra.

    No lag reaches past the next hop, so a frame's autocorrelation is that of each hop plus the
    correlation of each hop with the next. Overlapping frames thus share one short transform of each hop.
    """
    for frame in range(len(power)):
        a, b, c, d = spectra[frame], spectra[frame + 1], spectra[frame + 2], spectra[frame + 3]
        for k in range(HOP + 1):
            own = (
                a[k].conjugate() * a[k]
                + b[k].conjugate() * b[k]
                + c[k].conjugate() * c[k]
                + d[k].conjugate() * d[k]
            )
            onward = a[k].conjugate() * b[k] + b[k].conjugate() * c[k] + c[k].conjugate() * d[k]
            power[frame, k] = own - onward if k & 1 else own + onward  # a delay of half the transform


@kernel()
def _find_candidates(
    hops: Float32,
    autocorrelation: Float32,
    shortest: int,
    longest: int,
    starts: Indices,
    bins: Indices,
    chances: Float64,
) -> None:
    curve = np.empty(_MAX_LAG + 1)
    lags, levels = np.empty(_MAX_TROUGHS, np.int32), np.empty(_MAX_TROUGHS, np.int32)
    troughs_under, mass = np.empty(_LEVELS + 1, np.int32), np.empty(_LEVELS)
    count = 0
    for frame in range(len(autocorrelation)):
        _normalized_difference(hops[frame], autocorrelation[frame], curve)
        troughs, deepest = _find_troughs(curve, shortest, longest, lags, levels)
        _first_trough_mass(levels[:troughs], troughs_under, mass)
        for trough in range(troughs):
            chance = _take_mass(mass[levels[trough] :])
            if trough == deepest:
                chance += _NO_TROUGH_PRIOR[levels[trough]]
            if chance == 0:
                continue
            pitch_bin = _pitch_bin(curve, lags[trough])
            if count > starts[frame] and bins[count - 1] == pitch_bin:
                count -= 1  # librosa keeps the later of two troughs in one bin
            if pitch_bin < BINS:
                bins[count], chances[count] = pitch_bin, chance
                count += 1
        starts[frame + 1] = count


@kernel()
def _normalized_difference(samples: Float32, autocorrelation: Float32, curve: Float64) -> None:
    """YIN's cumulative mean normalized difference at each lag, rounded where librosa rounds it."""
    energy = samples[0] * samples[0]
    total = np.float32(2) * (autocorrelation[0] - autocorrelation[1])  # librosa omits the energy at lag 1
    for lag in range(2, _MAX_LAG + 1):
        energy += samples[lag - 1] * samples[lag - 1]
        difference = np.float32(2) * (autocorrelation[0] - autocorrelation[lag]) - energy
        total += difference
        curve[lag] = difference / (np.float64(total) / lag + _TINY)


@kernel()
def _find_troughs(
    curve: Float64, shortest: int, longest: int, lags: Indices, levels: Indices
) -> tuple[int, int]:
    """Each local minimum's lag and how many thresholds it misses. Returns their count, and the deepest."""
    count = 0
    lags[0] = _MIN_LAG
    count += shortest <= _MIN_LAG and curve[_MIN_LAG] < curve[_MIN_LAG + 1]
    for lag in range(max(shortest, _MIN_LAG + 1), min(longest + 1, _MAX_LAG)):
        lags[count] = lag
        count += (curve[lag] < curve[lag - 1]) & (curve[lag] <= curve[lag + 1])
    lags[count] = _MAX_LAG
    count += shortest <= _MAX_LAG <= longest and curve[_MAX_LAG] < curve[_MAX_LAG - 1]

    deepest = 0
    for trough in range(count):
        height = curve[lags[trough]]
        levels[trough] = int(min(max(height, 0.0), 1.0) * _LEVELS)
        if height < curve[lags[deepest]]:
            deepest = trough
    return count, deepest


@kernel()
def _first_trough_mass(levels: Indices, troughs_under: Indices, mass: Float64) -> None:
    """The probability that each threshold gives to the first trough under it."""
    for level in range(_LEVELS + 1):
        troughs_under[level] = 0
    for level in levels:
        troughs_under[level] += 1
    count = 0
    for level in range(_LEVELS):
        count += troughs_under[level]
        mass[level] = _THRESHOLD_PRIOR[level] * _FIRST_TROUGH_SHARE[count]


@kernel(fastmath={"reassoc"})
def _take_mass(mass: Float64) -> float:
    """A trough's probability from the thresholds above it, which then have less for the next trough."""
    chance = 0.0
    for level in range(len(mass)):
        chance += mass[level]
        mass[level] *= _DECAY
    return chance


@kernel()
def _pitch_bin(curve: Float64, lag: int) -> int:
    """The bin of a trough, with its period refined by a parabola. `BINS` or more is above the range."""
    period = float(lag)
    if _MIN_LAG < lag < _MAX_LAG:
        bend = curve[lag + 1] + curve[lag - 1] - 2 * curve[lag]
        tilt = (curve[lag + 1] - curve[lag - 1]) / 2
        if abs(tilt) < abs(bend):
            period -= tilt / bend
    return max(0, round(_BINS_IN_OCTAVE * math.log2(RATE / period / LOWEST_HZ)))
