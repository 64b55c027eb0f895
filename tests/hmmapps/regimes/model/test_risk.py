"""Shortfall, horizons and simulated paths, against integration and against each other."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from hmmapps import BadInputError
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.horizons.sums import compute_sum_risk
from hmmapps.regimes.model.regime_model import train
from hmmapps.regimes.model.risk import RISK_LEVELS, compute_mixture_risk
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.volatility.parameters import Parameters
from hmmapps.regimes.model.walk_forward.estimates import Estimates
from hmmapps.regimes.model.walk_forward.paths import simulate_paths
from hmmcore import HMM, SkewedStudentT

MOVES = np.array([[0.97, 0.03], [0.08, 0.92]])
STATES = SkewedStudentT([0.2, 0.1], [0.6, 2], [6, 9], [-0.1, -0.3])
DAYS = pd.bdate_range("2001-01-01", periods=700)
RETURNS = HMM([1, 0], MOVES, STATES).sample(len(DAYS), 0).observations
PRICES = pd.Series(50 * np.exp(RETURNS.cumsum() / 100), DAYS, name="A")
every_method = pytest.mark.parametrize("method", ["trend", "gaussian", "student-t"])


def estimate(prices, method, horizon, saved=None):
    features, settings = compute_features(prices), Settings(method).resolve()
    return Estimates([features], settings, saved, None, horizon=horizon)


def measure_risk(draws):
    quantiles = np.quantile(draws, RISK_LEVELS)
    return [draws.std(), *quantiles, *(draws[draws < q].mean() for q in quantiles)]


@pytest.mark.parametrize("modes", [[0.2, 0.1], [-9, 0.1]])  # A quantile may lie above a mode.
def test_the_risk_of_a_skewed_mixture_is_its_densitys(modes):
    states = SkewedStudentT(**STATES.parameters() | {"modes": modes})
    weights, x = np.array([[1, 0], [0.98, 0.02], [0.03, 0.97]]), np.linspace(-300, 300, 600_001)
    found = np.column_stack(compute_mixture_risk(weights, states))
    for row, masses in zip(found, weights @ np.exp(states.log_density(x)).T / 1000, strict=True):
        quantiles = np.interp(RISK_LEVELS, masses.cumsum(), x)
        tails = [np.average(x[x < q], weights=masses[x < q]) for q in quantiles]
        deviation = np.sqrt(masses @ x**2 - (masses @ x) ** 2)
        assert_allclose(row, [deviation, *quantiles, *tails], rtol=0.005)


@pytest.mark.parametrize("horizon", [2, 10, 252])
def test_a_sum_of_gaussians_is_gaussian(horizon):
    states = SkewedStudentT([0.05, 0.05], 1.5, 1e12)
    found = np.column_stack(compute_sum_risk(np.eye(2), states, lambda _: MOVES, horizon, 0.1))[0]
    total = stats.norm(0.05 * horizon, np.sqrt(1.5**2 * horizon + (0.1 * horizon) ** 2))
    quantiles = total.ppf(RISK_LEVELS)
    tails = [total.expect(ub=q, conditional=True) for q in quantiles]
    assert_allclose(found, [total.std(), *quantiles, *tails], rtol=0.002)


def test_a_sum_whose_returns_move_the_state_agrees_with_simulation():
    rng, states, total = np.random.default_rng(0), np.zeros(400_000, int), 0
    for _ in range(5):
        x = STATES.sample(states, rng)
        total, states = total + x, (rng.random(len(x)) < stats.norm.cdf(-1 - x)).astype(int)

    def moves(x):
        return np.column_stack([stats.norm.sf(-1 - x), stats.norm.cdf(-1 - x)])[:, None]

    found = np.column_stack(compute_sum_risk(np.array([[1.0, 0]]), STATES, moves, 5))[0]
    assert_allclose(found, measure_risk(total), rtol=0.015)


@every_method
@pytest.mark.parametrize("is_saved", [False, True])
def test_simulated_paths_have_the_risk_in_the_last_row(method, is_saved):
    saved = train([PRICES.iloc[:600]], Settings(method), {}) if is_saved else None
    [forecasts] = estimate(PRICES, method, 10, saved).forecasts
    paths = simulate_paths([PRICES], saved, Settings(method), {}, 10, 40_000, 0)
    sums = 100 * np.log(paths / PRICES.iloc[-1])
    for suffix, draws in ("", sums[:, 0]), ("_horizon", sums[:, -1]):
        names = "volatility", "var_95", "var_99", "es_95", "es_99"
        stated = [forecasts[name + suffix][-1] for name in names]
        assert_allclose(stated, np.abs(measure_risk(draws)), rtol=0.08)


@pytest.mark.parametrize("name", ["leverage", "shock_days"])
def test_a_simulated_fall_raises_the_volatility_that_follows(name):
    effect = {"leverage": -1.5, "shock_days": -0.2}[name]
    fitted = np.array(Parameters(move_log_odds=-2, log_excess_dof=3, **{name: effect}))
    saved = replace(train([PRICES.iloc[:600]], Settings(), {}), fitted=fitted)
    returns = np.diff(np.log(simulate_paths([PRICES], saved, Settings(), {}, 8, 20_000, 0)))
    early, late = returns[:, :4].sum(axis=1), returns[:, 4:]
    assert late[early < 0].std() > 1.05 * late[early > 0].std()


@every_method
def test_later_rows_change_no_horizon_or_drift(method):
    whole, cut = (estimate(PRICES.iloc[:rows], method, 21) for rows in (400, 300))
    for name, column in cut.forecasts[0].items():
        assert_allclose(column, whole.forecasts[0][name][:300], rtol=1e-9)


def test_joint_paths_are_correlated_seeded_and_in_the_order_given():
    noise = np.random.default_rng(1).normal(0, 0.003, len(DAYS)).cumsum()
    other = (100 * PRICES * np.exp(noise)).rename("B")
    saved = train([PRICES.iloc[:600], other.iloc[:600]], Settings("gaussian", joint=True), {})
    paths, swapped = (
        simulate_paths(pair, saved, Settings(), {}, 3, 500, 7)
        for pair in ([PRICES, other], [other, PRICES])
    )
    assert_array_equal(paths, swapped[..., ::-1])
    assert_allclose(paths[:, 0].mean(axis=0), [PRICES.iloc[-1], other.iloc[-1]], rtol=0.01)
    assert np.corrcoef(paths[:, -1].T)[0, 1] > 0.9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 5, 0), "1 to 252"),
        ((253, 5, 0), "1 to 252"),
        ((5, 0, 0), "paths"),
        ((5, 5, -1), "seed"),
    ],
)
def test_bad_sizes_are_refused(arguments, cause):
    with pytest.raises(BadInputError, match=cause):
        simulate_paths([PRICES], None, Settings(), {}, *arguments)
