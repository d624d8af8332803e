"""Which moment of one recording says the same as which moment of another: DTW on spectral features."""

import math

import numpy as np
from numpy.typing import NDArray

from intona.alignment.features import Features
from intona.alignment.warping import Warp
from intona.arrays import Float32, Float64, Indices
from intona.jit import kernel

_STRETCH_PENALTY = 0.45  # for each step that the difference in length does not call for
_FULL_SEARCH_CELLS = 250_000  # ten seconds against ten
_COARSENING = 3
_CORRIDOR = 50  # frames on each side of the coarser path
_UNREACHABLE = 1e30  # a total cost; fastmath rules out infinity
_TERMS_AT_ONCE = 8  # of a cosine, between two writes to memory; it divides the length of a sound
_TINY_ENERGY = 1e-12
_DOWN, _ACROSS = 1, 2  # flags of a move, of which across prevails; with neither it is diagonal

_DOUBT = 0.5  # of the mean distance: a path that costs so much more is e times less likely
_LEAST_DISTANCE, _TINY_CHANCE = 0.05, 1e-290
_DOUBT_REACH = 8  # frames on each side of the cheapest path

_SAMPLED_FRAMES = 200
_USUAL_BEST = 0.65  # the similarity of a frame to its closest in another speaker's sentence
_UNTRUSTED_FRAMES, _TRUSTED_FRAMES = 20, 50  # between these a pair's own similarity takes over from that
# The distance between unrelated sentences falls along a line as that similarity rises.
_CHANCE_INTERCEPT, _CHANCE_SLOPE = 0.82, 0.33


def align(reference: Features, student: Features) -> Warp:
    """The cheapest path from corner to corner. It indexes the frames of the two `Features`.

    `distance` is the mean of 1 - cosine along the path. `normalized` divides it by what unrelated speech
    would reach by chance: 0 for a recording against itself, and about 1 for another sentence.
    """
    distance, path = _warp(reference.sounds, reference.weights, student.sounds, student.weights)
    return Warp(distance, distance / _chance_distance(reference.sounds, student.sounds), path)


def likely_frames(reference: Features, student: Features, warp: Warp) -> Float64:
    """For each of the model's frames, the student's: the mean over all paths near `warp`, by their chances.

    The cheapest path alone leaps to a rival that is nearly as cheap at the least change in a recording.
    """
    doubt = _DOUBT * max(warp.distance, _LEAST_DISTANCE)
    return _mean_path(reference.sounds, reference.weights, student.sounds, student.weights, warp.path, doubt)


def rough_distance(reference: Features, student: Features) -> float:
    """A quick estimate from a third of the frames, good only for ranking."""
    ours, theirs = _coarsen(reference.sounds, reference.weights), _coarsen(student.sounds, student.weights)
    return _warp(*ours, *theirs)[0]


def ramp(value: int, *, zero_at: int, one_at: int) -> float:
    return min(max(0.0, (value - zero_at) / (one_at - zero_at)), 1.0)


