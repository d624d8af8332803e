import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intona.alignment import matching as alignment
from intona.alignment.features import Features, times
from intona.alignment.matching import align
from intona.alignment.sentence_match import same_words
from tests.analysis.sentences import OTHER_WORDS, features, say

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
seeds = st.integers(0, 2**32 - 1)
short = st.integers(1, 25)
# The long ones take the search through a corridor.
any_length = st.one_of(short, st.integers(400, 1500), st.just(12_000))


def features_of(sounds, weights):
    count = len(sounds)
    units = (sounds / np.linalg.norm(sounds, axis=1, keepdims=True)).astype(np.float32)
    zeros = np.zeros(count, np.float32)
    weights = (weights / weights.mean()).astype(np.float32)
    return Features(
        units, weights, np.arange(count, dtype=np.int32), zeros, zeros, zeros > 0, zeros, zeros, -100.0, 0.0
    )


def random_features(count, seed):
    rng = np.random.default_rng(seed)
    return features_of(rng.normal(size=(count, 24)), rng.uniform(0.2, 2, count))


def step_cost(reference, student, i, j, down, across):
    weight = down * reference.weights[i] + across * student.weights[j]
    # Only the shorter side pays for a lone step, since the longer one cannot avoid some.
    shorter_alone = (down, across) == ((1, 0) if len(reference.frames) <= len(student.frames) else (0, 1))
    return (1 - reference.sounds[i] @ student.sounds[j]) * weight + alignment._STRETCH_PENALTY * shorter_alone


@seeded
@given(any_length, any_length, seeds)
def test_the_path_runs_from_corner_to_corner_in_single_steps(rows, columns, seed):
    warp = align(random_features(rows, seed), random_features(columns, seed + 1))
    assert warp.path[[0, -1]].tolist() == [[0, 0], [rows - 1, columns - 1]]
    assert set(map(tuple, np.diff(warp.path, axis=0).tolist())) <= {(0, 1), (1, 0), (1, 1)}
    assert 0 <= warp.distance <= warp.normalized * 1.6 < 10


@seeded
@given(any_length, any_length, seeds)
def test_the_distance_is_the_cost_of_the_path(rows, columns, seed):
    reference, student = random_features(rows, seed), random_features(columns, seed + 1)
    warp = align(reference, student)
    steps = np.hstack([warp.path, np.diff(warp.path, axis=0, prepend=-1)]).tolist()
    total = sum(float(step_cost(reference, student, *step)) for step in steps)
    assert warp.distance == pytest.approx(total / (rows + columns), abs=1e-4)


@seeded
@given(short, short, seeds)
def test_no_path_is_cheaper(rows, columns, seed):
    reference, student = random_features(rows, seed), random_features(columns, seed + 1)
    best = {(-1, -1): 0.0}
    for i, j in np.ndindex(rows, columns):
        best[i, j] = min(
            best.get((i - down, j - across), np.inf) + step_cost(reference, student, i, j, down, across)
            for down, across in ((1, 1), (1, 0), (0, 1))
        )
    cheapest = best[rows - 1, columns - 1] / (rows + columns)
    assert align(reference, student).distance == pytest.approx(cheapest, abs=1e-5)


@seeded
@given(short, short, seeds)
def test_the_distance_is_the_same_both_ways(rows, columns, seed):
    one, other = random_features(rows, seed), random_features(columns, seed + 1)
    assert align(one, other).normalized == pytest.approx(align(other, one).normalized, abs=1e-5)


@seeded
@given(any_length, seeds)
def test_a_recording_aligns_with_itself_frame_for_frame(count, seed):
    recording = random_features(count, seed)
    warp = align(recording, recording)
    assert np.array_equal(warp.path[:, 0], warp.path[:, 1])
    assert warp.normalized < 1e-5


@seeded
@given(st.integers(2, 1500), seeds)
def test_frames_that_are_held_longer_align_with_their_originals(count, seed):
    reference = random_features(count, seed)
    origin = np.repeat(np.arange(count), np.random.default_rng(seed).integers(1, 4, count))
    path = align(reference, features_of(reference.sounds[origin], reference.weights[origin])).path
    assert np.array_equal(path[:, 0], origin)


def test_a_slow_child_aligns_with_a_man_on_the_words():
    man, child = features(say()), features(say(hz=290, tract=1.25, slowness=1.5, seed=1))
    warp = align(man, child)
    expected = 0.3 + (times(child)[warp.path[:, 1]] - 0.3) / 1.5
    assert np.abs(times(man)[warp.path[:, 0]] - expected).max() < 0.1
    assert same_words(man, child, warp.normalized)


def test_other_words_in_the_same_voice_are_not_the_same_sentence():
    one, other = features(say()), features(say(OTHER_WORDS))
    assert not same_words(one, other, align(one, other).normalized)
