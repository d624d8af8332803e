"""Statistics over a recording's frames. On so few values, NumPy's and SciPy's own spend most on checks."""

import math

import numpy as np

from intona.arrays import Float64
from intona.jit import kernel


@kernel()
def running_max(values: Float64, width: int) -> Float64:
    """The largest of the `width` values around each one, or of as many as there are. `width` is odd."""
    largest = values.copy()
    for shift in range(1, min(width // 2 + 1, len(values))):
        later, of_later = values[shift:], largest[shift:]
        for i in range(len(later)):
            largest[i] = max(largest[i], later[i])
        for i in range(len(later)):
            of_later[i] = max(of_later[i], values[i])
    return largest


def running_min(values: Float64, width: int) -> Float64:
    return -running_max(-values, width)


def deviation(values: Float64) -> float:
    """The standard deviation, rounded as NumPy rounds it."""
    return math.sqrt(np.square(values - values.sum() / len(values)).sum() / len(values))


def quantile(values: Float64, share: float) -> float:
    """Interpolated between the two nearest values."""
    ranked = np.sort(values)
    below, beyond = divmod(share * (len(ranked) - 1), 1)
    low, high = ranked.item(int(below)), ranked.item(min(int(below) + 1, len(ranked) - 1))
    return low + (high - low) * beyond


def weighted_median(values: Float64, weights: Float64) -> float:
    """The lowest value that, with those under it, has half of the weight."""
    order = values.argsort()
    total = weights[order].cumsum()
    return values.item(order.item(total.searchsorted(total[-1] / 2)))
