"""The cheapest way through the pitch candidates of a recording, by dynamic programming."""

import numpy as np

from intona.arrays import Float64, Indices
from intona.jit import kernel

UNVOICED = -1

_ONSET_COST = 1.0  # of each voiced stretch, so that a blip does not pay
_FREE_STEP = 0.11  # octaves from one frame to the next, which the fastest glides stay under
_STEP_COST = 6.0  # for each octave beyond that
# A short silence does not excuse an octave jump. The free step only widens with its length.
_MEMORY = 15  # frames
_FREE_LEAP = 0.3
_FREE_LEAP_PER_FRAME = 0.03
_LEAP_COST = 3.0
_HIGHEST_COST = 1.5  # a candidate that costs more is not tried


def cheapest_path(octaves: Float64, cost: Float64) -> Indices:
    """The chosen candidate of each frame, or `UNVOICED`.

    Both arrays are (frames, candidates). An unvoiced frame costs nothing, so a good candidate's cost is
    negative.
    """
    total = np.full(cost.shape, np.inf)
    previous = np.full(cost.shape, -1, np.int32)
    chosen = np.full(len(cost), UNVOICED, np.int32)
    _search(octaves, cost, total, previous, np.full(len(cost), np.inf), chosen)
    return chosen


@kernel()
def _search(
    octaves: Float64,
    cost: Float64,
    total: Float64,
    previous: Indices,
    frame_best: Float64,
    chosen: Indices,
) -> None:
    """A node is `frame * width + candidate`. `total` is the cost of the best path that ends in each."""
    frames, width = cost.shape
    # The best path that ended too long ago for its pitch to matter; at first, the empty one.
    settled_total, settled_node = 0.0, -1
    for frame in range(frames + _MEMORY + 1):
        forgotten = frame - _MEMORY - 1
        for old in range(width if forgotten >= 0 else 0):
            if total[forgotten, old] < settled_total:
                settled_total, settled_node = total[forgotten, old], forgotten * width + old

        for new in range(width if frame < frames else 0):
            if cost[frame, new] > _HIGHEST_COST:
                continue
            best, best_node = settled_total + _ONSET_COST, settled_node
            for gap in range(1, min(_MEMORY, frame) + 1):
                if gap == 1:
                    onset, free, price = 0.0, _FREE_STEP, _STEP_COST
                else:
                    onset, free, price = _ONSET_COST, _FREE_LEAP + _FREE_LEAP_PER_FRAME * gap, _LEAP_COST
                if frame_best[frame - gap] + onset >= best:
                    continue
                for old in range(width):
                    step = abs(octaves[frame, new] - octaves[frame - gap, old])
                    through = total[frame - gap, old] + onset + price * max(step - free, 0.0)
                    if through < best:
                        best, best_node = through, (frame - gap) * width + old
            total[frame, new] = best + cost[frame, new]
            previous[frame, new] = best_node
            frame_best[frame] = min(frame_best[frame], total[frame, new])

    node = settled_node
    while node >= 0:
        chosen[node // width] = node % width
        node = previous[node // width, node % width]
