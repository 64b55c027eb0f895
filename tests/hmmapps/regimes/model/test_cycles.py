"""The chance of a bear market, its label, and portfolios."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import hmmcore
from hmmapps import BadInputError, regimes
from hmmapps.regimes import app
from hmmapps.regimes.model.cycles.dating import flag_bear_markets
from hmmapps.regimes.model.cycles.passage import apply_hysteresis, compute_first_passage
from shell import hmm


def walk(seed, size=700, deviation=0.015, name="x"):
    steps = np.random.default_rng(seed).normal(0, deviation, size)
    return pd.Series(100 * np.exp(steps.cumsum()), pd.bdate_range("1950", periods=size), name=name)


@pytest.mark.parametrize("drift", [0.0, 0.03, -0.05])
def test_first_passage_equals_the_gamblers_ruin_of_a_fine_walk(drift):
    n, width = 400, 20.0
    up = (1 + drift * width / n) / 2
    system = np.eye(n - 1) - up * np.eye(n - 1, k=1) - (1 - up) * np.eye(n - 1, k=-1)
    ruin = np.linalg.solve(system, (1 - up) * np.eye(n - 1)[0])
    heights, ones = np.arange(1, n) * width / n, np.ones(n - 1)
    ours = compute_first_passage(heights, width * ones, drift * ones, ones)
    assert ours == pytest.approx(ruin, abs=1e-5)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_hysteresis_equals_a_plain_loop(values):
    expected, is_on = [], False
    for value in values:
        expected.append(is_on := value > 0.6 or (is_on and value >= 0.2))
    assert apply_hysteresis(np.array(values), 0.6, 0.2).tolist() == expected


@pytest.mark.parametrize("threshold", [0.1, 0.2])
def test_p_bear_is_calibrated_on_random_walks(threshold):
    chances, truths = [], []
    for seed in range(6):
        prices = walk(seed, 8000, threshold / 8)
        chances += list(regimes.label(prices, threshold=threshold)["p_bear"][61:])
        truths += list(flag_bear_markets(prices.to_numpy(), threshold)[61:])
    means = (
        pd.DataFrame({"p": chances, "is_bear": truths}).groupby(np.array(chances) // 0.21).mean()
    )
    assert means["is_bear"].to_numpy() == pytest.approx(means["p"], abs=0.06)


def test_a_new_high_is_no_bear_and_a_new_low_of_a_confirmed_one_is():
    table = regimes.label(prices := walk(1, 2000), hindsight=True).iloc[61:]
    prices, is_bear = prices.iloc[61:], flag_bear_markets(prices.to_numpy())[61:]
    assert (table["p_bear"][prices == prices.cummax().clip(lower=walk(1)[:61].max())] == 0).all()
    assert is_bear[table["p_bear"] == 1].all()
    assert (table["p_bear"] == 1).any()
    settled = table["hindsight_p_bear"].isin([0, 1])
    assert (table["hindsight_regime"][settled] == "bear").tolist() == is_bear[settled].tolist()
    assert set(table["hindsight_p_bear"][~settled]) <= {table["p_bear"].iloc[-1]}


def test_levels_with_a_threshold_are_the_same_upside_down():
    levels = walk(2) - 100
    up, down = (regimes.label(x, values="levels", threshold=15)[61:] for x in (levels, -levels))
    later = slice(up.index[(up["p_falling"] == 1).argmax()], None)  # once a turn is confirmed
    assert up["p_falling"][later].to_numpy() == pytest.approx(down["p_rising"][later], abs=0.01)


@pytest.mark.parametrize("method", ["trend", "gaussian"])
@pytest.mark.parametrize("weights", ["0.7,0.3", "b=30,a=70", {"a": 0.7, "b": 0.3}])
def test_a_portfolio_has_the_risk_of_its_own_value(weights, method):
    prices = pd.concat([walk(3, name="a"), walk(4, name="b")], axis=1)
    table = regimes.label(prices, weights=weights, method=method)
    value = 100 * (1 + prices.pct_change().fillna(0) @ [0.7, 0.3]).cumprod()
    ours, alone = table[table["series"] == "portfolio"], regimes.label(value, method=method)
    columns = ["price", "volatility", "var_99", "es_99"]
    assert_frame_equal(ours[columns], alone[columns], atol=1e-4, check_freq=False)
    assert (table.pivot(columns="series", values="regime")[61:].nunique(axis=1) == 1).all()
    after_bear = 100 * np.log(prices).diff()[(ours["regime"].shift() == "bear").to_numpy()]
    assert table.attrs["covariances"]["bear"].to_numpy() == pytest.approx(
        after_bear.cov().to_numpy()
    )


def test_a_portfolios_table_is_updated_as_it_is_labelled():
    prices = pd.concat([walk(3, name="a"), walk(4, name="b")], axis=1)
    model = regimes.adapter.train(prices[:400])
    options = {"model": model, "weights": [0.5, 0.5], "horizon": 5, "threshold": 0.1}
    updated = regimes.update(regimes.label(prices[:650], **options), prices[640:], model)
    assert_frame_equal(updated, regimes.label(prices, **options), check_freq=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "1,2,3"}, "3 numbers for 2 series"),
        ({"weights": "a=1,c=1"}, "must name each"),
        ({"weights": "600,400"}, "as fractions"),
        ({"weights": "0,0"}, "all zero"),
        ({"threshold": "100%"}, "under 100%"),
        ({"threshold": -3}, "above zero"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(BadInputError, match=message):
        regimes.label(walk(3, name="a"), walk(4, name="b"), **options)


def test_simulated_paths_have_the_tables_value_at_risk():
    prices = walk(5)
    paths = regimes.simulate(prices, horizon=10, paths=40_000, seed=0, end="1951")
    today = regimes.label(prices, horizon=10, end="1951").iloc[-1]
    losses = -100 * np.log(paths / today["price"])
    expected = today[["var_95", "var_95_horizon"]].tolist()
    assert np.quantile(losses[:, [0, -1]], 0.95, axis=0) == pytest.approx(expected, rel=0.07)


def test_many_series_get_the_same_tables_from_other_processes(monkeypatch):
    prices = pd.concat([walk(seed, 200, name=f"s{seed}") for seed in range(5)], axis=1)
    serial = regimes.label(prices, horizon=3)
    monkeypatch.setattr(app, "_MANY_SERIES", 3)
    monkeypatch.setattr(app, "_CHUNK", 2)
    monkeypatch.setattr(hmmcore, "get_threads", lambda: 2)
    assert_frame_equal(regimes.label(prices, horizon=3), serial)
    with pytest.raises(BadInputError, match="--horizon 999"):
        regimes.label(prices, horizon=999)


@pytest.mark.parametrize("states", [2, 3])
def test_a_short_portfolio_gains_in_a_bear_market(states):
    falling = walk(3, name="a") * np.exp(-0.003 * np.arange(700))
    long, short = (
        regimes.label(falling, walk(4, name="b"), weights=[sign, 0], states=states)["regime"]
        for sign in (1, -1)
    )
    assert (short == "bear").mean() < 0.5 < (long == "bear").mean()


def test_monthly_prices_take_no_horizon_of_years_and_no_daily_partner():
    daily = walk(1, 4000)
    monthly = daily.resample("ME").last().rename("monthly")
    assert regimes.label(monthly, horizon=12)["var_99_horizon"].iloc[-1] > 0
    with pytest.raises(BadInputError, match="about a year"):
        regimes.label(monthly, horizon=60)
    with pytest.raises(BadInputError, match="different frequencies"):
        regimes.label(daily, monthly, joint=True)


def test_a_frozen_feed_is_warned_of(tmp_path):
    prices = walk(1)
    prices.iloc[-30:] = prices.iloc[-30]
    prices.rename_axis("Date").to_csv(tmp_path / "x.csv")
    warning = f"has not changed since {prices.index[-30]:%Y-%m-%d}"
    assert warning in hmm("regimes", "label", tmp_path / "x.csv").err
