"""Which moment of one recording says the same as which moment of another: DTW on spectral features."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .records import Float32, Indices, Warp

STRETCH_PENALTY = 0.2
FULL_SEARCH_CELLS = 250_000
COARSENING = 4
CORRIDOR = 40


@kernel(fastmath=True)
def _search(
    reference: Float32, student: Float32, low: Indices, high: Indices, penalty: float
) -> tuple[float, Indices]:
    """The cheapest path that keeps to columns `low[i]:high[i]` in each row `i`, and its summed cost."""
    rows, columns = len(reference), len(student)
    moves: NDArray[np.uint8] = np.empty((rows, (high - low).max()), np.uint8)
    above = np.full(columns + 1, 1e30)
    here = np.full(columns + 1, 1e30)
    above[0] = 0.0
    for i in range(rows):
        here[low[i]] = 1e30
        for j in range(low[i], high[i]):
            cost = np.float32(1.0)
            for k in range(reference.shape[1]):
                cost -= reference[i, k] * student[j, k]
            best, move = above[j] + cost, 0
            if above[j + 1] + penalty < best:
                best, move = above[j + 1] + penalty, 1
            if here[j] + penalty < best:
                best, move = here[j] + penalty, 2
            here[j + 1] = best + cost
            moves[i, j - low[i]] = move
        above, here = here, above
    path = np.empty((rows + columns, 2), np.int32)
    i, j, point = rows - 1, columns - 1, rows + columns
    while i >= 0 and j >= 0:
        point -= 1
        path[point, 0], path[point, 1] = i, j
        move = moves[i, j - low[i]]
        i -= move != 2
        j -= move != 1
    return above[columns], path[point:]


def _coarsen(frames: Float32) -> Float32:
    sums = np.add.reduceat(frames, np.arange(0, len(frames), COARSENING))
    return (sums / COARSENING).astype(np.float32)


def align(reference: Float32, student: Float32) -> Warp:
    """Align two series of unit vectors, shaped (frames, dimensions), from corner to corner."""
    rows, columns = len(reference), len(student)
    if rows * columns <= FULL_SEARCH_CELLS:
        low, high = np.zeros(rows, np.int32), np.full(rows, columns, np.int32)
    else:
        guide = align(_coarsen(reference), _coarsen(student)).path * COARSENING
        row = np.arange(rows)
        first = np.searchsorted(guide[:, 0], row - CORRIDOR)
        last = np.searchsorted(guide[:, 0], row + CORRIDOR, side="right") - 1
        low = np.maximum(guide[first, 1] - CORRIDOR, 0)
        high = np.minimum(guide[last, 1] + CORRIDOR, columns)
    total, path = _search(reference, student, low, high, STRETCH_PENALTY)
    total = max(total, 0.0)
    return Warp(total, total / (rows + columns), path)
