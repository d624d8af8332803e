import math
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from dtaidistance import dtw
from hypothesis import given, settings
from hypothesis import strategies as st

from intona.alignment import warping
from intona.alignment.warping import cost_surface, standardize, warp

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
methods = st.sampled_from(["dtw", "ddtw"])
# Few distinct values make ties, as pitch on a grid does.
values = st.integers(-3, 3).map(lambda step: step / 3) | st.floats(-4, 4)
contours = st.lists(values, min_size=2, max_size=30).map(np.array)
tiles = st.sampled_from([1, 2, 7, warping.TILE])


def recipe_costs(reference, student, method):
    """Accumulated cost by dtaidistance, with its border row and column."""
    if method == "dtw":
        return dtw.warping_paths(reference, student)[1]
    return dtw.warping_paths(np.gradient(reference), np.gradient(student), inner_dist="euclidean")[1]


def test_standardizing_drops_unvoiced_frames_and_uses_the_population_deviation():
    np.testing.assert_array_equal(standardize(np.array([np.nan, 100, np.nan, 200])), [-1, 1])


@pytest.mark.parametrize("f0_hz", [[], [np.nan], [220.0], [110.1, np.nan, 110.1, 110.1]])
def test_a_contour_without_two_pitches_is_refused_and_never_becomes_nan(f0_hz):
    with pytest.raises(ValueError, match="two different pitches"):
        standardize(np.array(f0_hz))


@pytest.mark.parametrize("student", [[], [0.0, np.nan], [np.inf, 0.0]])
def test_a_contour_that_has_no_cheapest_path_is_refused(student):
    with pytest.raises(ValueError, match="must have frames"):
        warp(np.zeros(3), np.array(student), method="dtw")


@seeded
@given(contours, contours, methods, tiles)
def test_distance_path_and_costs_are_those_of_dtaidistance_however_the_table_is_tiled(a, b, method, tile):
    with patch.object(warping, "TILE", tile):
        found, surface = warp(a, b, method=method), cost_surface(a, b, method=method)
    costs = recipe_costs(a, b, method)
    assert found.distance == pytest.approx(costs[-1, -1], rel=1e-12)
    assert list(map(tuple, found.path)) == dtw.best_path(costs)
    np.testing.assert_allclose(surface.cost, costs[1:, 1:], rtol=1e-12)


@seeded
@given(contours, contours, methods, tiles)
def test_the_path_runs_from_corner_to_corner_in_single_steps_and_costs_the_distance(a, b, method, tile):
    with patch.object(warping, "TILE", tile):
        found = warp(a, b, method=method)
    assert found.path[[0, -1]].tolist() == [[0, 0], [len(a) - 1, len(b) - 1]]
    assert set(map(tuple, np.diff(found.path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    i, j = found.path.T
    if method == "dtw":
        costs = (a[i] - b[j]) ** 2
        expected = math.sqrt(costs.sum()), math.sqrt(costs.mean())
    else:
        costs = np.abs(np.gradient(a)[i] - np.gradient(b)[j])
        expected = costs.sum(), costs.mean()
    assert (found.distance, found.normalized) == pytest.approx(expected)


@seeded
@given(contours, contours, methods)
def test_the_distance_is_symmetric_and_zero_from_a_contour_to_itself(a, b, method):
    assert warp(a, b, method=method).distance == warp(b, a, method=method).distance
    assert warp(a, a, method=method).distance == 0


def test_a_tie_steps_back_diagonally_and_then_along_the_reference():
    assert warp(np.zeros(3), np.zeros(2), method="dtw").path.tolist() == [[0, 0], [1, 0], [2, 1]]
    peak, dip = np.array([0.0, 1, 0]), np.array([1.0, 0, 1])
    assert warp(peak, dip, method="dtw").path.tolist() == [[0, 0], [0, 1], [1, 2], [2, 2]]


def test_long_contours_get_the_right_distance_in_little_memory():
    a, b = np.random.default_rng(0).normal(size=(2, 8_000)).cumsum(axis=1)
    warp(a[:2], b[:2], method="dtw")  # compiling is not part of the measure
    tracemalloc.start()
    found, surface = warp(a, b, method="dtw"), cost_surface(a, b, method="dtw")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(a) * len(b) / 4
    assert found.distance == pytest.approx(dtw.distance_fast(a, b, use_pruning=False), rel=1e-12)
    assert surface.cost.shape == (400, 400)
    assert surface.cost[-1, -1] == found.distance


def test_a_reduced_surface_holds_the_true_costs_at_the_frames_that_it_names():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    with patch.object(warping, "TILE", 16):
        surface = cost_surface(a, b[:8], method="ddtw", max_side=10)
    assert surface.reference_frames[[0, -1]].tolist() == [0, 49]
    assert surface.cost.shape == (10, 8)
    costs = recipe_costs(a, b[:8], "ddtw")[1:, 1:]
    np.testing.assert_allclose(surface.cost, costs[np.ix_(surface.reference_frames, surface.student_frames)])
