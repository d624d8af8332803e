"""Our own small statistics over frames are those of NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

from intona.alignment import sounds
from intona.audio.spectra import power_of, spectra_of
from intona.tracking.frames import deviation, quantile, running_max, running_min, weighted_median
from intona.tracking.low_band import low_band
from intona.tracking.periodicity import MARGIN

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


def test_deviation(count):
    values = np.random.default_rng(count).random(count)
    assert deviation(values) == values.std()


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


@pytest.mark.parametrize("start", [-700, 0, 5])
def test_spectra_are_those_of_windows_on_the_padded_signal(count, start):
    samples, window = np.random.default_rng(count).normal(size=count).astype(np.float32), np.hanning(64)
    padded = np.pad(samples, 2000)
    expected = [np.fft.rfft(window * padded[2000 + start + 48 * at :][:64]) for at in range(30)]
    found = spectra_of(samples, window.astype(np.float32), start=start, hop=48, count=30)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(power_of(found), np.abs(expected) ** 2, rtol=1e-3, atol=1e-4)


def test_the_low_band_has_no_seams_and_no_delay(count):
    samples = np.random.default_rng(count).normal(size=40 * count).astype(np.float32)
    hz = np.fft.rfftfreq(2**16, 1 / 16_000)[1:]
    gain = np.append(0, ((1 + (60 / hz) ** 8) * (1 + (hz / 400) ** 2) * (1 + (hz / 1500) ** 12)) ** -0.5)
    whole = np.fft.irfft(np.fft.rfft(np.pad(samples, (2 * MARGIN, 0)), 2**16) * gain)[::2]
    length = 20 * count + 2 * MARGIN
    np.testing.assert_allclose(low_band(samples, length), whole[:length], atol=1e-3)
