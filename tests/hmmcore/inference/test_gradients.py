"""The differentiated filter, against finite differences of the ordinary one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import HMM, Gaussian, InputError, Logistic, differentiate_filter

RNG = np.random.default_rng(0)
X, INPUTS, SLOPES = RNG.normal(0, 2, 40), RNG.normal(size=40), RNG.normal(size=(3, 3))
BASE = np.array([[0.7, 0.3, 0], [0.1, 0.6, 0.3], [0.2, 0, 0.8]])
EDGES, MEANS = np.array(BASE.nonzero()), np.array([-1.0, 0.5, 2])


def make_model(stretch=1.0, steepness=1.0):
    return HMM([1, 0, 0], Logistic(BASE, steepness * SLOPES), Gaussian(stretch * MEANS, [1, 1, 1]))


def make_arguments():
    model = make_model()
    moves = model.transitions.at(INPUTS)
    by_steepness = INPUTS[:, None, None] * (SLOPES - (moves * SLOPES).sum(axis=2, keepdims=True))
    return {
        "start": model.start,
        "edges": EDGES,
        "moves": moves[:, *EDGES],
        "log_densities": model.emissions.log_density(X),
        "move_gradients": [by_steepness[:, *EDGES]],
        "density_gradients": [(X[:, None] - MEANS) * MEANS],
    }


def test_it_agrees_with_the_filter_and_its_finite_differences():
    def score(*parameters):
        return make_model(*parameters).step_log_likelihoods(X, inputs=INPUTS)

    found, model = differentiate_filter(**make_arguments()), make_model()
    assert_allclose(found.log_likelihoods, score())
    predicted = model.filter(X, inputs=INPUTS)[:, None] @ model.transitions.at(INPUTS)
    assert_allclose(found.predicted, predicted[:, 0], atol=1e-12)
    slopes = [(score(*1 + step) - score(*1 - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert_allclose(found.gradients.T, slopes, atol=1e-6)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"edges": EDGES + 1}, "from 0 to 2"),
        ({"edges": EDGES.T}, "two rows"),
        ({"moves": np.ones((39, 7))}, "moves has shape"),
        ({"density_gradients": np.ones((40, 3))}, "log_densities has shape"),
        ({"log_densities": np.full((40, 3), -np.inf)}, "must be finite"),
    ],
)
def test_bad_arguments_are_refused(bad, cause):
    with pytest.raises(InputError, match=cause):
        differentiate_filter(**make_arguments() | bad)
