"""The default method's volatility model: its gradients, ranges, skew, indicators and files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.signal import lfilter

from hmmapps.regimes import adapter, label, update
from hmmapps.regimes.data.choices import PRICES
from hmmapps.regimes.data.ranges import attach_bars
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.kernels.averages import average_past
from hmmapps.regimes.model.regime_model import RegimeModel, train
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.volatility.chain import VolatilityChain
from hmmapps.regimes.model.volatility.parameters import Parameters, make_prior
from hmmapps.regimes.model.volatility.regressors import make_regressors
from hmmapps.regimes.model.walk_forward.estimates import Estimates
from hmmcore import HMM, SkewedStudentT

RNG, T = np.random.default_rng(0), 4000
DAYS = pd.bdate_range("2001-01-01", periods=T, name="date")
LOG_VOLATILITY = lfilter([0.13], [1, -0.96], RNG.normal(size=T))
TICKS = 50 * np.exp(
    (RNG.normal(0, 0.01 / 40**0.5, (40, T)) * np.exp(LOG_VOLATILITY)).T.cumsum()
).reshape(T, -1)
CLOSES = pd.Series(TICKS[:, -1], DAYS, name="A")
BARS = np.column_stack([TICKS[:, 0], TICKS.max(axis=1), TICKS.min(axis=1)])
IMPLIED = pd.Series(np.roll(LOG_VOLATILITY, -1), DAYS, name="implied")


def with_bars(bars, rows=T):
    prices = CLOSES.iloc[:rows].copy()
    attach_bars(prices, prices.copy(), bars[:rows])
    return prices


def forecast(prices, saved=None):
    features = [compute_features(prices)]
    return Estimates(features, Settings().resolve(), saved, None).forecasts[0]


def score(prices, saved=None):
    return forecast(prices, saved)["log_score"][1000:].mean()


def test_moving_means_are_pandas():
    values = np.where(RNG.random(99) < 0.3, np.nan, RNG.normal(size=99))
    expected = pd.Series(values).ewm(halflife=7, min_periods=5).mean()
    assert_allclose(average_past(values, 7, 5), expected)


def test_the_filter_is_an_hmms_and_its_gradients_are_its_finite_differences():
    rng = np.random.default_rng(1)
    regressors = make_regressors(compute_features(with_bars(BARS, 70)), rng.normal(size=(70, 1)))
    means, deviations = make_prior(PRICES, 1)
    point = rng.normal(means, deviations)
    chain = VolatilityChain(point, regressors)
    found = chain.filter(1, 70)
    for gradient, step in zip(found.gradients.T, 1e-6 * np.eye(len(point)), strict=True):
        up, down = (
            VolatilityChain(at, regressors).filter(1, 70) for at in (point + step, point - step)
        )
        assert_allclose(gradient, (up.log_scores - down.log_scores) / 2e-6, atol=1e-5)
    assert_allclose(chain.states.expected_value(), chain.drift)
    x = (regressors.features.returns[2:] - found.centres[:-1]) / found.scales[:-1]
    hmm = HMM(found.predicted[0], chain.make_transitions(), chain.states)
    scores = hmm.step_log_likelihoods(
        x, inputs=regressors.of_transitions[2:] @ chain.transition_weights
    )
    assert_allclose(found.log_scores[1:], scores - np.log(found.scales[:-1]))


def test_ranges_improve_the_forecasts_and_look_no_day_ahead():
    assert score(with_bars(BARS)) > score(CLOSES) + 0.01
    whole = forecast(with_bars(BARS))
    for name, column in forecast(with_bars(BARS, 300)).items():
        assert_allclose(column, whole[name][:300], rtol=1e-9)


@pytest.mark.parametrize(
    "fault", ["missing", "zero", "inconsistent", "stale open", "open is close", "two closes"]
)
@pytest.mark.parametrize("days", ["all", "some", "some years"])
def test_faulty_ranges_do_no_harm(fault, days):
    closes, before = CLOSES.to_numpy(), CLOSES.shift().bfill().to_numpy()
    _, highs, lows = BARS.T
    faulty = {
        "missing": np.nan * BARS.T,
        "zero": 0 * BARS.T,
        "inconsistent": 1.3 * BARS.T,
        "stale open": [before, np.maximum(highs, before), np.minimum(lows, before)],
        "open is close": [closes, highs, lows],
        "two closes": [before, np.maximum(closes, before), np.minimum(closes, before)],
    }[fault]
    rows = np.arange(T)[:, None]
    is_faulty = {"all": True, "some": rows % 7 < 3, "some years": rows % 1200 < 600}[days]
    assert score(with_bars(np.where(is_faulty, np.transpose(faulty), BARS))) > score(CLOSES) - 1e-3


def test_a_model_serves_data_with_or_without_ranges_whichever_it_saw():
    plain, ranged = (train([x], Settings(), {}) for x in (CLOSES[:999], with_bars(BARS, 999)))
    assert score(with_bars(BARS), plain) > score(CLOSES, plain) + 0.005
    assert score(CLOSES, ranged) > score(CLOSES, plain) - 0.01


@pytest.mark.parametrize("skew", [-0.3, 0.3])
def test_skew_is_learnt_and_moves_the_value_at_risk(skew):
    family = SkewedStudentT([0], 1, 7, skew)
    returns = family.sample(np.zeros(T, int), np.random.default_rng(0)) - family.expected_value()
    prices = pd.Series(50 * np.exp(returns.cumsum() / 100), DAYS, name="A")
    learnt = Parameters(*train([prices], Settings(), {}).fitted)
    assert 0.6 < learnt.skew / skew < 1.1  # The prior shrinks it.
    true = family.expected_value()[0] - family.quantiles([0.01])[0, 0]
    assert forecast(prices)["var_99"][1000:].mean() == pytest.approx(true, rel=0.15)


def test_a_telling_indicator_helps_and_useless_ones_do_no_harm():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(T, 10)), DAYS).add_prefix("n")
    alone, told, misled = (
        label(CLOSES, **more)["log_score"].iloc[1000:].mean()
        for more in ({}, {"indicators": IMPLIED, "lag": 0}, {"indicators": noise, "lag": 0})
    )
    assert told > alone + 0.015
    assert misled > alone - 1e-3


def test_a_saved_model_with_indicators_updates_as_if_it_had_labelled_the_whole(tmp_path):
    adapter.save(
        adapter.train(CLOSES[:500], indicators=IMPLIED, lag=0), path := tmp_path / "m.hmmz"
    )
    table = update(
        label(CLOSES[:598], model=path, indicators=IMPLIED), CLOSES[598:600], path, IMPLIED
    )
    assert_frame_equal(table, label(CLOSES[:600], model=path, indicators=IMPLIED), check_freq=False)


@pytest.mark.parametrize(
    "bad",
    [{"skew": 50.0}, {"skew": np.nan}, {"drift": "0"}, {"indicator_weights": [0.0]}, {"x": 0.0}],
)
def test_a_file_with_impossible_parameters_is_refused(bad):
    content = train([CLOSES[:100]], Settings(), {}).pack()
    with pytest.raises(ValueError, match="volatility model"):
        RegimeModel.unpack(content | {"learnt": content["learnt"] | bad})
