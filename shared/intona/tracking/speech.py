"""The pitch of a speaking voice, with no settings. docs/pitch.md gives the method and its reasons."""

import math

import numpy as np

from intona.arrays import Float32, Float64, Mask
from intona.audio.signals import SPEECH_RATE
from intona.jit import kernel
from intona.pitch_range import HIGHEST_HZ, LOWEST_HZ, PitchRange
from intona.tracking.bass import bass_lift
from intona.tracking.cleanup import is_rumble, lift_creak, smooth, speakers_stretches
from intona.tracking.contour import Contour
from intona.tracking.frames import quantile, running_max, running_min, weighted_median
from intona.tracking.hum import is_only_hum, remove_hum
from intona.tracking.low_band import BIN_HZ, DECIMATION, low_band
from intona.tracking.path import UNVOICED, cheapest_path
from intona.tracking.periodicity import HOP, MARGIN, RATE, Candidates, find_candidates, frame_power

_ANY_PITCH = PitchRange(LOWEST_HZ, HIGHEST_HZ)
_SILENT_POWER = 1e-6  # 60 dB under the peak
_CLEAR_STRENGTH = 0.7  # frames that repeat this well give the speaker's usual level
_USUAL_LEVEL_QUANTILE = 0.8  # of those frames' power
_NEIGHBOURHOOD = 3  # a frame and the two beside it

_NOISE_QUANTILE = 0.1  # of the frames' power: the steady noise
_MOST_HISS_RATIO = 300  # 25 dB

# How far under 1 a voiced frame's correlation may be: at the speaker's usual level, then for each dB.
# These six are fitted to laryngograph recordings.
_TOLERANCE = 1.15
_PER_DB_OF_LEVEL = 0.04
_PER_DB_OF_FAINTNESS = 0.03
_PER_DB_OF_SYLLABLE = 0.025
_PER_DB_OF_HISS = 0.02
_PER_DB_OF_EDGE = 0.02
_FAINT_DB = -20
_SYLLABLE_FRAMES = 21

_RIVAL_COST = 0.4  # for each unit of doubt beyond that of the frame's best candidate
_DOUBTLESS_STRENGTH = 1.05  # out of reach, so that the logarithm of the doubt is finite
_OCTAVE_BIAS = 0.35  # less doubt for each octave up
_PURE_STRENGTH = 0.9  # a period that repeats this well is clear
_STRENGTH_MARGIN = 0.005  # by which a longer period must beat a clear one
_MULTIPLE_COST = 0.4

# A voice goes further above its middle pitch than below it.
_FREE_OCTAVES_UP, _COST_UP = 1.0, 0.3
_FREE_OCTAVES_DOWN, _COST_DOWN = 0.7, 0.5


def track_speech(samples: Float32, pitch_range: PitchRange | None = None) -> Contour:
    """Track `samples` (mono, `SPEECH_RATE`, peak near 1) from 50 to 1,000 Hz, with a frame every 10 ms.

    Unvoiced frames are NaN, and a recording with no voice is all NaN. `pitch_range` narrows the search.
    """
    pitch_range = pitch_range or _ANY_PITCH
    band, f0_hz = _track(samples, pitch_range)
    if (lift := bass_lift(band, f0_hz, BIN_HZ)) is not None:
        _, f0_hz = _track(samples, pitch_range, lift)
    return Contour(f0_hz=f0_hz, hop=HOP / RATE, duration=len(samples) / SPEECH_RATE)


