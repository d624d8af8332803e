"""Our own small statistics over frames are those of NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

from intona.alignment import sounds
from intona.tracking.frames import quantile, running_max, running_min, weighted_median

pytestmark = pytest.mark.parametrize("count", [1, 2, 3, 10, 200, 777])


@pytest.mark.parametrize("width", [3, 21, 401])
def test_running_extremes(count, width):
    values = np.random.default_rng(count).normal(size=count)
    values[::7] = -np.inf
    assert np.array_equal(running_max(values, width), ndimage.maximum_filter1d(values, width))
    assert np.array_equal(running_min(values, width), ndimage.minimum_filter1d(values, width))


@pytest.mark.parametrize("share", [0, 0.1, 0.8, 1])
def test_quantile(count, share):
    values = np.random.default_rng(count).random(count)
    assert quantile(values, share) == pytest.approx(np.quantile(values, share), rel=1e-14)


def test_weighted_median(count):
    values, uneven = np.random.default_rng(count).random((2, count))
    for weights in uneven, np.ones(count):
        assert weighted_median(values, weights) == np.quantile(
            values, 0.5, weights=weights, method="inverted_cdf"
        )


def test_the_drift_of_cepstra_is_a_gaussian_filter(count):
    cepstra = np.random.default_rng(count).normal(size=(count, 12)).astype(np.float32)
    expected = ndimage.gaussian_filter1d(cepstra, 15, axis=0, truncate=3)
    np.testing.assert_allclose(
        sounds._smoothed(cepstra, sounds._DRIFT_WINDOW), expected, rtol=1e-6, atol=1e-9
    )
