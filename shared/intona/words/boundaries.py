"""Where words begin along an alignment: two searches in a corridor around its path.

Rows are the frames whose words are known, and columns those of the other recording.
"""

import math

import numpy as np
from numpy.typing import NDArray

from intona.alignment.features import Features
from intona.arrays import Float32, Float64, Indices, Mask
from intona.jit import kernel

Offsets = NDArray[np.intp]

_REACH = 16  # frames on each side of the path
_STRETCH_COST = 0.3  # of a step that is not diagonal
_PAUSE_REWARD = 6.0  # for a word that begins where the speaker resumes after a silence
_TEMPERATURE = 0.7  # a path that costs this much more counts 1/e as much
_LEVEL_COST, _LEVEL_CHANGE_COST, _FAINTEST_DB = 0.01, 0.03, -35.0  # the costs are for each dB
_WAITING_COST, _WAITING_COST_FOR_DB, _QUIET_DB = 0.5, 0.05, -14.0
_LOUD_ONSET_DB = -12.0
_OMISSION_COST, _OMITTED_FRAME_COST = 3.0, 0.45
_UNREACHABLE = 1e30  # fastmath rules out infinity
_DIAGONAL, _DOWN, _ACROSS, _OMITTED = range(4)


def likeliest_columns(known: Features, other: Features, path: Indices, begins_word: Mask) -> Float64:
    """The column, with its fraction, at which each row begins: the median over all paths, by their cost.

    Between a synthetic voice and a person many paths are nearly as cheap as the cheapest.
    """
    low, offsets, costs = _corridor(known.sounds, other.sounds, path)
    rows = np.repeat(np.arange(len(low)), np.diff(offsets))
    columns = np.arange(len(costs)) - offsets[rows] + low[rows]
    ours, theirs = (np.maximum(side.level_db, _FAINTEST_DB) for side in (known, other))
    costs += _LEVEL_COST * np.abs(ours[rows] - theirs[columns])
    costs += _LEVEL_CHANGE_COST * np.abs(_slopes(ours)[rows] - _slopes(theirs)[columns])
    # A breath may come before the first word, and a catch in the throat before a vowel. Before a
    # consonant, a faint stretch is the consonant itself.
    may_wait = begins_word & (np.roll(known.level_db, -1) > _LOUD_ONSET_DB)
    may_wait[0] = True
    waiting = _WAITING_COST + _WAITING_COST_FOR_DB * np.maximum(other.level_db - _QUIET_DB, 0)
    rewards = _rewards(other.frames)
    return _medians(
        costs, low, offsets, known.weights, other.weights, begins_word, rewards, may_wait, waiting
    )


def matched_columns(known: Features, other: Features, path: Indices, word_rows: Offsets) -> Offsets:
    """The first and the last column of each row, on the cheapest path that may leave out whole words.

    `word_rows` holds each word's first row and the row after its last. The rows left out get -1.
    """
    low, offsets, costs = _corridor(known.sounds, other.sounds, path)
    rewards = _rewards(other.frames)
    return _cheapest(costs, low, offsets, known.weights, other.weights, word_rows, rewards)


def _slopes(values: Float32) -> Float32:
    return np.asarray(np.gradient(values)) if len(values) > 1 else np.zeros_like(values)


@kernel()
def _rewards(frames: Indices) -> Float64:
    rewards = np.zeros(len(frames))
    for column in range(1, len(frames)):
        rewards[column] = _PAUSE_REWARD * (frames[column] - frames[column - 1] > 1)
    return rewards


@kernel(fastmath=True)
def _corridor(known: Float32, other: Float32, path: Indices) -> tuple[Offsets, Offsets, Float32]:
    """Row `i` holds 1 - cosine from column `low[i]` on, in `costs[offsets[i] : offsets[i + 1]]`."""
    low, high = np.full(len(known), len(other)), np.zeros(len(known), np.intp)
    for point in range(len(path)):
        row, column = path[point, 0], path[point, 1]
        low[row] = min(low[row], max(column - _REACH, 0))
        high[row] = min(column + _REACH + 1, len(other))
    offsets = np.zeros(len(known) + 1, np.intp)
    for row in range(len(known)):  # numba takes seconds to compile the same on whole arrays
        offsets[row + 1] = offsets[row] + high[row] - low[row]
    costs = np.ones(offsets[-1], np.float32)
    transposed = np.ascontiguousarray(other.T)
    for row in range(len(known)):
        cells = costs[offsets[row] : offsets[row + 1]]
        for k in range(known.shape[1]):
            ours, theirs = known[row, k], transposed[k, low[row] :]
            for cell in range(len(cells)):
                cells[cell] -= ours * theirs[cell]
    return low, offsets, costs


@kernel(fastmath=True)
def _soft_min(first: float, second: float) -> float:
    return min(first, second) - _TEMPERATURE * math.log1p(math.exp(-abs(first - second) / _TEMPERATURE))


@kernel(fastmath=True)
def _median_place(costs: Float64) -> float:
    """Where half the chance is passed, if place `k` lasts from `k` to `k + 1`."""
    total = _UNREACHABLE
    for cost in costs:
        total = _soft_min(total, cost)
    remaining = 1 / 2
    for place in range(len(costs)):
        chance = math.exp((total - costs[place]) / _TEMPERATURE)
        if chance >= remaining:
            return place + remaining / chance
        remaining -= chance
    return float(len(costs))


