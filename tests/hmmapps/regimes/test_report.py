"""The report's section on many markets, with made-up series under two of its names."""

import numpy as np
import pandas as pd
import pytest

from hmmapps.regimes.report import breadth, peers
from hmmapps.regimes.report.markets import Market
from hmmapps.reports.availability import leave_out

COINS = breadth.CLASSES["coins"]


@pytest.fixture(autouse=True)
def coins(tmp_path, monkeypatch):
    """Bars of a walk whose volatility wanders. Each file runs past its series' last day."""
    rng, folder = np.random.default_rng(0), tmp_path / "own" / "market" / "more"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HMM_DATA", str(tmp_path / "own"))
    for name, end in ("ether", "2026-08-31"), ("ripple", "2018-06-30"):
        days = pd.date_range(end=end, periods=900, name="Date")
        scales = 0.005 * np.exp(rng.normal(0, 0.3, (900, 1)) + np.sin(np.arange(900) / 5)[:, None])
        paths = np.exp(rng.normal(0, scales, (900, 24)).cumsum()).reshape(900, 24)
        bars = {"Open": paths[:, 0], "High": paths.max(1), "Low": paths.min(1)}
        table = pd.DataFrame(bars if name == "ether" else {}, days).assign(Close=paths[:, -1])
        table.to_csv(folder / f"{name}.csv.gz")


def test_a_longer_copy_is_cut_at_the_reports_last_day():
    assert Market("ether").prices.index[-1] == pd.Timestamp("2026-08-20")


def test_only_the_figures_that_rest_on_a_missing_series_are_left_out():
    with leave_out(set(breadth.CLASS_OF) - set(COINS)):
        figures = breadth.measure_breadth(Market("sp500"))
    assert list(figures) == ["classes", "forecasts"]
    assert list(figures["classes"]) == ["coins"]
    assert list(figures["forecasts"]) == COINS
    assert breadth.LEFT_OUT not in figures["classes"]["coins"]["rules"]


def test_the_range_helps_the_peer_and_comes_from_the_past_alone():
    pytest.importorskip("arch")
    with leave_out(set(breadth.CLASS_OF) - set(COINS)):
        plain, ranged = map(breadth.measure_garch, (peers.SKEWED, peers.WITH_RANGE))
    assert (list(plain), list(ranged)) == (COINS, ["ether"])
    assert ranged["ether"]["log_score"] > plain["ether"]["log_score"]
    prices = Market("ether").prices
    short, longer = (peers.score_garch(prices[:n], 504, peers.WITH_RANGE) for n in (600, 700))
    np.testing.assert_allclose(short, longer[: len(short)])


def test_a_loss_over_the_horizon_is_set_against_the_forecast_made_before_it():
    table = pd.DataFrame({"log_return": np.zeros(breadth.WARM_UP + 11), "var_99_horizon": 5.0})
    table.loc[[10, 509, 510], "log_return"] = [-9.0, -3.0, -3.0]  # The first is in the warm-up.
    flags = breadth.flag_exceedances(table, 3)
    assert (list(flags.index), list(flags.index[flags])) == ([*range(505, 512)], [507, 508])
