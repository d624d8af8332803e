"""Judgements on a tracked path that need more than one frame. Pitch is log2 of Hz, NaN where unvoiced."""

import numpy as np

from intona.arrays import Float64, Mask
from intona.jit import kernel
from intona.tracking.frames import running_max

_STRETCH_STRENGTH = 0.7  # that a stretch must hold over three frames
_THREE_FRAME_MEAN = np.full(3, 1 / 3)
_GOOD_STRENGTH, _GOOD_SHARE = 0.85, 0.25  # a voice repeats this well in this share of its frames
_JITTER_OCTAVES = 1 / 12  # a semitone, in the bend from frame to frame

_BACKGROUND_DB = -12
_NEAR_FRAMES = 31
_PHRASE_FRAMES = 401

_JUMP_OCTAVES = 0.6
_CREAK_FRAMES = 30
_CREAK_GAP_FRAMES = 4
_NEIGHBOUR_WEIGHT = 0.25  # in smoothing


def speakers_stretches(voiced: Mask, strength: Float64, level: Float64) -> Mask:
    """`voiced` without the stretches that never repeat well (a thump) or are far and faint (another voice).

    `strength` is each frame's correlation, and `level` its dB about the speaker's usual level.
    """
    sustained = np.convolve(np.where(voiced, strength, 0), _THREE_FRAME_MEAN)[1:-1]
    voiced = _stretches_with(voiced, sustained > _STRETCH_STRENGTH)

    voiced_level = np.where(voiced, level, -np.inf)
    # Faint against the phrase, not the whole recording: a reader may lean away from the microphone.
    phrase = np.minimum(np.maximum(running_max(voiced_level, _PHRASE_FRAMES), _BACKGROUND_DB), 0)
    return _stretches_with(voiced, running_max(voiced_level, _NEAR_FRAMES) > phrase + _BACKGROUND_DB)


@kernel()
def _stretches_with(voiced: Mask, wanted: Mask) -> Mask:
    """The stretches of `voiced` that hold a frame which is `wanted`."""
    kept = voiced.copy()
    for i in range(len(kept)):
        kept[i] = voiced[i] and (wanted[i] or (i > 0 and kept[i - 1]))
    for i in range(len(kept) - 2, -1, -1):
        kept[i] = voiced[i] and (kept[i] or kept[i + 1])
    return kept


def is_rumble(octaves: Float64, strength: Float64) -> bool:
    """Noise in a narrow band, such as wind, repeats by chance: seldom well, and at a pitch that jitters."""
    voiced_strength = strength[np.isfinite(octaves)]
    if np.count_nonzero(voiced_strength > _GOOD_STRENGTH) > len(voiced_strength) * _GOOD_SHARE:
        return False
    bend = np.abs(np.diff(octaves, 2))
    return bool(np.count_nonzero(bend > _JITTER_OCTAVES) >= np.count_nonzero(bend <= _JITTER_OCTAVES))


@kernel()
def lift_creak(octaves: Float64, middle: float, highest: float) -> Float64:
    """Raise by an octave each short piece, far under `middle`, that the contour jumps into or out of.

    In creak every second pulse weakens, so the period doubles in the midst of an unbroken melody.
    No piece is raised above `highest`.
    """
    frames = np.flatnonzero(np.isfinite(octaves))
    pitch, lifted = octaves[frames], octaves.copy()
    start, step_in = 0, 0.0
    for end in range(1, len(frames) + 1):
        # A gap and the ends of the recording have no step.
        is_joined = end < len(frames) and frames[end] - frames[end - 1] <= _CREAK_GAP_FRAMES
        step_out = pitch[end] - pitch[end - 1] if is_joined else 0.0
        if is_joined and abs(step_out) <= _JUMP_OCTAVES:
            continue
        piece, sunk = pitch[start:end], max(-step_in, step_out) > _JUMP_OCTAVES
        is_creak = sunk and len(piece) <= _CREAK_FRAMES and piece.mean() < middle - _JUMP_OCTAVES
        if is_creak and piece.max() + 1 <= highest:
            for frame in frames[start:end]:
                lifted[frame] += 1
        start, step_in = end, step_out
    return lifted


def smooth(octaves: Float64) -> Float64:
    """Take out the jitter of single periods. A glide, a jump and the ends of a stretch stay as they are."""
    steps = octaves[1:] - octaves[:-1]
    bend = steps[1:] - steps[:-1]
    smoothed = octaves.copy()
    smoothed[1:-1] += np.where(np.abs(bend) < _JUMP_OCTAVES, bend * _NEIGHBOUR_WEIGHT, 0)
    return smoothed
