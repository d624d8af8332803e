"""The pitch of a speaking voice, with no settings. docs/pitch.md gives the method and its reasons."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from intona_worker.analysis.hum import remove_hum
from intona_worker.analysis.periodicity import HOP, MARGIN, RATE, Candidates, find_candidates, frame_power
from intona_worker.analysis.pitch_path import UNVOICED, cheapest_path
from intona_worker.analysis.records import SPEECH_RATE, Contour, Float32, Float64

Mask = NDArray[np.bool_]

_DECIMATION = SPEECH_RATE // RATE
_SILENT_POWER = 1e-6  # 60 dB under the peak
_CLEAR_STRENGTH = 0.8

# How far under 1 a voiced frame's correlation may be: at the speaker's usual level, then for each dB.
_TOLERANCE = 1.1
_PER_DB_OF_LEVEL = 0.039
_PER_DB_OF_FAINTNESS = 0.03
_PER_DB_OF_SYLLABLE = 0.02
_PER_DB_OF_HISS = 0.027
_FAINT_DB = -20

_RIVAL_COST = 0.4
_OCTAVE_BIAS = 0.35
_FREE_OCTAVES_UP, _COST_UP = 1.0, 0.3
_FREE_OCTAVES_DOWN, _COST_DOWN = 0.65, 0.5

_STRETCH_STRENGTH = 0.7
_BACKGROUND_DB = -14
_NEAR_FRAMES = 41
_PHRASE_FRAMES = 401
_JUMP_OCTAVES = 0.5


def track_speech(samples: Float32) -> Contour:
    """Track `samples` (mono, `SPEECH_RATE`, peak near 1) from 50 to 1,000 Hz, with a frame every 10 ms.

    Unvoiced frames are NaN, and a recording with no voice is all NaN.
    """
    frames = len(samples) // (HOP * _DECIMATION) + 1
    padded = np.zeros(_DECIMATION * fft.next_fast_len(frames * HOP + 2 * MARGIN, real=True), np.float32)
    padded[_DECIMATION * MARGIN :][: len(samples)] = samples
    band = remove_hum(_low_band(padded))
    candidates = find_candidates(band, frames)
    power = frame_power(band, frames)

    octaves = np.full(frames, np.nan)
    clear = ndimage.minimum_filter1d(candidates.strength.max(axis=1), 3) > _CLEAR_STRENGTH
    clear &= power > _SILENT_POWER
    if clear.any():
        level = 10 * np.log10(power / np.quantile(power[clear], 0.8))
        # Plain decimation folds the high band down and so keeps its power.
        hiss = _hiss(power, frame_power(padded[::_DECIMATION], frames))
        cost = _candidate_costs(candidates, level, clear) - _tolerance(level, hiss)[:, None]
        chosen = cheapest_path(candidates.octaves, cost)
        path = np.arange(frames), chosen
        voiced = _speakers_stretches(chosen != UNVOICED, candidates.strength[path], level)
        octaves[voiced] = candidates.octaves[path][voiced]
    return Contour(f0_hz=np.exp2(_smooth(octaves)), hop=HOP / RATE, duration=len(samples) / SPEECH_RATE)


def _low_band(padded: Float32) -> Float32:
    """The first few harmonics at `RATE`, with no delay. The slope keeps a formant from outweighing them."""
    length = len(padded) // _DECIMATION
    hz = np.arange(1, length * 2500 // RATE, dtype=np.float32) * np.float32(RATE / length)
    rumble, slope, top = np.square(60 / hz), np.square(hz / 400), np.square(np.square(hz / 1500))
    rumble = np.square(np.square(np.minimum(rumble, 1e4)))
    spectrum = fft.rfft(padded)[: len(hz) + 1]
    spectrum[0] = 0
    spectrum[1:] /= _DECIMATION * np.sqrt((1 + rumble) * (1 + slope) * (1 + top * top * top))
    band: Float32 = fft.irfft(spectrum, length)
    return band


def _hiss(band_power: Float64, whole_power: Float64) -> Float64:
    """dB by which each frame outweighs its low band, steady noise aside. It is high in a fricative."""
    steady = np.quantile(whole_power, 0.1)
    ratio: Float64 = np.clip((whole_power - steady) / band_power, 1, 300)
    return 10 * np.log10(ratio)


def _tolerance(level: Float64, hiss: Float64) -> Float64:
    """A loud frame is voiced even if it repeats badly, as in creak; a faint one must repeat very well."""
    syllable: Float64 = ndimage.maximum_filter1d(level, 21)
    return (
        _TOLERANCE
        + _PER_DB_OF_LEVEL * level
        + _PER_DB_OF_FAINTNESS * np.minimum(level - _FAINT_DB, 0)
        - _PER_DB_OF_SYLLABLE * syllable
        - _PER_DB_OF_HISS * hiss
    )


def _candidate_costs(candidates: Candidates, level: Float64, clear: Mask) -> Float64:
    """(frames, candidates): the failure to repeat, the lag behind the frame's best, and the speaker's range."""
    octaves, strength = candidates.octaves, candidates.strength
    # On a log scale 0.98 beats 0.90 by far, which tells a period from a strong second harmonic.
    doubt = np.log(1.05 - strength) - _OCTAVE_BIAS * octaves
    best = np.arange(len(doubt)), doubt.argmin(axis=1)
    middle = np.quantile(octaves[best][clear], 0.5, weights=10 ** (level[clear] / 20), method="inverted_cdf")
    cost = (
        (1 - strength)
        + _RIVAL_COST * (doubt - doubt[best][:, None])
        + _COST_UP * np.maximum(octaves - middle - _FREE_OCTAVES_UP, 0)
        + _COST_DOWN * np.maximum(middle - octaves - _FREE_OCTAVES_DOWN, 0)
    )
    return np.where(strength > 0, cost, np.inf)


def _speakers_stretches(voiced: Mask, strength: Float64, level: Float64) -> Mask:
    """`voiced` without the stretches that never repeat well (a thump) or lie far from loud speech."""
    stretch = np.cumsum(~voiced)
    sustained = np.convolve(np.where(voiced, strength, 0), np.ones(3) / 3)[1:-1]
    periodic = np.bincount(stretch, voiced & (sustained > _STRETCH_STRENGTH)) > 0
    voiced_level = np.where(voiced & periodic[stretch], level, -np.inf)
    # Against the phrase, not the whole recording: a reader may lean away from the microphone.
    phrase = np.clip(ndimage.maximum_filter1d(voiced_level, _PHRASE_FRAMES), _BACKGROUND_DB, 0)
    near = ndimage.maximum_filter1d(voiced_level, _NEAR_FRAMES)
    foreground = np.bincount(stretch, voiced & (near > phrase + _BACKGROUND_DB)) > 0
    return voiced & (periodic & foreground)[stretch]


def _smooth(octaves: Float64) -> Float64:
    """Take out the jitter of single periods. A glide, the ends of a stretch and a jump stay as they are."""
    bend = np.diff(octaves, 2)
    smoothed = octaves.copy()
    smoothed[1:-1] += np.where(np.abs(bend) < _JUMP_OCTAVES, bend / 4, 0)
    return smoothed
