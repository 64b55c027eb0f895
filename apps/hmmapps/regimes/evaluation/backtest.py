"""Rules that signal a bear market: their accuracy, their delay, and a long-or-cash backtest."""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd

from hmmapps.regimes.data.frequency import TRADING_DAYS_PER_YEAR, is_daily
from hmmapps.regimes.evaluation.bootstrap import BlockBootstrap, Replicates, divide_or_nan
from hmmcore.arrays import Bools, Floats

OURS, BUY_AND_HOLD, MOVING_AVERAGE = "regimes", "buy and hold", "200-day average"
BANDED_AVERAGE = "banded average"
AVERAGE_DAYS = 200
BAND = 0.1  # in annual volatilities, on each side
EXECUTION_LAG = 2  # a signal from one close is traded at the next, so first earns the day after
TRANSACTION_COST = 0.001


def make_bear_signals(table: pd.DataFrame, periods_per_year: float) -> dict[str, Bools]:
    """Flag the rows on which each rule would sell. Ours stays long in a choppy market."""
    prices = table["price"]
    return {
        OURS: table["regime"].isin(["bear"]).to_numpy(),
        BUY_AND_HOLD: np.zeros(len(table), bool),
        MOVING_AVERAGE: (prices < _compute_average(prices, periods_per_year)).to_numpy(),
    }


def flag_banded_average(prices: "pd.Series[float]", periods_per_year: float) -> Bools:
    """Flag the rows from a close below a band around the 200-day average, until one above it.

    The band reaches `BAND` times the annual volatility so far to each side, in log price.
    """
    per_year = TRADING_DAYS_PER_YEAR if is_daily(periods_per_year) else periods_per_year
    width = BAND * prices.transform(np.log).diff().expanding().std() * per_year**0.5
    distance = (prices / _compute_average(prices, periods_per_year)).transform(np.log)
    return (distance.where(distance.abs() > width).ffill() < 0).to_numpy()


def _compute_average(prices: "pd.Series[float]", periods_per_year: float) -> "pd.Series[float]":
    window = AVERAGE_DAYS
    if not is_daily(periods_per_year):
        window = ceil(AVERAGE_DAYS * periods_per_year / TRADING_DAYS_PER_YEAR)
    return prices.rolling(window, min_periods=1).mean()


def run_long_or_cash(prices: Floats, signal: Bools, first: int) -> Floats:
    """Each period's simple return from row `first` on, after costs. Cash earns nothing."""
    is_long = ~signal[first - EXECUTION_LAG : -EXECUTION_LAG]
    returns = prices[first:] / prices[first - 1 : -1] - 1
    trades = np.diff(is_long, prepend=is_long[0])
    return (1 + returns * is_long) * (1 - TRANSACTION_COST * trades) - 1


def balanced_accuracy(bootstrap: BlockBootstrap, signal: Bools, truth: Bools) -> Replicates:
    """The mean of the true positive rate and the true negative rate."""
    return (bootstrap.mean(signal, where=truth) + bootstrap.mean(~signal, where=~truth)) / 2


def score_returns(
    bootstrap: BlockBootstrap, returns: Floats, periods_per_year: float
) -> dict[str, Replicates]:
    """The annualised return, maximum drawdown and Sharpe ratio, at a risk-free rate of zero."""
    mean, n = bootstrap.mean(returns), len(returns)
    variance = (bootstrap.mean(returns**2) - mean**2).clip(min=0) * n / (n - 1)
    return {
        "return_a_year": np.expm1(bootstrap.mean(np.log1p(returns)) * periods_per_year),
        "worst_drawdown": bootstrap.max_drawdown(returns),
        "sharpe": divide_or_nan(mean, variance**0.5) * periods_per_year**0.5,
    }


def measure_delays(
    prices: "pd.Series[float]", is_bear: Bools, signals: Mapping[str, Bools], first: int
) -> pd.DataFrame:
    """Return a row for each bull or bear market that begins in row `first` or later.

    A rule's column has the calendar days from the turning point to its first correct signal, or
    infinity if it gave none before the next turning point.
    """
    days = prices.index
    begins = np.flatnonzero(np.diff(is_bear)) + 1
    rows = []
    for begin, end in pairwise([*begins[begins >= first], len(days)]):
        turn, change = days[begin - 1], prices.iloc[end - 1] / prices.iloc[begin - 1] - 1
        correct = [days[begin:end][own[begin:end] == is_bear[begin]] for own in signals.values()]
        delays = [(found[0] - turn).days if len(found) else np.inf for found in correct]
        rows.append([is_bear[begin], turn, days[end - 1], change, *delays])
    return pd.DataFrame(rows, columns=["is_bear", "from", "to", "change", *signals]).astype(
        {"is_bear": bool} | dict.fromkeys(signals, float)
    )
