"""Dynamic time warping of two pitch contours: steps 3 to 5 of the classic recipe.

The table of accumulated cost is filled a tile at a time, and only the tiles' edges are kept. A tile is
filled again if the path crosses it, so two five-minute contours need megabytes and not gigabytes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from intona.arrays import Float64, Indices
from intona.jit import kernel
from intona.tracking.frames import deviation

Method = Literal["dtw", "ddtw"]

TILE = 384  # frames on a side; a sentence fits in one tile, and a tile in the processor's cache


@dataclass(frozen=True)
class Warp:
    """The cheapest warping of one series onto another."""

    distance: float
    normalized: float
    path: Indices  # (points, 2): reference index, student index


@dataclass(frozen=True)
class CostSurface:
    """Accumulated cost for a figure, sampled at some frames when the contours are long."""

    cost: Float64  # (len(reference_frames), len(student_frames))
    reference_frames: Indices
    student_frames: Indices


def standardize(f0_hz: Float64) -> Float64:
    """The voiced frames as z-scores. Raises ValueError unless they hold two different pitches."""
    voiced = f0_hz[~np.isnan(f0_hz)]
    if len(voiced) == 0 or voiced.min() == voiced.max():
        raise ValueError("A contour needs two different pitches to be standardized.")
    return (voiced - float(voiced.sum()) / len(voiced)) / deviation(voiced)


def slopes(z: Float64) -> Float64:
    """Change for each frame, as `numpy.gradient` gives it. Needs two frames."""
    ends = np.concatenate((z[:1], z, z[-1:]))
    changes: Float64 = ends[2:] - ends[:-2]
    changes[1:-1] /= 2
    return changes


def warp(reference_z: Float64, student_z: Float64, *, method: Method) -> Warp:
    """The cheapest path from corner to corner, between two contours from `standardize`.

    "dtw" is the root of summed squared differences; "ddtw" sums absolute differences of the slopes.
    On a tie the path steps back diagonally, then along the reference, then along the student.
    """
    table = _CostTable(reference_z, student_z, method)
    *_, (top, left, tile) = table.sweep()
    total = float(tile[-1, -1])

    path = np.empty((len(reference_z) + len(student_z), 2), np.int32)
    start = len(path) - 1
    path[start] = len(reference_z) - 1, len(student_z) - 1
    while (start := _trace_back(tile, top, left, table.squared, path, start)) and path[start].any():
        top, left = (int(frame) // TILE * TILE for frame in path[start])
        tile = table.fill(top, left)

    points = len(path) - start
    if table.squared:
        return Warp(math.sqrt(total), math.sqrt(total) / math.sqrt(points), path[start:])
    return Warp(total, total / points, path[start:])


def cost_surface(
    reference_z: Float64, student_z: Float64, *, method: Method, max_side: int = 400
) -> CostSurface:
    """Accumulated cost in the distance's units, at up to `max_side` frames of each contour, ends included."""
    rows, columns = (
        np.linspace(0, len(z) - 1, min(len(z), max_side)).round().astype(np.int32)
        for z in (reference_z, student_z)
    )
    cost = np.empty((len(rows), len(columns)))
    table = _CostTable(reference_z, student_z, method)
    for top, left, tile in table.sweep():
        down = slice(*rows.searchsorted((top, top + TILE)))
        across = slice(*columns.searchsorted((left, left + TILE)))
        cost[down, across] = tile[rows[down, None] - top + 1, columns[across] - left + 1]
    return CostSurface(np.sqrt(cost) if table.squared else cost, rows, columns)


class _CostTable:
    """Accumulated cost, reference frames down and student frames across."""

    def __init__(self, reference_z: Float64, student_z: Float64, method: Method) -> None:
        self.squared = method == "dtw"
        series = [np.array(z, np.float64) if self.squared else slopes(z) for z in (reference_z, student_z)]
        if not all(len(values) and math.isfinite(values.sum()) for values in series):
            raise ValueError("Contours to be warped must have frames, and no NaN.")
        self._reference, self._student = series
        height, width = len(reference_z), len(student_z)
        # The row above each band of tiles and the column left of it, with a border before frame 0.
        self._rows = np.full((math.ceil(height / TILE) + 1, width + 1), np.inf)
        self._columns = np.full((math.ceil(width / TILE) + 1, height + 1), np.inf)
        self._rows[0, 0] = 0.0
        height, width = min(height, TILE), min(width, TILE)
        self._diagonals = np.empty((height + width + 1, height + 1))
        diagonal, cell = self._diagonals.strides
        self._tile: Float64 = np.ndarray(
            (height + 1, width + 1), buffer=self._diagonals, strides=(diagonal + cell, diagonal)
        )

    def sweep(self) -> Iterator[tuple[int, int, Float64]]:
        """Fill every tile in order, giving its first reference frame, first student frame and costs."""
        for top in range(0, len(self._reference), TILE):
            for left in range(0, len(self._student), TILE):
                yield top, left, self.fill(top, left)

    def fill(self, top: int, left: int) -> Float64:
        """One tile, after the row above it and the column left of it. Valid until the next call."""
        reference, student = self._reference[top : top + TILE], self._student[left : left + TILE]
        down, across = slice(top + 1, top + len(reference) + 1), slice(left, left + len(student) + 1)
        tile = self._tile[: len(reference) + 1, : len(student) + 1]
        tile[0] = self._rows[top // TILE, across]
        tile[1:, 0] = self._columns[left // TILE, down]
        _accumulate(reference, student[::-1].copy(), self.squared, self._diagonals)
        self._rows[top // TILE + 1, across] = tile[-1]
        self._columns[left // TILE + 1, down] = tile[1:, -1]
        return tile


@kernel()
def _accumulate(reference: Float64, student_reversed: Float64, squared: bool, diagonals: Float64) -> None:
    """Cell (i, j) is `diagonals[i + j, i]`. The cells of a diagonal are independent, so they vectorise."""
    height, width = len(reference), len(student_reversed)
    for diagonal in range(2, height + width + 1):
        first, last = max(1, diagonal - width), min(height, diagonal - 1)
        ours = reference[first - 1 :]
        theirs = student_reversed[width - diagonal + first :]
        corner = diagonals[diagonal - 2, first - 1 :]
        sides = diagonals[diagonal - 1, first - 1 :]
        cells = diagonals[diagonal, first:]
        for i in range(last - first + 1):
            gap = ours[i] - theirs[i]
            side = sides[i] if sides[i] < sides[i + 1] else sides[i + 1]
            cells[i] = (gap * gap if squared else abs(gap)) + (corner[i] if corner[i] < side else side)


@kernel()
def _trace_back(tile: Float64, top: int, left: int, squared: bool, path: Indices, start: int) -> int:
    """Extend `path[start:]` backwards to the origin or to its first point outside the tile."""
    i, j = path[start, 0] - top, path[start, 1] - left
    while i >= 0 and j >= 0 and i + top + j + left > 0:
        both, reference, student = tile[i, j], tile[i, j + 1], tile[i + 1, j]
        if squared:  # the recipe compares roots, and two sums a rounding apart can share a root
            both, reference, student = math.sqrt(both), math.sqrt(reference), math.sqrt(student)
        if both <= reference and both <= student:
            i, j = i - 1, j - 1
        elif reference <= student:
            i -= 1
        else:
            j -= 1
        start -= 1
        path[start, 0], path[start, 1] = i + top, j + left
    return start