def _track(samples: Float32, pitch_range: PitchRange, lift: Float64 | None = None) -> tuple[Float32, Float64]:
    """The low band, and the pitch of each frame."""
    lowest, highest = math.log2(pitch_range.low_hz), math.log2(pitch_range.high_hz)
    frames = len(samples) // (HOP * DECIMATION) + 1
    humming = low_band(samples, frames * HOP + 2 * MARGIN, lift)
    band = remove_hum(humming)

    power = frame_power(band[MARGIN - HOP // 2 :], frames)
    # Where hum starts or stops, a little of it is left. A voice must be louder than the hum was.
    hum = humming - band
    audible = power > max(float(hum @ hum) / len(hum), _SILENT_POWER)
    # Plain decimation folds the high band down, and so keeps its power.
    whole = np.concatenate((np.zeros(HOP // 2, np.float32), samples[::DECIMATION]))
    hiss = _hiss(power, frame_power(whole, frames))
    candidates = find_candidates(band, frames, lowest, highest)
    f0_hz = np.exp2(_follow_voice(candidates, power, hiss, audible, highest))
    if is_only_hum(f0_hz):
        f0_hz[:] = np.nan
    return band, f0_hz


def _hiss(band_power: Float64, whole_power: Float64) -> Float64:
    """dB by which each frame outweighs its low band, steady noise aside. It is high in a fricative."""
    noise_power = quantile(whole_power, _NOISE_QUANTILE)
    ratio: Float64 = np.minimum(np.maximum((whole_power - noise_power) / band_power, 1), _MOST_HISS_RATIO)
    return 10 * np.log10(ratio)


def _follow_voice(
    candidates: Candidates, power: Float64, hiss: Float64, audible: Mask, highest: float
) -> Float64:
    """log2 of Hz for each frame. A first path finds the speaker's middle pitch, a second keeps near it."""
    no_voice = np.full(len(power), np.nan)
    held_strength = running_min(candidates.best_strength, _NEIGHBOURHOOD)
    clear = audible & (held_strength > _CLEAR_STRENGTH)
    if not clear.any():
        return no_voice
    level = 10 * np.log10(power / quantile(power[clear], _USUAL_LEVEL_QUANTILE))

    def follow(cost: Float64) -> tuple[Float64, Float64]:
        chosen = cheapest_path(candidates.octaves, cost)
        path = np.arange(len(chosen)), chosen
        strength = candidates.strength[path]
        voiced = speakers_stretches(chosen != UNVOICED, strength * audible, level)
        return np.where(voiced, candidates.octaves[path], np.nan), strength

    syllable, nearby = running_max(level, _SYLLABLE_FRAMES), running_min(level, _NEIGHBOURHOOD)
    cost = _costs(candidates.octaves, candidates.strength, level, syllable, level - nearby, hiss)
    octaves, strength = follow(cost)
    voiced = np.isfinite(octaves)
    if not voiced.any() or is_rumble(octaves, strength):
        return no_voice
    middle = weighted_median(octaves[voiced], weights=np.sqrt(power[voiced]))
    octaves, _ = follow(cost + _range_costs(candidates.octaves - middle))
    return smooth(lift_creak(octaves, middle, highest))


@kernel()
def _costs(
    octaves: Float64, strength: Float64, level: Float64, syllable: Float64, edge: Float64, hiss: Float64
) -> Float64:
    """(frames, candidates): how badly each repeats, and how far it lies behind the best of its frame."""
    cost, doubt = np.empty(octaves.shape), np.empty(octaves.shape[1])
    for frame in range(len(cost)):
        best = 0
        for k in range(len(doubt)):
            # On a log scale 0.98 beats 0.90 by far, which tells a period from a strong second harmonic.
            doubt[k] = math.log(_DOUBTLESS_STRENGTH - strength[frame, k]) - _OCTAVE_BIAS * octaves[frame, k]
            best = k if doubt[k] < doubt[best] else best
        tolerance = _tolerance(level[frame], syllable[frame], edge[frame], hiss[frame])
        for k in range(len(doubt)):
            own = strength[frame, k]
            # A longer period that repeats no better than a clear short one is only its multiple.
            no_better = strength[frame, best] > max(own - _STRENGTH_MARGIN, _PURE_STRENGTH)
            is_multiple = no_better and octaves[frame, k] < octaves[frame, best]
            behind = _RIVAL_COST * (doubt[k] - doubt[best]) + _MULTIPLE_COST * is_multiple
            cost[frame, k] = 1 - own + behind - tolerance if own > 0 else np.inf
    return cost


@kernel(inline="always")
def _tolerance(level: float, syllable: float, edge: float, hiss: float) -> float:
    """A loud frame is voiced even if it repeats badly, as in creak; a faint one must repeat very well."""
    return (
        _TOLERANCE
        + _PER_DB_OF_LEVEL * level
        + _PER_DB_OF_FAINTNESS * min(level - _FAINT_DB, 0)
        - _PER_DB_OF_SYLLABLE * syllable
        - _PER_DB_OF_HISS * hiss
        - _PER_DB_OF_EDGE * edge
    )


def _range_costs(offset: Float64) -> Float64:
    """A slope and never a wall, so that a clear excursion survives. `offset` is octaves above the middle."""
    too_high, too_low = np.maximum(offset - _FREE_OCTAVES_UP, 0), np.maximum(-offset - _FREE_OCTAVES_DOWN, 0)
    return _COST_UP * too_high + _COST_DOWN * too_low
