"""How a phrase ends, which is what tells a question from a statement."""

import math

import numpy as np

from intona.alignment.features import STEP, Features
from intona.arrays import Float32, Float64, Mask
from intona.jit import kernel
from intona.scoring import parameters as fitted
from intona.scoring.curves import smooth

_CLEAR_SALIENCE = 0.2  # a frame with less counts as part of one
_FAINTEST_DB, _FAINT_RANGE_DB = -38, 10  # and so does one within that range of the faintest

_FINAL_SECONDS, _FEWEST_FINAL_FRAMES = 0.4, 3
_CLOSING_STARTS = (0, 0.25, 0.5)  # shares of that stretch at which the last movement may start
_LEVEL_SEMITONES = 1.5
_TINY = 1e-12


def ending_height(features: Features, frames: slice, pace: float) -> float:
    """From -1 for `frames` that end low, as a statement does, to 1 for those that end high."""
    salience = features.salience[frames]
    if not salience.any():
        return 0.0
    pitch = smooth(features.semitones[frames], salience, fitted.ENDING_JITTER_WIDTH)
    return math.tanh(
        _evidence(pitch, salience, features.vowel_db[frames], features.creak[frames], pace, fitted.ENDING)
    )


@kernel()
def _evidence(
    pitch: Float64, salience: Float32, level_db: Float32, creak: Mask, pace: float, ending: fitted.Ending
) -> float:
    """No frame is either in or out of a sign, so one more faint frame at the end changes little."""
    last = counted = 0.0
    for frame in range(len(pitch) - 1, -1, -1):
        weight = min(salience[frame], ending.last_frames * pace - counted)
        last, counted = last + weight * pitch[frame], counted + weight
    last /= counted

    under_top = rise = creaking = voice = sound = fading_db = 0.0
    fading = _TINY
    for frame in range(len(pitch) - 1, -1, -1):
        clear = min(salience[frame] / _CLEAR_SALIENCE, 1.0)
        under_top = max(
            under_top, min(max(ending.phrase_frames * pace - voice, 0), clear) * (pitch[frame] - last)
        )
        rise = max(rise, min(max(ending.rise_frames * pace - voice, 0), clear) * (last - pitch[frame]))
        voice += clear
        audible = min(max((level_db[frame] - _FAINTEST_DB) / _FAINT_RANGE_DB, 0), 1)
        creaking += creak[frame] * audible * max(1 - voice, 0)
        sounding = audible * (1.0 if creak[frame] else clear)
        weight = sounding * math.exp(-(sound + sounding / 2) / (ending.fading_frames * pace))
        fading_db, fading, sound = fading_db + weight * level_db[frame], fading + weight, sound + sounding
    return (
        ending.per_semitone_of_rise * rise
        + ending.per_semitone_from_top * under_top
        + ending.per_db * fading_db / fading
        + ending.for_creak * min(creaking / (ending.creak_frames * pace), 1)
        + ending.balance
    )


def final_movement(features: Features) -> float | None:
    """The largest movement that lasts to the end of the voice, in the direction in which that ends.

    One line through the last 0.4 s would call a rise and then a fall level, where a listener hears the
    fall. None where there is too little voice.
    """
    voiced = np.flatnonzero(features.salience)[-round(_FINAL_SECONDS / STEP) :]
    if len(voiced) < _FEWEST_FINAL_FRAMES:
        return None
    stretches = (voiced[int(share * len(voiced)) :] for share in _CLOSING_STARTS)
    moves = [_movement(features.semitones[frames], features.salience[frames]) for frames in stretches]
    if abs(moves[-1]) > _LEVEL_SEMITONES:
        moves = [move for move in moves if move * moves[-1] > 0]
    return max(moves, key=abs)


@kernel()
def _movement(semitones: Float32, weight: Float32) -> float:
    """Semitones from the start of a stretch to its end, by the line that fits it best."""
    share = weight.astype(np.float64)
    share /= share.sum()
    position = np.cumsum(share) - share / 2 - 0.5
    return float((share * position * semitones).sum() / ((share * position**2).sum() + _TINY))
