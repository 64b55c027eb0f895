import json
import re
from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hmmapps.regimes import adapter, label
from hmmapps.regimes.evaluation.backtest import flag_banded_average
from hmmapps.regimes.evaluation.bootstrap import BlockBootstrap, percentile_interval
from hmmapps.regimes.evaluation.scorecard import score_table
from hmmapps.regimes.model.cycles.dating import flag_bear_markets
from shell import hmm, refusal


def score(prices, warm_up=1, frequency="D", recessions=(), **columns):
    days = pd.date_range("2020-01-01", periods=len(prices), freq=frequency)
    table = pd.DataFrame({"price": np.array(prices, float)}, days)
    usual = {"regime": "bull", "log_score": 0.0, "var_95": 1.0, "var_99": 2.0}
    table = table.assign(log_return=100 * np.log(table["price"]).diff(), **usual | columns)
    table.attrs["name"] = "prices"
    return score_table(table, warm_up, recessions)


def regimes(letters):
    return ["bear" if letter == "B" else "bull" for letter in letters]


@pytest.mark.parametrize(
    ("prices", "bears"),
    [
        ([100, 110, 89, 120], "...."),
        ([100, 110, 100, 85, 95, 80, 90, 97, 99], "..BBBB..."),
        ([100, 79, 90], ".BB"),
        ([100, 70, 90, 60, 80], ".B.B."),
    ],
)
def test_bears_run_from_peak_to_trough(prices, bears):
    assert "".join(".B"[int(b)] for b in flag_bear_markets(np.array(prices, float))) == bears


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(-0.5, 0.5), min_size=1, max_size=45))
def test_drawdown_is_the_worst_loss_between_any_two_days(returns):
    wealth = np.cumprod([1, *(1 + gain for gain in returns)])
    worst = max(1 - later / earlier for n, earlier in enumerate(wealth) for later in wealth[n:])
    assert BlockBootstrap(len(returns), 1).max_drawdown(np.array(returns)) == pytest.approx([worst])


def test_a_resample_is_whole_blocks_end_to_end():
    bootstrap, returns = BlockBootstrap(60, 1), np.random.default_rng(0).normal(0, 0.05, 60)
    resamples = returns.reshape(10, 6)[bootstrap._indices].reshape(-1, 60)
    wealth = np.cumprod(np.insert(1 + resamples, 0, 1, axis=1), axis=1)
    worst = (1 - wealth / np.maximum.accumulate(wealth, axis=1)).max(axis=1)
    np.testing.assert_allclose(bootstrap.max_drawdown(returns), worst)
    np.testing.assert_allclose(bootstrap.mean(returns), resamples.mean(axis=1), atol=1e-12)


def test_intervals_cover_the_mean_of_a_series_with_long_episodes():
    rng, bootstrap = np.random.default_rng(0), BlockBootstrap(10_000, 40)
    episodes = rng.normal(size=(200, 201)).repeat(50, axis=1)[:, 25:-25]
    bounds = np.array([percentile_interval(bootstrap.mean(series)) for series in episodes])
    assert 0.89 < ((bounds[:, 0] < 0) & (bounds[:, 1] > 0)).mean() < 0.98


def test_the_backtest_has_an_execution_lag_and_costs():
    scores = score(
        [100, 100, 110, 99, 79.2, 39.6, 59.4, 65.34],
        regime=regimes("...BB..."),
        log_score=[np.nan, -99, -1, -2, -3, -1, -2, -3],
    )
    # Out for the fall of 50% and the rise of 50%, two days after each signal.
    returns = [0.1, -0.1, -0.2, -0.001, 0, 1.1 * 0.999 - 1]
    assert (scores["first_day"], scores["days"], scores["log_score"]) == ("2020-01-03", 6, -2)
    ours, buy_and_hold, _ = scores["long_or_cash"]
    assert ours["worst_drawdown"] == pytest.approx(1 - 0.9 * 0.8 * 0.999)
    assert ours["sharpe"] == pytest.approx(mean(returns) / stdev(returns) * 365.25**0.5)
    assert buy_and_hold["worst_drawdown"] == pytest.approx(1 - 39.6 / 110)
    assert scores.wealth["regimes"].iloc[-1] == pytest.approx(np.prod(np.add(returns, 1)))
    ours, buy_and_hold, *_ = scores["labels"]
    assert ours["balanced_accuracy"] == pytest.approx((2 / 3 + 1) / 2)
    assert ours["switches_a_year"] == pytest.approx(2 / 6 * 365.25)
    assert buy_and_hold["balanced_accuracy"] == 0.5


