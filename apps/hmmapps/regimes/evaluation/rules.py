"""Rules that call a bear market: how right they are, how late, and what acting on them earns."""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd

from hmmapps.regimes.evaluation.bootstrap import Blocks, Draws, divided
from hmmapps.regimes.evaluation.truth import Flags, hindsight_bears
from hmmapps.regimes.model.features import TRADING_DAYS_A_YEAR, Floats

OURS, HOLDING, AVERAGE = "regimes", "buy and hold", "200-day average"
AVERAGE_DAYS = 200
DELAY = 2  # a signal from one close is traded at the next, and so first earns the day after
SWITCH_COST = 0.001


def bear_calls(table: pd.DataFrame, steps_a_year: float) -> dict[str, Flags]:
    """For each rule, the rows on which it would sell. Ours holds on through a choppy market."""
    prices, is_daily = table["price"], steps_a_year > AVERAGE_DAYS
    window = AVERAGE_DAYS if is_daily else ceil(AVERAGE_DAYS * steps_a_year / TRADING_DAYS_A_YEAR)
    return {
        OURS: table["regime"].isin(["bear"]).to_numpy(),
        HOLDING: np.zeros(len(table), bool),
        AVERAGE: (prices < prices.rolling(window, min_periods=1).mean()).to_numpy(),
    }


def long_or_cash(prices: Floats, called: Flags, first: int) -> Floats:
    """Each step's simple return from row `first` on, after costs. Cash earns nothing."""
    held = ~called[first - DELAY : -DELAY]
    gains = prices[first:] / prices[first - 1 : -1] - 1
    return (1 + gains * held) * (1 - SWITCH_COST * np.diff(held, prepend=held[0])) - 1


def balanced_accuracy(blocks: Blocks, called: Flags, truth: Flags) -> Draws:
    """The mean of the shares of bear days and of other days that were called rightly."""
    return (blocks.mean(called, where=truth) + blocks.mean(~called, where=~truth)) / 2


def trading_measures(blocks: Blocks, earned: Floats, steps_a_year: float) -> dict[str, Draws]:
    mean, steps = blocks.mean(earned), len(earned)
    variance = (blocks.mean(earned**2) - mean**2).clip(min=0) * steps / (steps - 1)
    return {
        "return_a_year": np.expm1(blocks.mean(np.log1p(earned)) * steps_a_year),
        "worst_drawdown": blocks.worst_drawdown(earned),
        "sharpe": divided(mean, variance**0.5) * steps_a_year**0.5,
    }


def turns(prices: "pd.Series[float]", calls: Mapping[str, Flags], first: int) -> pd.DataFrame:
    """A row for each bull or bear market that begins in row `first` or later.

    A rule's column has the calendar days from the turn to its first right call, or infinity if
    it made none before the next turn.
    """
    days, is_bear = prices.index, hindsight_bears(np.asarray(prices))
    begins = np.flatnonzero(np.diff(is_bear)) + 1
    rows = []
    for begin, end in pairwise([*begins[begins >= first], len(days)]):
        turn, change = days[begin - 1], prices.iloc[end - 1] / prices.iloc[begin - 1] - 1
        right = [days[begin:end][called[begin:end] == is_bear[begin]] for called in calls.values()]
        delays = [(found[0] - turn).days if len(found) else np.inf for found in right]
        rows.append([is_bear[begin], turn, days[end - 1], change, *delays])
    return pd.DataFrame(rows, columns=["is_bear", "from", "to", "change", *calls]).astype(
        {"is_bear": bool} | dict.fromkeys(calls, float)
    )
