"""A fainter voice that talks on under the learner's, as from a television or the next desk.

Under a louder voice it cannot be told from that voice's own roughness, so it is sought beside the sentence.
"""

import math

import numpy as np
from numpy.typing import NDArray

from intona.alignment.features import STEP
from intona.arrays import Float32, Indices, Mask
from intona.audio.trace import WAVE_RATE, Trace
from intona.jit import kernel

# Levels are against the learner's loud vowels, and lengths are in frames.
_AUDIBLE_DB, _LOUD_DB = -35, -6
_SYLLABLE_REACH = 7  # a frame so near a loud one is the edge of that sound
_SWELL_FRAMES, _SWELL_DB = 15, 5
_HELD_FRAMES, _HELD_DB = 4, 1
_SEARCH_FRAMES = 55
_PAUSE_FRAMES = 10  # part a sound from the sentence
_ECHO_FRAMES = 3  # after the sentence, which are still its own
_ADJOINING_FRAMES, _SURROUNDING_FRAMES = 6, 2  # of faint voice

_HOP, _WINDOW = round(STEP * WAVE_RATE), 100  # samples
_SHORTEST_LAG, _LONGEST_LAG = 9, 60  # 440 to 67 Hz
_VOICE_STRENGTH = 0.7
_TINY_ENERGY = 1e-9


def voice_runs_into(spoken: Indices, trace: Trace, levels: Float32, voiced: Mask) -> bool:
    """Whether a faint voice goes on, with no pause, up to the first of the `spoken` frames or from the last.

    `levels` and `voiced`, which is the tracker's verdict, have a value for each frame of the recording.
    """
    starts = (int(spoken[0]) - 1, -1), (int(spoken[-1]) + 1 + _ECHO_FRAMES, 1)
    counts = (_faint_voice(trace.wave, levels, voiced, *start, _PAUSE_FRAMES) for start in starts)
    return any(count >= _ADJOINING_FRAMES for count in counts)


def voice_surrounds(spoken: Indices, trace: Trace, levels: Float32, voiced: Mask) -> bool:
    """Whether a faint voice is heard before the loud speech and after it, even if it was taken for words.

    A learner's own first and last words may be as faint, so this only explains words that do not match.
    """
    loud = spoken[levels.take(spoken, mode="clip") > _LOUD_DB]
    if len(loud) == 0:
        return False
    starts = (int(loud[0]) - _SYLLABLE_REACH, -1), (int(loud[-1]) + _SYLLABLE_REACH + _ECHO_FRAMES, 1)
    counts = (_faint_voice(trace.wave, levels, voiced, *start, _SEARCH_FRAMES) for start in starts)
    return all(count >= _SURROUNDING_FRAMES for count in counts)


@kernel()
def _faint_voice(
    wave: NDArray[np.int8], levels: Float32, voiced: Mask, start: int, way: int, pause: int
) -> int:
    """How many frames hold one, from `start` in the direction `way`, up to a silence of `pause` frames."""
    count = silent = repeating = 0
    for frame in range(start, start + way * _SEARCH_FRAMES, way):
        if not 0 <= frame < len(levels):
            break
        silent = 0 if levels[frame] > _AUDIBLE_DB else silent + 1
        if silent == pause:
            break
        is_faint = not silent
        for near in range(max(frame - _SYLLABLE_REACH, 0), min(frame + _SYLLABLE_REACH + 1, len(levels))):
            is_faint &= levels[near] < _LOUD_DB
        # The tracker passes over a faint voice that is far from a loud one. Noise repeats in single frames.
        repeating = repeating + 1 if is_faint and _repeats(wave, frame) else 0
        count += is_faint and (voiced[frame] or repeating > 1) and _is_fresh(levels, frame)
    return count


@kernel(inline="always")
def _is_fresh(levels: Float32, frame: int) -> bool:
    """A syllable swells and is held. An echo never swells, and a door that rings dies from the start."""
    has_swollen = False
    for earlier in range(max(frame - _SWELL_FRAMES, 0), frame):
        has_swollen |= levels[frame] > levels[earlier] + _SWELL_DB
    return has_swollen and bool(levels[frame] > levels[max(frame - _HELD_FRAMES, 0)] - _HELD_DB)


@kernel(fastmath=True)
def _repeats(wave: NDArray[np.int8], frame: int) -> bool:
    """Whether the wave parts from itself and then returns, at the period of some voice."""
    first, length = frame * _HOP - _WINDOW // 2, _WINDOW + _LONGEST_LAG
    if first < 0 or first + length + 2 > len(wave):
        return False
    low, energy, has_parted = np.empty(length, np.float32), 0.0, False
    for i in range(length):
        low[i] = wave[first + i] + 2 * wave[first + i + 1] + wave[first + i + 2]  # low harmonics repeat best
    for i in range(_WINDOW):
        energy += low[i] * low[i]
    for lag in range(1, _LONGEST_LAG + 1):
        product = later_energy = np.float32(0)
        later = low[lag:]
        for i in range(_WINDOW):
            product += low[i] * later[i]
            later_energy += later[i] * later[i]
        strength = product / math.sqrt(energy * later_energy + _TINY_ENERGY)
        has_parted |= bool(strength < 0)
        if has_parted and lag >= _SHORTEST_LAG and strength > _VOICE_STRENGTH:
            return True
    return False