def test_returns_are_annualised_from_the_calendar():
    scores = score(100 * 1.01 ** np.arange(50), frequency="MS")
    assert scores["long_or_cash"][0]["return_a_year"] == pytest.approx(1.01**12 - 1)


def test_delays_run_from_the_turn_and_a_missed_market_is_the_slowest():
    prices = [99, 99, *[100, 90, 80, 70, 60, 80, 90] * 3, 100]
    scores = score(prices, regime=regimes(".." + ".BBBBB." + "...BB.." + "......." + "."))
    ours, buy_and_hold, *_ = scores["labels"]
    assert (ours["bears_missed"], ours["days_to_bear"], ours["days_to_bull"]) == (1, 3, 1)
    assert (buy_and_hold["bears_missed"], buy_and_hold["days_to_bear"]) == (3, None)
    found = {bear["peak"]: bear["days_to_our_call"] for bear in scores["bear_markets"]}
    assert found == {"2020-01-03": 1, "2020-01-10": 3, "2020-01-17": None}


def test_a_loss_is_compared_with_the_value_at_risk_of_the_day_before():
    prices = np.exp(np.cumsum([0, 0, -3, -3, 9, -6]) / 100)
    ours, _ = score(prices, var_95=[9, 2, 4, 1, 1, 9], var_99=[9, 9, 9, 9, 5, 9])["forecasts"]
    assert (ours["beyond_var_95"], ours["beyond_var_99"]) == (2 / 4, 1 / 4)


def test_the_baseline_forecast_is_a_student_t_with_the_variance_so_far():
    _, baseline = score(np.exp(np.cumsum([0, 2, -2, 2, -5]) / 100))["forecasts"]
    expected = stats.t(6, scale=2 * (4 / 6) ** 0.5).logpdf([-2, 2, -5]).mean()
    assert baseline["log_score"] == pytest.approx(expected)
    assert baseline["beyond_var_95"] == 1 / 3


