"""Paths drawn after an observed sequence, against the exact forecast."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import HMM, Autoregressive, Durations, Gaussian, InputError, Logistic, Regression

MOVES, FAMILY = [[0.9, 0.1], [0.3, 0.7]], Gaussian([0, 3], [1, 1])
X, INPUTS = np.array([0.1, -0.3, 3.2, 2.9]), np.linspace(2, -2, 9)
MODELS = {
    "matrix": HMM([1, 0], MOVES, FAMILY),
    "durations": HMM([1, 0], Durations([[0, 1], [1, 0]], [[0.2, 0.5, 0.3], [0, 0.1, 0.9]]), FAMILY),
    "logistic": HMM([1, 0], Logistic(MOVES, [[0, 1.5], [-1, 0]]), FAMILY),
    "regression": HMM([1, 0], MOVES, Regression([0, 3], [[0.2], [-0.2]], [1, 1])),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_paths_average_to_the_forecast(name):
    model = MODELS[name]
    inputs = INPUTS if model.n_inputs else None
    states, x = model.sample(5, 0, inputs=inputs, after=X, paths=3000)
    expected = model.forecast(X, 5, inputs=inputs)
    assert states.shape == x.shape == (3000, 5)
    assert_allclose(states.mean(axis=0), expected.states[:, 1], atol=0.03)
    assert_allclose(x.mean(axis=0), expected.observations, atol=0.12)


def test_a_family_with_lags_draws_paths_only_from_its_start():
    model = HMM([1, 0], MOVES, Autoregressive([0, 2], [[0.5], [0.1]], [1, 1]))
    assert model.sample(5, 0, paths=3).observations.shape == (3, 5)
    with pytest.raises(InputError, match="has lags"):
        model.sample(5, 0, after=X)
