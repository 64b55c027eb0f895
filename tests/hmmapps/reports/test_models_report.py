"""The measures of the report on the engine's further models."""

import numpy as np
import pytest

from hmmapps.reports.engine import coverage, factorial, states


def test_separation_ignores_the_order_of_chains_and_of_their_states():
    truth = np.random.default_rng(0).integers(2, size=(100, 3))
    found = np.column_stack([truth[:, 2], 1 - truth[:, 0], truth[:, 1]])
    found[:10, 1] ^= 1
    assert factorial.separation(np.eye(2)[found.T], truth) == pytest.approx([0.9, 1, 1])


def test_plain_variational_intervals_miss_more_where_states_overlap():
    shares = coverage.measure(0, simulations=4)["overlapping"]
    assert shares["variational, not widened"]["all"] < shares["variational"]["all"]


def test_each_kind_of_simulation_has_its_states_counted():
    counts = states.measure(0, simulations=3)["methods"]["select, BIC"]
    assert counts == {"Too few": 0, "Right": 3, "Too many": 0}