def test_a_recession_begins_in_the_month_after_its_peak():
    recession = pd.Period("2020-03"), pd.Period("2020-06")
    called = regimes("..BBB...")
    scores = score([5] * 8, frequency="MS", recessions=[recession], regime=called)
    assert scores["labels"][0]["recession_accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("frequency", "window"), [("B", 200), ("D", 200), ("MS", 10)])
def test_the_average_spans_200_days_whatever_the_calendar(frequency, window):
    scores = score(np.repeat([100, 50], [300, 250]), 252, frequency)
    # The price is below its average until the last 100 has left the window.
    assert scores["labels"][2]["balanced_accuracy"] == pytest.approx((window - 1) / 250 / 2 + 0.5)


def test_what_is_undefined_is_none():
    scores = score([5] * 99)
    assert scores["labels"][0]["balanced_accuracy"] is None
    assert scores["labels"][0]["recession_accuracy"] is None
    assert scores["long_or_cash"][0]["sharpe"] is None


def test_a_worse_score_gets_the_verdict_worse():
    rng = np.random.default_rng(0)
    prices = np.exp(np.cumsum(rng.normal(0.003, 0.005, 2000)))
    scores = score(prices, regime=rng.choice(["bull", "bear"], 2000), log_score=-9.0)
    verdicts = {(row["measure"], row["against"]): row["verdict"] for row in scores["comparisons"]}
    assert verdicts["sharpe", "buy and hold"] == "worse"
    assert verdicts["log_score", "moving volatility"] == "worse"
    assert verdicts["worst_drawdown", "buy and hold"].startswith("worse")


def test_the_command_prints_and_draws_with_the_recessions_given(tmp_path):
    (tmp_path / "r.csv").write_text("Recessions\npeak;trough\nMarch 2008;2009-02-01\n")
    options = "--labels", tmp_path / "r.csv", "--plot", tmp_path / "scores.png"
    status, out, _ = hmm("regimes", "evaluate", "sample-prices", *options, "--json")
    assert status == 0
    assert json.loads(out)["labels"][0]["recession_accuracy"] > 0.8
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")
    _, out, err = hmm("regimes", "evaluate", "sample-prices", "--plot", tmp_path / "scores.svg")
    assert "worse, perhaps by chance" in out
    assert "recessions are not scored" in err


def test_the_catalogue_gives_the_recessions_by_default(tmp_path, monkeypatch):
    (tmp_path / "market").mkdir()
    (tmp_path / "market" / "nber_recessions.csv").write_text("peak,trough\n2008-03,2009-02\n")
    monkeypatch.setenv("HMM_DATA", str(tmp_path))
    assert adapter.evaluate("sample-prices")["labels"][0]["recession_accuracy"] > 0.8


@pytest.mark.parametrize("row", ["2009-06,2007-12", "2007-13,2009-06", "2007-12", "2007-12,soon"])
def test_a_bad_recession_is_refused(tmp_path, row):
    (tmp_path / "r.csv").write_text(f"peak,trough\n{row}\n")
    message = refusal("regimes", "evaluate", "sample-prices", "--labels", tmp_path / "r.csv", "-q")
    assert re.search("r.csv, line 2: (give a peak's month|.* is not a date)", message)


def test_probabilities_are_scored_against_the_dating():
    # The scored days are in a bear market, in one, and in none twice.
    scores = score([100, 100, 85, 70, 90, 95], p_bear=[1, 1, 0.25, 0.95, 0.21, 0.0])
    ours, constant = (row["brier_score"] for row in scores["probabilities"])
    assert (ours, constant) == pytest.approx(((0.75**2 + 0.05**2 + 0.21**2) / 4, 0.25))
    assert [tuple(row.values()) for row in scores["reliability"]] == [
        ("0.0-0.1", 1, 0, 0),
        ("0.2-0.3", 2, pytest.approx(0.23), 0.5),
        ("0.9-1.0", 1, 0.95, 1),
    ]


def test_shortfall_is_compared_with_the_losses_beyond_the_value_at_risk():
    prices = np.exp(np.cumsum([0, 0, -3, -0.5, 9, -6]) / 100)
    [row] = score(prices, es_95=[9, 2, 9, 9, 6, 9])["shortfall"]
    assert tuple(row.values()) == pytest.approx(("es_95", 2, 4.5, 4, (3 / 2 + 1) / 2))


def test_the_banded_average_turns_only_outside_its_band():
    prices = pd.Series(np.exp(np.random.default_rng(0).normal(0, 0.01, 1500).cumsum()))
    returns, expected = np.diff(np.log(prices)), [False, False]
    for day in range(2, 1500):
        band = 0.1 * returns[:day].std(ddof=1) * 252**0.5
        distance = np.log(prices[day] / prices[max(day - 199, 0) : day + 1].mean())
        expected.append(expected[-1] if abs(distance) <= band else distance < 0)
    assert flag_banded_average(prices, 252).tolist() == expected


@pytest.fixture(scope="module")
def universe():
    returns = np.random.default_rng(0).normal(0, 0.02, (900, 3))
    wide = pd.DataFrame(50 * np.exp(returns.cumsum(axis=0)), pd.bdate_range("2001", periods=900))
    wide.iloc[:300, 1], wide.iloc[:800, 2] = np.nan, np.nan
    return wide.set_axis(["A", "B", "NEW"], axis=1)


def test_many_series_are_pooled(universe, caplog, tmp_path):
    pooled = adapter.evaluate(universe, threshold="10%", plot=tmp_path / "scores.png")
    assert "left out NEW: 99 returns are too few" in caplog.text
    tables = [label(universe[name], threshold=0.1) for name in "AB"]
    bears = np.concatenate([flag_bear_markets(t["price"].to_numpy(), 0.1)[253:] for t in tables])
    days = pd.concat([table.iloc[253:] for table in tables])
    assert pooled["days"] == len(days) == sum(row["days"] for row in pooled["reliability"])
    assert pooled["log_score"] == pytest.approx(days["log_score"].mean())
    brier = ((days["p_bear"] - bears) ** 2).mean()
    assert pooled["probabilities"][0]["brier_score"] == pytest.approx(brier)
    alone = [adapter.evaluate(universe[name], threshold=10)["labels"][0] for name in "AB"]
    accuracies = [row["balanced_accuracy"] for row in alone]
    assert [row["balanced_accuracy"] for row in pooled["series"]] == accuracies
    assert pooled["labels"][0]["mean_balanced_accuracy"] == pytest.approx(mean(accuracies))


def test_levels_are_pooled_too(universe, tmp_path):
    (universe - 50).to_csv(path := tmp_path / "spreads.csv", index_label="Date")
    options = "--all-columns", "--values", "levels", "--json", "--plot", tmp_path / "scores.png"
    scores = json.loads(hmm("regimes", "evaluate", path, *options).out)
    assert [row["series"] for row in scores["series"]] == ["A", "B"]
    assert "reliability" not in scores
