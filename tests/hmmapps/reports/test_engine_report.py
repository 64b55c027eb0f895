"""The measures of the report on the engine's further models."""

import numpy as np
import pytest

from hmmapps.reports.engine import coverage, factorial, state_count


def test_separation_ignores_the_order_of_chains_and_of_their_states():
    truth = np.random.default_rng(0).integers(2, size=(100, 3))
    found = np.column_stack([truth[:, 2], 1 - truth[:, 0], truth[:, 1]])
    found[:10, 1] ^= 1
    assert factorial.score_separation(np.eye(2)[found.T], truth) == pytest.approx([0.9, 1, 1])


def test_plain_variational_intervals_miss_more_where_states_overlap():
    rates = coverage.measure(0, simulations=4)["overlapping"]
    assert rates["variational, not widened"]["all"] < rates["variational"]["all"]


def test_each_kind_of_simulation_has_its_states_counted():
    counts = state_count.measure(0, simulations=3)["methods"]["select, BIC"]
    assert counts == {"Too few": 0, "Right": 3, "Too many": 0}
