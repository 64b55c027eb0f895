"""Sampling, forecasts, the stationary distribution and the online filter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import HMM, Categorical, Gaussian, ImpossibleSequenceError
from reference import Scores, random_model, sticky

UMBRELLA = HMM(
    [0.5, 0.5],
    [[0.7, 0.3], [0.3, 0.7]],
    Categorical([[0.9, 0.1], [0.2, 0.8]], symbols=["umbrella", "none"]),
    states=["rain", "dry"],
)


def test_umbrella_world_of_russell_and_norvig():
    x = ["umbrella", "umbrella"]
    assert_allclose(UMBRELLA.filter(x)[:, 0], [0.818, 0.883], atol=5e-4)
    assert_allclose(UMBRELLA.smooth(x)[:, 0], [0.883, 0.883], atol=5e-4)
    labels = UMBRELLA.viterbi([*x, "none", *x]).labels
    assert list(labels) == ["rain", "rain", "dry", "rain", "rain"]


def test_samples_follow_the_transitions_and_repeat_with_the_seed():
    model = random_model(np.random.default_rng(0), Gaussian([0, 1, 2], [1, 1, 1]), zeros=0.3)
    states, observations = model.sample(100_000, seed=1)
    counts = np.zeros((3, 3))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    expected = counts.sum(axis=1, keepdims=True) * model.transitions
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()
    assert_array_equal(observations, model.sample(100_000, seed=1).observations)


def test_forecasts_are_powers_of_the_transitions():
    model = random_model(np.random.default_rng(0), Gaussian([0, 1, 5], [1, 1, 1]))
    x = model.sample(30, seed=0).observations
    expected = [
        model.filter(x)[-1] @ np.linalg.matrix_power(model.transitions, k) for k in range(1, 41)
    ]
    forecast = model.forecast(x, 40)
    assert_allclose(forecast.states, expected)
    assert_allclose(forecast.observations, np.array(expected) @ [0, 1, 5])
    assert_allclose(model.forecast([], 1).states[0], model.start)


@pytest.mark.parametrize("seed", range(40))
def test_stationary_distribution_is_the_long_run_average(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 9))
    model = random_model(rng, Scores(n), zeros=rng.choice([0, 0.8, 1]), as_sparse=False)
    lazy = (model.transitions + np.eye(n)) / 2  # The same long run, but never periodic.
    assert_allclose(model.stationary(), model.start @ np.linalg.matrix_power(lazy, 4096), atol=1e-9)


def test_stationary_distribution_of_a_chain_that_hardly_switches():
    model = HMM([1, 0], [[1, 1e-20], [3e-20, 1]], Scores(2))
    assert_allclose(model.stationary(), [0.75, 0.25])


def test_online_filter_takes_single_observations_and_blocks():
    model = sticky(Gaussian([[0, 0], [1, 2]], [1, 2]))
    x = model.sample(12, seed=0).observations
    x[3] = np.nan
    online = model.online()
    rows = [
        online.update(x[0]),
        online.update(list(x[1])),
        online.update(x[2:2]),
        online.update(x[2:9]),
    ]
    rows.append(online.update(x[9:].tolist()))
    assert_allclose(np.vstack(rows), model.filter(x))
    assert rows[0].shape == (2,)
    assert online.steps == 12
    assert_allclose(online.probabilities, model.filter(x)[-1])
    assert_allclose(online.forecast(3).states, model.forecast(x, 3).states)


def test_online_filter_takes_named_and_missing_symbols():
    online = UMBRELLA.online()
    rows = [online.update(symbol) for symbol in ("umbrella", None, "none")]
    assert_allclose(rows, UMBRELLA.filter(["umbrella", None, "none"]))


def test_online_filter_survives_an_impossible_observation():
    online = HMM([0.5, 0.5], np.eye(2), Categorical(np.eye(2))).online()
    online.update(0)
    with pytest.raises(ImpossibleSequenceError):
        online.update([0, 1])
    assert online.steps == 1
    assert_array_equal(online.update(0), [1, 0])
