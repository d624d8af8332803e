"""How a phrase ends, which is what tells a question from a statement."""

import math

import numpy as np

from intona.alignment.features import STEP, Features
from intona.arrays import Float32, Float64
from intona.jit import kernel

# Lengths are in frames of voice at the model's pace.
_CLEAR_SALIENCE = 0.1
_LAST_FRAMES = 1  # of full salience, which give the last pitch
_PHRASE_FRAMES, _RISE_FRAMES, _FADING_FRAMES, _CREAK_FRAMES = 45, 15, 10, 8
# The evidence for a high ending, and what each piece is worth.
_PER_SEMITONE_FROM_TOP = 0.22  # the last pitch against the highest of the phrase
_PER_SEMITONE_OF_RISE = 0.17  # and against the lowest just before it
_PER_DB = 0.1  # a voice that falls also fades
_FOR_CREAK = -2.3  # and may sink below any pitch
_BALANCE = 1.4  # puts 0 between the two kinds of ending

_FINAL_SECONDS, _FEWEST_FINAL_FRAMES = 0.4, 3
_CLOSING_STARTS = (0, 0.25, 0.5)  # shares of that stretch at which the last movement may start
_LEVEL_SEMITONES = 1.5
_TINY = 1e-12


def ending_height(features: Features, pitch: Float64, frames: slice, pace: float) -> float:
    """From -1 for `frames` that end low, as a statement does, to 1 for those that end high."""
    salience, creak = features.salience[frames], features.creak[frames]
    clear = salience > _CLEAR_SALIENCE
    voiced = np.flatnonzero(clear)
    if len(voiced) == 0:
        return 0.0
    backwards, weight = pitch[frames][voiced[::-1]], salience[voiced[::-1]]
    closing = np.minimum(np.maximum(_LAST_FRAMES * pace - np.cumsum(weight) + weight, 0), weight)
    last = closing @ backwards / closing.sum()
    level_db = features.level_db[frames][clear | creak][-math.ceil(_FADING_FRAMES * pace) :]
    return math.tanh(
        _PER_SEMITONE_FROM_TOP * (last - backwards[: math.ceil(_PHRASE_FRAMES * pace)].max())
        + _PER_SEMITONE_OF_RISE * (last - backwards[: math.ceil(_RISE_FRAMES * pace)].min())
        + _PER_DB * level_db.sum() / len(level_db)
        + _FOR_CREAK * min(np.count_nonzero(creak[voiced[-1] :]) / (_CREAK_FRAMES * pace), 1)
        + _BALANCE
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