@kernel(fastmath=True)
def _medians(
    costs: Float32,
    low: Offsets,
    offsets: Offsets,
    row_weights: Float32,
    column_weights: Float32,
    begins_word: Mask,
    rewards: Float64,
    may_wait: Mask,
    waiting: Float32,
) -> Float64:
    """The forward-backward algorithm. Item `j + 1` of a row of totals is for column `j`."""
    rows, columns = len(low), len(column_weights)
    entering = np.empty(len(costs))  # the cost of all ways into a cell from the row above
    totals = np.full(columns + 1, _UNREACHABLE)
    totals[0] = 0.0
    for i in range(rows):
        if may_wait[i]:
            for j in range(low[i], low[i] + offsets[i + 1] - offsets[i]):
                totals[j + 1] = _soft_min(totals[j + 1], totals[j] + waiting[j])
        corner, left = totals[low[i]], _UNREACHABLE
        totals[low[i]] = _UNREACHABLE
        for cell in range(offsets[i], offsets[i + 1]):
            j = cell - offsets[i] + low[i]
            of_row, of_column = costs[cell] * row_weights[i], costs[cell] * column_weights[j]
            diagonal = corner + of_column - begins_word[i] * rewards[j]
            entering[cell] = of_row + _soft_min(diagonal, totals[j + 1] + _STRETCH_COST)
            corner = totals[j + 1]
            totals[j + 1] = left = _soft_min(entering[cell], left + of_column + _STRETCH_COST)

    medians = np.empty(rows)
    totals[:] = _UNREACHABLE  # now the cost of all ways from a cell to the end
    totals[columns] = 0.0
    for i in range(rows - 1, -1, -1):
        first, width = offsets[i], offsets[i + 1] - offsets[i]
        for j in range(low[i] + width - 1, low[i], -1):
            across = costs[first + j - low[i]] * column_weights[j] + _STRETCH_COST
            totals[j] = _soft_min(totals[j], totals[j + 1] + across)
        for j in range(width):
            entering[first + j] += totals[low[i] + j + 1]
        medians[i] = low[i] + _median_place(entering[first : first + width])
        totals[low[i]] = _UNREACHABLE
        for j in range(low[i], low[i] + width):
            cost = costs[first + j - low[i]]
            onward = totals[j + 1] + cost * row_weights[i]
            totals[j] = _soft_min(totals[j], onward + cost * column_weights[j] - begins_word[i] * rewards[j])
            totals[j + 1] = onward + _STRETCH_COST
        if may_wait[i]:
            for j in range(low[i] + width - 1, low[i] - 1, -1):
                totals[j] = _soft_min(totals[j], totals[j + 1] + waiting[j])
    return medians


@kernel(fastmath=True)
def _cheapest(
    costs: Float32,
    low: Offsets,
    offsets: Offsets,
    row_weights: Float32,
    column_weights: Float32,
    word_rows: Offsets,
    rewards: Float64,
) -> Offsets:
    rows, columns = len(low), len(column_weights)
    begins_word, word_start = np.zeros(rows, np.bool_), np.full(rows, -1)  # the second, by a word's last row
    for word in range(len(word_rows)):
        first, end = word_rows[word, 0], word_rows[word, 1]
        if first < end:
            begins_word[first], word_start[end - 1] = True, first
    # Item `j + 1` of a row of totals is for column `j`. `omitting` holds them as if the word were left out.
    totals, omitting = np.full(columns + 1, _UNREACHABLE), np.full(columns + 1, _UNREACHABLE)
    totals[0] = omission = 0.0
    moves = np.empty(len(costs), np.uint8)
    for i in range(rows):
        start, width = low[i], offsets[i + 1] - offsets[i]
        row, row_moves, row_costs = totals[start:], moves[offsets[i] :], costs[offsets[i] :]
        weights, row_rewards = column_weights[start:], rewards[start:]
        if begins_word[i]:
            for j in range(width + 1):
                omitting[start + j] = row[j]
            omission = _OMISSION_COST
        omission += _OMITTED_FRAME_COST * row_weights[i]
        corner, left = row[0], _UNREACHABLE
        row[0] = _UNREACHABLE
        for j in range(width):
            of_row, of_column = row_costs[j] * row_weights[i], row_costs[j] * weights[j]
            diagonal = corner + of_row + of_column - begins_word[i] * row_rewards[j]
            corner = row[j + 1]
            down, across = corner + of_row + _STRETCH_COST, left + (of_column + _STRETCH_COST)
            from_above = min(diagonal, down)
            row_moves[j] = _ACROSS if across < from_above else _DOWN if down < diagonal else _DIAGONAL
            row[j + 1] = left = min(from_above, across)
        if word_start[i] >= 0:
            if start == 0:  # nothing has been said yet
                row[0] = omitting[0] + omission
            for j in range(width):
                if omitting[start + j + 1] + omission < row[j + 1]:
                    row[j + 1], row_moves[j] = omitting[start + j + 1] + omission, _OMITTED

    matched = np.full((rows, 2), -1)
    i, j = rows - 1, columns - 1
    while i >= 0 and j >= 0:
        move = moves[offsets[i] + j - low[i]]
        if move == _OMITTED:
            i = word_start[i] - 1
            continue
        matched[i, 0], matched[i, 1] = j, max(j, matched[i, 1])
        i -= move != _ACROSS
        j -= move != _DOWN
    return matched
