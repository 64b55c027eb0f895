from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmapps.regimes.evaluation import hindsight_bears, score_table, worst_drawdown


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
    assert "".join(".B"[int(b)] for b in hindsight_bears(np.array(prices, float))) == bears


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(-0.5, 0.5), min_size=1, max_size=20))
def test_drawdown_is_the_worst_loss_between_any_two_days(gains):
    wealth = np.cumprod([1, *(1 + gain for gain in gains)])
    worst = max(1 - later / earlier for n, earlier in enumerate(wealth) for later in wealth[n:])
    assert worst_drawdown(np.array(gains)) == pytest.approx(worst)


def test_the_rule_trades_late_and_pays_for_it():
    table = pd.DataFrame(
        {
            "price": [100.0, 100, 110, 99, 79.2, 39.6, 59.4, 65.34],
            "regime": [None, "bull", "bull", "bear", "bear", "bull", "bull", "bull"],
            "log_score": [np.nan, -99, -1, -2, -3, -1, -2, -3],
        },
        pd.date_range("2020-01-01", periods=8),
    )
    scores = score_table(table, warm_up=1)
    # Out for the fall of 50% and the rise of 50%, two days after each signal.
    earned = [0.1, -0.1, -0.2, -0.001, 0, 1.1 * 0.999 - 1]
    assert (scores["first_day"], scores["days"], scores["log_score"]) == ("2020-01-03", 6, -2)
    assert scores["regimes"] == pytest.approx(
        {
            "balanced_accuracy": (2 / 3 + 1) / 2,
            "switches_a_year": 2 / 6 * 365.25,
            "worst_drawdown": 1 - 0.9 * 0.8 * 0.999,
            "sharpe": mean(earned) / stdev(earned) * 365.25**0.5,
        }
    )
    assert scores["buy_and_hold"]["worst_drawdown"] == pytest.approx(1 - 39.6 / 110)
    assert scores["buy_and_hold"]["balanced_accuracy"] == 0.5


@pytest.mark.parametrize(("frequency", "window"), [("B", 200), ("D", 200), ("MS", 10)])
def test_the_average_spans_200_days_whatever_the_calendar(frequency, window):
    prices = np.r_[np.full(300, 100.0), np.full(250, 50.0)]
    days = pd.date_range("1970-01-01", periods=550, freq=frequency)
    table = pd.DataFrame({"price": prices, "regime": "bull", "log_score": 0.0}, days)
    # The price is below its average until the last 100 has left the window.
    accuracy = score_table(table, warm_up=252)["200_day_average"]["balanced_accuracy"]
    assert accuracy == pytest.approx((window - 1) / 250 / 2 + 0.5)


def test_what_is_undefined_is_none():
    days = pd.date_range("2020-01-01", periods=9)
    table = pd.DataFrame({"price": 5.0, "regime": "bull", "log_score": 0.0}, days)
    scores = score_table(table, warm_up=1)["regimes"]
    assert (scores["balanced_accuracy"], scores["sharpe"]) == (None, None)