def _chance_distance(reference: Float32, student: Float32) -> float:
    """Between like voices every frame has a close match somewhere, so a path finds better ones by luck."""
    ours, theirs = (sounds[:: len(sounds) // _SAMPLED_FRAMES + 1] for sounds in (reference, student))
    best = _mean_best(ours @ theirs.T)
    # Between two words, close matches are no luck: they are the evidence.
    trust = ramp(min(len(reference), len(student)), zero_at=_UNTRUSTED_FRAMES, one_at=_TRUSTED_FRAMES)
    best = _USUAL_BEST + trust * (best - _USUAL_BEST)
    return _CHANCE_INTERCEPT - _CHANCE_SLOPE * best


@kernel(fastmath=True)
def _mean_best(similarity: Float32) -> float:
    """The mean of each row's highest value, and of each column's."""
    of_rows, of_columns = 0.0, similarity[0].copy()
    for row in similarity:
        best = row[0]
        for j in range(len(row)):
            best, of_columns[j] = max(best, row[j]), max(of_columns[j], row[j])
        of_rows += best
    return (of_rows / len(similarity) + float(of_columns.mean())) / 2


def _warp(
    reference: Float32, reference_weights: Float32, student: Float32, student_weights: Float32
) -> tuple[float, Indices]:
    rows, columns = len(reference), len(student)
    if rows * columns <= _FULL_SEARCH_CELLS:
        low, offsets = np.zeros(rows, np.intp), np.arange(0, (rows + 1) * columns, columns)
    else:
        _, coarse = _warp(*_coarsen(reference, reference_weights), *_coarsen(student, student_weights))
        guide_rows, guide_columns = coarse.T.astype(np.intp) * _COARSENING
        first = np.searchsorted(guide_rows, np.arange(rows) - _CORRIDOR)
        last = np.searchsorted(guide_rows, np.arange(rows) + _CORRIDOR, side="right") - 1
        low = np.maximum(guide_columns[first] - _CORRIDOR, 0)
        high = np.minimum(guide_columns[last] + _CORRIDOR, columns)
        offsets = np.concatenate(([0], np.cumsum(high - low)))
    transposed = np.ascontiguousarray(student.T)
    total, path = _search(reference, reference_weights, transposed, student_weights, low, offsets)
    return max(total, 0.0) / (rows + columns), path


@kernel(fastmath=True)
def _coarsen(sounds: Float32, weights: Float32) -> tuple[Float32, Float32]:
    count = (len(sounds) + _COARSENING - 1) // _COARSENING
    pooled = np.zeros((count, sounds.shape[1]), np.float32)
    pooled_weights = np.zeros(count, np.float32)
    for frame in range(len(sounds)):
        pooled_weights[frame // _COARSENING] += weights[frame] / _COARSENING
        for k in range(sounds.shape[1]):
            pooled[frame // _COARSENING, k] += sounds[frame, k]
    for frame in range(count):
        energy = _TINY_ENERGY
        for k in range(sounds.shape[1]):
            energy += pooled[frame, k] ** 2
        for k in range(sounds.shape[1]):
            pooled[frame, k] *= 1 / np.sqrt(energy)
    return pooled, pooled_weights


@kernel(fastmath=True)
def _search(
    reference: Float32,
    reference_weights: Float32,
    student_transposed: Float32,
    student_weights: Float32,
    low: NDArray[np.intp],
    offsets: NDArray[np.intp],
) -> tuple[float, Indices]:
    """Row `i` is searched from column `low[i]`, for `offsets[i + 1] - offsets[i]` cells.

    A step costs 1 - cosine times the weight of each frame that it enters, so all paths have the same weight.
    """
    rows, columns = len(reference), len(student_weights)
    down_penalty = _STRETCH_PENALTY if rows <= columns else 0.0
    across_penalty = _STRETCH_PENALTY - down_penalty
    moves = np.empty(offsets[rows], np.uint8)
    costs = np.empty(columns, np.float32)
    above, here = np.full(columns + 1, _UNREACHABLE), np.full(columns + 1, _UNREACHABLE)
    above[0] = 0.0
    for i in range(rows):
        start, width = low[i], offsets[i + 1] - offsets[i]
        for j in range(width):
            costs[j] = 1
        for first in range(0, reference.shape[1], _TERMS_AT_ONCE):
            ours, theirs = reference[i, first:], student_transposed[first:]
            for j in range(width):
                cost = costs[j]
                for k in range(_TERMS_AT_ONCE):
                    cost -= ours[k] * theirs[k, np.uint64(start + j)]
                costs[j] = cost
        # Slices that start at the corridor's edge spare numba its check for negative indices.
        corners, row, weights = above[start:], here[start:], student_weights[start:]
        row_moves = moves[offsets[i] :]
        row[0] = best = _UNREACHABLE
        for j in range(width):
            entering_row, entering_column = costs[j] * reference_weights[i], costs[j] * weights[j]
            diagonal = corners[j] + entering_row + entering_column
            down = corners[j + 1] + entering_row + down_penalty
            across = best + (entering_column + across_penalty)
            from_above = down if down < diagonal else diagonal
            row_moves[j] = _DOWN * (down < diagonal) + _ACROSS * (across < from_above)
            row[j + 1] = best = across if across < from_above else from_above
        above, here = here, above

    path = np.empty((rows + columns, 2), np.int32)
    i, j, point = rows - 1, columns - 1, rows + columns
    while i >= 0 and j >= 0:
        point -= 1
        path[point, 0], path[point, 1] = i, j
        move = moves[offsets[i] + j - low[i]]
        i -= move < _ACROSS
        j -= move != _DOWN
    return above[columns], path[point:]


@kernel(fastmath=True)
def _mean_path(
    reference: Float32,
    reference_weights: Float32,
    student: Float32,
    student_weights: Float32,
    path: Indices,
    doubt: float,
) -> Float64:
    """The forward-backward algorithm on the steps of `_search`. A row's chances are scaled to add up to 1."""
    rows, columns = len(reference), len(student)
    low, high = np.full(rows + 1, columns), np.zeros(rows + 1, np.intp)
    for point in range(len(path)):
        i, j = path[point, 0], path[point, 1]
        low[i], high[i] = min(low[i], max(j - _DOUBT_REACH, 0)), min(j + _DOUBT_REACH + 1, columns)
    stretch = math.exp(-_STRETCH_PENALTY / doubt)
    down, across = (stretch, 1.0) if rows <= columns else (1.0, stretch)

    cells = np.empty(((high - low)[:rows].sum(), 3))  # entering the row, the column, and reaching the cell
    above, here, cell = np.zeros(columns + 1), np.zeros(columns + 1), 0
    above[0] = 1
    for i in range(rows):
        here[low[i]], total = 0, 0.0
        for j in range(low[i], high[i]):
            cost = np.float32(1)
            for k in range(reference.shape[1]):
                cost -= reference[i, k] * student[j, k]
            row = math.exp(-cost * reference_weights[i] / doubt)
            column = math.exp(-cost * student_weights[j] / doubt)
            here[j + 1] = (above[j] * column + above[j + 1] * down) * row + here[j] * column * across
            cells[cell, 0], cells[cell, 1], cells[cell, 2] = row, column, here[j + 1]
            total += here[j + 1]
            cell += 1
        for j in range(low[i], high[i]):
            here[j + 1] /= total + _TINY_CHANCE
        above, here = here, above

    # The chance of going on to the end from a cell of the row below, times that of entering its row.
    straight, slanting, frames = np.zeros(columns + 1), np.zeros(columns + 1), np.empty(rows)
    slanting[columns] = 1
    for i in range(rows - 1, -1, -1):
        beside, corner, total, chances, moment = 0.0, slanting[high[i]], 0.0, 0.0, 0.0
        for j in range(high[i] - 1, low[i] - 1, -1):
            cell -= 1
            row, column, reaching = cells[cell, 0], cells[cell, 1], cells[cell, 2]
            onward = corner + straight[j] * down + beside * across
            beside, corner = onward * column, slanting[j]
            straight[j], slanting[j] = onward * row, onward * row * column
            total, chances, moment = (
                total + onward,
                chances + reaching * onward,
                moment + reaching * onward * j,
            )
        slanting[high[i]] = 0
        for j in range(low[i], high[i]):
            straight[j] /= total + _TINY_CHANCE
            slanting[j] /= total + _TINY_CHANCE
        # Across a long stretch that matches nothing, every path's chance can be too small for a float.
        frames[i] = moment / chances if chances > _TINY_CHANCE else (low[i] + high[i] - 1) / 2
    return frames
