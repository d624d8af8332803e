"""The second stage of pYIN: the likeliest path through a voiced and an unvoiced state for each pitch bin.

States below `BINS` are voiced. As in librosa, an impossible step or observation has the smallest
positive probability, so a path always exists. Every shortcut here leaves the best path as it is.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intona.arrays import Float64, Indices
from intona.jit import kernel

BINS = 601  # five octaves in tenths of a semitone

_REACH = 50  # bins that the pitch may move between frames
_STEPS_AT_ONCE = 5  # divides `_REACH`
_TINY = float(np.finfo(np.float64).tiny)
_IMPOSSIBLE = math.log(_TINY)
_KEEP_CHANCE, _SWITCH_CHANCE = 0.99, 0.01  # of the voicing, from frame to frame
_KEEP, _SWITCH = math.log(_KEEP_CHANCE), math.log(_SWITCH_CHANCE)
_ROUNDING_MARGIN = 0.999
# Being voiced can save a path two switches at most. A state less likely than that, against the unvoiced
# state of its own bin, is never on the best path.
_PRUNING_RATIO = _ROUNDING_MARGIN * (_SWITCH_CHANCE / _KEEP_CHANCE) ** 2

_TRIANGLE = _REACH + 1.0 - np.abs(np.arange(-_REACH, _REACH + 1))
_MOVE = np.log(_TRIANGLE)
_LEAVE = -np.log(np.convolve(np.ones(BINS), _TRIANGLE, "same"))  # makes the moves from each bin sum to 1


class Candidates(NamedTuple):
    """A passage's pitch candidates. Those of frame `i` lie at `starts[i]:starts[i + 1]`, highest first."""

    starts: Indices
    bins: Indices
    chances: Float64


def likeliest_states(passages: Sequence[Candidates]) -> Indices:
    """The state of each frame of consecutive passages: its bin if voiced, else `BINS` plus its bin.

    Scores are held for one passage at a time, and computed again on the way back.
    """
    lengths = [len(passage.starts) - 1 for passage in passages]
    scores = np.empty((max(lengths) + 1, 2 * BINS))  # row 0 is the frame before the passage
    entries = [np.zeros(2 * BINS)]
    for index, passage in enumerate(passages):
        scores[0] = entries[index]
        _score_frames(*passage, index == 0, scores)
        entries.append(scores[lengths[index]].copy())

    state = int(entries[-1].argmax())
    paths: list[Indices] = []
    for index in reversed(range(len(passages))):
        if paths:
            scores[0] = entries[index]
            _score_frames(*passages[index], index == 0, scores)
        paths.append(np.empty(lengths[index], np.int32))
        state = _trace_back(scores, state, paths[-1])
    return np.concatenate(paths[::-1])


@kernel()
def _score_frames(starts: Indices, bins: Indices, chances: Float64, opening: bool, scores: Float64) -> None:
    """Fill `scores[1:]` with the log probability of the best path to each state."""
    # What each bin offers to the next frame's voiced and unvoiced states, with a margin at both ends.
    to_voiced, to_unvoiced = np.empty(BINS + 2 * _REACH), np.empty(BINS + 2 * _REACH)
    for k in range(BINS + 2 * _REACH):
        to_voiced[k] = to_unvoiced[k] = -np.inf
    for frame in range(len(starts) - 1):
        before, voiced, unvoiced = scores[frame], scores[frame + 1, :BINS], scores[frame + 1, BINS:]
        for k in range(BINS):
            to_voiced[k + _REACH] = _larger(before[k] + _KEEP, before[k + BINS] + _SWITCH) + _LEAVE[k]
            to_unvoiced[k + _REACH] = _larger(before[k] + _SWITCH, before[k + BINS] + _KEEP) + _LEAVE[k]
        # The first frame is entered freely; any other can be entered by a leap from the best state.
        floor = 0.0 if opening and frame == 0 else _highest(before) + _IMPOSSIBLE

        voiced_chance = 0.0
        for candidate in range(starts[frame + 1] - 1, starts[frame] - 1, -1):
            voiced_chance += chances[candidate]
        unvoiced_chance = max(1 - voiced_chance, 0.0) / BINS
        _spread(to_unvoiced, floor, math.log(unvoiced_chance + _TINY), unvoiced)
        if unvoiced_chance == 0:
            _spread(to_voiced, floor, _IMPOSSIBLE, voiced)
        else:
            for k in range(BINS):
                voiced[k] = -np.inf
        for candidate in range(starts[frame], starts[frame + 1]):
            if chances[candidate] > _PRUNING_RATIO * unvoiced_chance:
                k = bins[candidate]
                voiced[k] = _larger(_best_move(to_voiced[k:]), floor) + math.log(chances[candidate] + _TINY)


@kernel(inline="always")
def _larger(a: float, b: float) -> float:
    return a if a > b else b  # one vector instruction, which `max` is not


@kernel()
def _highest(scores: Float64) -> float:
    voiced = unvoiced = -math.inf
    for k in range(BINS):
        voiced, unvoiced = _larger(voiced, scores[k]), _larger(unvoiced, scores[k + BINS])
    return _larger(voiced, unvoiced)


@kernel()
def _best_move(offers: Float64) -> float:
    best: float = offers[_REACH] + _MOVE[_REACH]
    for k in range(_REACH):
        best = _larger(best, _larger(offers[k], offers[2 * _REACH - k]) + _MOVE[k])
    return best


@kernel()
def _spread(offers: Float64, floor: float, observed: float, scores: Float64) -> None:
    """`_best_move` for every bin at once. A few steps at a time unroll, and the loop over bins vectorises."""
    for k in range(BINS):
        scores[k] = _larger(offers[k + _REACH] + _MOVE[_REACH], floor)
    for first in range(0, _REACH, _STEPS_AT_ONCE):
        below, above = offers[first:], offers[2 * _REACH - first - (_STEPS_AT_ONCE - 1) :]
        moves = _MOVE[first:]
        for k in range(BINS):
            best = scores[k]
            for step in range(_STEPS_AT_ONCE):
                offer = _larger(below[k + step], above[k + (_STEPS_AT_ONCE - 1 - step)])
                best = _larger(best, offer + moves[step])
            scores[k] = best
    for k in range(BINS):
        scores[k] += observed


@kernel()
def _trace_back(scores: Float64, state: int, path: Indices) -> int:
    """Fill `path`, which ends in `state`, by making each choice again. Returns the state before it."""
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = state
        before, target, is_voiced = scores[frame], state % BINS, state < BINS
        best = -np.inf
        for offset in (0, BINS):
            voicing = _KEEP if (offset == 0) == is_voiced else _SWITCH
            for k in range(max(target - _REACH, 0), min(target + _REACH + 1, BINS)):
                score = before[offset + k] + voicing + _LEAVE[k] + _MOVE[k - target + _REACH]
                if score > best:
                    best, state = score, offset + k
        highest = _highest(before)
        if highest + _IMPOSSIBLE > best:
            state = 0
            while before[state] < highest:
                state += 1
    return state
