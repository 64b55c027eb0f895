"""Scores a daily table beside buy and hold and the 200-day average."""

from math import ceil

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import Metrics
from hmmapps.regimes.features import Floats

Flags = NDArray[np.bool_]

TURN = 0.2
AVERAGE_DAYS = 200
TRADING_DAYS_A_YEAR = 252
DELAY = 2  # a signal from one close is traded at the next, and so first earns the day after
SWITCH_COST = 0.001


def score_table(table: pd.DataFrame, warm_up: int) -> Metrics:
    """Score the rows after the first `warm_up` returns."""
    prices, first = table["price"], warm_up + 1
    years = (table.index[-1] - table.index[warm_up]) / pd.Timedelta(days=365.25)
    truth = hindsight_bears(prices.to_numpy())[first:]
    gains = np.asarray(prices.pct_change(), np.float64)[first:]
    steps_a_year = len(gains) / years
    is_daily = steps_a_year > AVERAGE_DAYS
    window = AVERAGE_DAYS if is_daily else ceil(AVERAGE_DAYS * steps_a_year / TRADING_DAYS_A_YEAR)

    def score_rule(is_bear: "pd.Series[bool]") -> Metrics:
        called = is_bear.to_numpy()[first:]
        held = ~is_bear.shift(DELAY, fill_value=False).to_numpy()[first:]
        earned = long_or_cash(gains, held)
        return {
            "balanced_accuracy": balanced_accuracy(called, truth),
            "switches_a_year": float(np.diff(called).sum() / years),
            "worst_drawdown": worst_drawdown(earned),
            "sharpe": sharpe(earned, steps_a_year),
        }

    return {
        "first_day": f"{table.index[first]:%Y-%m-%d}",
        "last_day": f"{table.index[-1]:%Y-%m-%d}",
        "days": len(gains),
        "log_score": float(table["log_score"].iloc[first:].mean()),
        "regimes": score_rule(table["regime"].isin(["bear"])),
        "buy_and_hold": score_rule(pd.Series(False, table.index)),
        "200_day_average": score_rule(prices < prices.rolling(window).mean()),
    }


def hindsight_bears(prices: Floats) -> Flags:
    """The days after a peak, up to the trough, of each fall of 20%. A rise of 20% ends a fall."""
    is_bear = np.zeros(len(prices), bool)
    falling, extreme = False, 0
    for day, price in enumerate(prices):
        change = (price / prices[extreme] - 1) * (-1 if falling else 1)
        if change > 0 or (change == 0 and not falling):  # a fall is as short as ties allow
            extreme = day
        elif change <= -TURN:
            is_bear[extreme + 1 : day + 1] = not falling
            falling, extreme = not falling, day
            continue
        is_bear[day] = falling
    return is_bear


def balanced_accuracy(called: Flags, truth: Flags) -> float | None:
    """The mean of the shares of bear days and of bull days that were called rightly."""
    if truth.all() or not truth.any():
        return None
    return float(called[truth].mean() + (~called[~truth]).mean()) / 2


def long_or_cash(gains: Floats, held: Flags) -> Floats:
    """Each day's simple return, after costs. Cash earns nothing."""
    switches = np.diff(held, prepend=held[0])
    return (1 + gains * held) * (1 - SWITCH_COST * switches) - 1


def worst_drawdown(earned: Floats) -> float:
    wealth = np.cumprod(np.r_[1, 1 + earned])
    return float((1 - wealth / np.maximum.accumulate(wealth)).max())


def sharpe(earned: Floats, steps_a_year: float) -> float | None:
    spread = earned.std(ddof=1)
    return float(earned.mean() / spread * steps_a_year**0.5) if spread else None
