"""What a user's own family may do without upsetting the engine."""

import numpy as np
import pytest

from hmmcore import HMM, Emissions, Rules

TRANSITIONS = [[0.9, 0.1], [0.1, 0.9]]


class Caching(Emissions):
    """Gives the same array whenever it is shown the same observations."""

    n_states = 2

    def __init__(self):
        self.tables = {}

    def log_density(self, x):
        return self.tables.setdefault(x.tobytes(), -(np.array([x, x - 1]).T ** 2))


def make_free_constraint():
    return Rules({}, np.zeros(3))["p"]


def test_probabilities_are_floats_whatever_the_old_values_are():
    probabilities = make_free_constraint().distributions(np.array([[3.0, 1.0]]), np.array([[1, 1]]))
    assert probabilities.tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize("shape", [(2,), (2, 3)])
def test_counts_of_another_size_are_refused(shape):
    with pytest.raises(ValueError, match="shape"):
        make_free_constraint().distributions(np.ones(shape), np.full((2, 2), 0.5))


def test_a_family_may_have_a_parameter_named_bells():
    family = Caching()
    family.bells = np.array([440.0, 880.0])
    plain = HMM([0.5, 0.5], TRANSITIONS, Caching()).log_likelihood([1.0])
    assert HMM([0.5, 0.5], TRANSITIONS, family).log_likelihood([1.0]) == plain


def test_the_array_that_a_family_returns_is_left_alone():
    model = HMM([0.5, 0.5], TRANSITIONS, Caching())
    before = model.log_likelihood([3.0, 3.0])
    model.log_likelihood([3.0, np.nan])
    assert model.log_likelihood([3.0, 3.0]) == before


def test_smoothing_tile_by_tile_leaves_it_alone_too(tiling):
    family = Caching()
    HMM([1, 0], [[0.9, 0.1], [0, 1]], family).smooth(np.linspace(0, 1, 100))
    for x, table in family.tables.items():
        assert (table[:, 0] == -(np.frombuffer(x) ** 2)).all()
