"""A daily table's scores, beside those of rules that need no model."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import BadInputError, Metrics, Table
from hmmapps.regimes.evaluation import forecasts, rules
from hmmapps.regimes.evaluation.bootstrap import Blocks, Draws, interval, observed
from hmmapps.regimes.evaluation.rules import OURS
from hmmapps.regimes.evaluation.truth import Recessions, hindsight_bears, in_recession
from hmmapps.regimes.formats.frequency import DAYS_A_YEAR
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.features import TRADING_DAYS_A_YEAR, features_of
from hmmapps.regimes.model.history import WARM_UP

Measures = Mapping[str, Mapping[str, Draws]]
"""By rule or forecast, and then by the measure's name."""

HIGHER_IS_BETTER = {
    "log_score": True,
    "balanced_accuracy": True,
    "recession_accuracy": True,
    "return_a_year": True,
    "worst_drawdown": False,
    "sharpe": True,
}
_BEAR_MARKETS_SHOWN = 12


class Scorecard(dict[str, Any]):
    wealth: pd.DataFrame
    """What 1 grows to under each rule: for the plot, and too long to print."""


def checked_warm_up(prices: "pd.Series[float]", warm_up: int | None) -> int:
    if warm_up is None:
        is_daily = features_of(prices).steps_a_year > rules.AVERAGE_DAYS
        warm_up = TRADING_DAYS_A_YEAR if is_daily else WARM_UP
    if warm_up < WARM_UP:
        raise BadInputError(f"--warm-up must be at least {WARM_UP}, when the labels begin")
    if len(prices) < warm_up + 3:
        raise BadInputError(
            f"{prices.name or 'the Series'}: {len(prices) - 1} returns are too few to score "
            f"after a warm-up of {warm_up}; give a longer history or a shorter --warm-up"
        )
    return warm_up


def score_table(table: pd.DataFrame, warm_up: int, recessions: Recessions) -> Scorecard:
    """Score the rows after the first `warm_up` returns."""
    days, first = local_days(table.index), warm_up + 1
    prices, steps = table["price"].set_axis(days), len(table) - first
    years = (days[-1] - days[warm_up]).days / DAYS_A_YEAR
    blocks, steps_a_year = Blocks(steps, years), steps / years

    rivals = {OURS: table, forecasts.RIVAL: forecasts.moving_volatility(table)}
    forecast = {name: forecasts.forecast_measures(blocks, t, first) for name, t in rivals.items()}

    calls = rules.bear_calls(table, steps_a_year)
    bears = hindsight_bears(prices.to_numpy())[first:]
    slumps = in_recession(days[first:], recessions)
    labelling, trading, wealth = {}, {}, {}
    for name, called in calls.items():
        scored = called[first:]
        labelling[name] = {
            "balanced_accuracy": rules.balanced_accuracy(blocks, scored, bears),
            "recession_accuracy": rules.balanced_accuracy(blocks, scored, slumps),
            "switches_a_year": blocks.mean(np.diff(scored, prepend=scored[0])) * steps_a_year,
        }
        earned = rules.long_or_cash(prices.to_numpy(), called, first)
        trading[name] = rules.trading_measures(blocks, earned, steps_a_year)
        wealth[name] = np.cumprod(np.r_[1, 1 + earned])

    turns, groups = rules.turns(prices, calls, first), (forecast, labelling, trading)
    card = Scorecard(
        series=table.attrs["name"],
        first_day=f"{days[first]:%Y-%m-%d}",
        last_day=f"{days[-1]:%Y-%m-%d}",
        days=steps,
        log_score=observed(forecast[OURS]["log_score"]),
        forecasts=Table(_rows("forecast", forecast)),
        labels=Table(row | _delays(turns, row["rule"]) for row in _rows("rule", labelling)),
        long_or_cash=Table(_rows("rule", trading)),
        intervals=Table(row for group in groups for row in _intervals(group)),
        comparisons=Table(row for group in groups for row in _comparisons(group)),
        bear_markets=Table(_bear_markets(turns), _BEAR_MARKETS_SHOWN),
    )
    card.wealth = pd.DataFrame(wealth, days[warm_up:])
    return card


def _rows(heading: str, measures: Measures) -> Iterator[Metrics]:
    for name, own in measures.items():
        yield {heading: name} | {measure: observed(draws) for measure, draws in own.items()}


def _intervals(measures: Measures) -> Iterator[Metrics]:
    for measure, draws in measures[OURS].items():
        yield {"measure": measure, OURS: observed(draws), "95%_interval": interval(draws)}


def _comparisons(measures: Measures) -> Iterator[Metrics]:
    for measure in (name for name in measures[OURS] if name in HIGHER_IS_BETTER):
        for rival in (name for name in measures if name != OURS):
            difference = measures[OURS][measure] - measures[rival][measure]
            if (found := observed(difference)) is not None:
                bounds = interval(difference)
                yield {
                    "measure": measure,
                    "against": rival,
                    "difference": found,
                    "95%_interval": bounds,
                    "verdict": _verdict(found, bounds, HIGHER_IS_BETTER[measure]),
                }


def _verdict(difference: float, bounds: list[float] | None, higher_is_better: bool) -> str:
    if difference == 0:
        return "the same"
    side = "better" if (difference > 0) == higher_is_better else "worse"
    is_clear = bounds is not None and min(end * difference for end in bounds) > 0
    return side if is_clear else f"{side}, perhaps by chance"


def _delays(turns: pd.DataFrame, rule: str) -> Metrics:
    """A missed market counts as the longest delay, so missing them does not look quick."""
    bears, bulls = turns.loc[turns["is_bear"], rule], turns.loc[~turns["is_bear"], rule]
    return {
        "bears_missed": int(np.isinf(bears).sum()),
        "days_to_bear": _whole_days(bears.median()),
        "days_to_bull": _whole_days(bulls.median()),
    }


def _bear_markets(turns: pd.DataFrame) -> Iterator[Metrics]:
    """The deepest first."""
    for _, bear in turns[turns["is_bear"]].sort_values("change").iterrows():
        yield {
            "peak": f"{bear['from']:%Y-%m-%d}",
            "trough": f"{bear['to']:%Y-%m-%d}",
            "fall": -float(bear["change"]),
            "days_to_our_call": _whole_days(bear[OURS]),
            "days_to_the_average's": _whole_days(bear[rules.AVERAGE]),
        }


def _whole_days(days: float) -> int | None:
    return round(days) if np.isfinite(days) else None
