"""The result of `evaluate`: a daily table's scores, beside those of simple baselines."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import BadInputError, Metrics, Table
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.data.frequency import (
    DAYS_PER_YEAR,
    TRADING_DAYS_PER_YEAR,
    is_daily,
    to_local_dates,
)
from hmmapps.regimes.data.history import WARM_UP
from hmmapps.regimes.evaluation import backtest, forecasts
from hmmapps.regimes.evaluation.backtest import OURS
from hmmapps.regimes.evaluation.bootstrap import (
    BlockBootstrap,
    Replicates,
    percentile_interval,
    point_estimate,
)
from hmmapps.regimes.evaluation.probabilities import score_probabilities
from hmmapps.regimes.evaluation.recessions import flag_recessions
from hmmapps.regimes.formats.recessions import Recessions
from hmmapps.regimes.model.cycles.dating import flag_bear_markets
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.settings import USUAL_THRESHOLD
from hmmcore.arrays import Bools, Floats

Measures = Mapping[str, Mapping[str, Replicates]]
"""Bootstrap replicates, by the name of the rule or forecast and then by that of the measure."""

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
    """The metrics, with curves as attributes that are plotted, not printed.

    Attributes:
        wealth: Each rule's equity curve. Levels have none.
        gain: The running sum of our log score less the baseline's.
        outcomes: Each scored day's `p_bear`, and whether it lies in a bear market.
    """

    wealth: pd.DataFrame | None = None
    outcomes: tuple[Floats, Bools] | None = None
    gain: "pd.Series[float]"


def check_warm_up(warm_up: int | None) -> None:
    if warm_up is not None and warm_up < WARM_UP:
        raise BadInputError(f"--warm-up must be at least {WARM_UP}, when the labels begin")


def resolve_warm_up(prices: "pd.Series[float]", warm_up: int | None) -> int:
    """Check the number of unscored returns, or choose it by the sampling frequency."""
    features = compute_features(prices)
    if warm_up is None:
        warm_up = TRADING_DAYS_PER_YEAR if is_daily(features.periods_per_year) else WARM_UP
    warm_up = max(warm_up, features.first_forecast)
    if len(prices) < warm_up + 3:
        word = "changes" if features.quantity == LEVELS else "returns"
        raise BadInputError(
            f"{prices.name or 'the Series'}: {len(prices) - 1} {word} are too few to score "
            f"after a warm-up of {warm_up}; give a longer history or a shorter --warm-up"
        )
    return warm_up


def score_table(
    table: pd.DataFrame, warm_up: int, recessions: Recessions, threshold: float | None = None
) -> Scorecard:
    """Score the rows after the first `warm_up` returns. Levels have no bear markets or backtest.

    Bear markets are dated by `threshold`, or else by the table's own.
    """
    days, first = to_local_dates(table.index), warm_up + 1
    periods = len(table) - first
    years = (days[-1] - days[warm_up]).days / DAYS_PER_YEAR
    bootstrap, per_year = BlockBootstrap(periods, years), periods / years

    tables = {OURS: table, forecasts.BASELINE: forecasts.forecast_with_ewma(table)}
    forecast = {name: forecasts.score_forecasts(bootstrap, t, first) for name, t in tables.items()}
    card = Scorecard(
        series=table.attrs["name"],
        first_day=f"{days[first]:%Y-%m-%d}",
        last_day=f"{days[-1]:%Y-%m-%d}",
        days=periods,
        log_score=point_estimate(forecast[OURS]["log_score"]),
        forecasts=Table(_tabulate("forecast", forecast)),
    )
    if shortfall := Table(forecasts.score_shortfall(table, first)):
        card["shortfall"] = shortfall
    gains = table["log_score"] - tables[forecasts.BASELINE]["log_score"]
    card.gain = gains.set_axis(days).iloc[first:].cumsum()
    if get_quantity(table) == LEVELS:
        regime = table["regime"].to_numpy()[first:]
        switches = bootstrap.mean(np.r_[False, regime[1:] != regime[:-1]]) * per_year
        own = {OURS: {"switches_a_year": switches}}
        card.update(
            labels=Table(_tabulate("rule", own)),
            intervals=Table([*_tabulate_intervals(forecast), *_tabulate_intervals(own)]),
            comparisons=Table(_compare(forecast)),
        )
        return card

    prices = table["price"].set_axis(days)
    signals = backtest.make_bear_signals(table, per_year)
    threshold = threshold or table.attrs.get("threshold") or USUAL_THRESHOLD
    is_bear = flag_bear_markets(prices.to_numpy(), threshold)
    bears = is_bear[first:]
    if "p_bear" in table:
        card.outcomes = np.array(table["p_bear"])[first:], bears
        card.update(score_probabilities(*card.outcomes))
    banded = {backtest.BANDED_AVERAGE: backtest.flag_banded_average(prices, per_year)}
    in_recession = flag_recessions(days[first:], recessions)
    labelling, trading, wealth = {}, {}, {}
    for name, signal in (signals | banded).items():
        scored = signal[first:]
        labelling[name] = {
            "balanced_accuracy": backtest.balanced_accuracy(bootstrap, scored, bears),
            "recession_accuracy": backtest.balanced_accuracy(bootstrap, scored, in_recession),
            "switches_a_year": bootstrap.mean(np.diff(scored, prepend=scored[0])) * per_year,
        }
    for name, signal in signals.items():
        returns = backtest.run_long_or_cash(prices.to_numpy(), signal, first)
        trading[name] = backtest.score_returns(bootstrap, returns, per_year)
        wealth[name] = np.cumprod(np.r_[1, 1 + returns])

    delays = backtest.measure_delays(prices, is_bear, signals | banded, first)
    groups = (forecast, labelling, trading)
    card.update(
        labels=Table(
            row | _summarise_delays(delays, row["rule"]) for row in _tabulate("rule", labelling)
        ),
        long_or_cash=Table(_tabulate("rule", trading)),
        intervals=Table(row for group in groups for row in _tabulate_intervals(group)),
        comparisons=Table(row for group in groups for row in _compare(group)),
        bear_markets=Table(_tabulate_bear_markets(delays), _BEAR_MARKETS_SHOWN),
    )
    card.wealth = pd.DataFrame(wealth, days[warm_up:])
    return card


def _tabulate(heading: str, measures: Measures) -> Iterator[Metrics]:
    for name, own in measures.items():
        yield {heading: name} | {
            measure: point_estimate(replicates) for measure, replicates in own.items()
        }


def _tabulate_intervals(measures: Measures) -> Iterator[Metrics]:
    for measure, replicates in measures[OURS].items():
        yield {
            "measure": measure,
            OURS: point_estimate(replicates),
            "95%_interval": percentile_interval(replicates),
        }


def _compare(measures: Measures) -> Iterator[Metrics]:
    for measure in (name for name in measures[OURS] if name in HIGHER_IS_BETTER):
        for baseline in (name for name in measures if name != OURS):
            difference = measures[OURS][measure] - measures[baseline][measure]
            if (found := point_estimate(difference)) is not None:
                bounds = percentile_interval(difference)
                yield {
                    "measure": measure,
                    "against": baseline,
                    "difference": found,
                    "95%_interval": bounds,
                    "verdict": _judge(found, bounds, HIGHER_IS_BETTER[measure]),
                }


def _judge(difference: float, bounds: list[float] | None, higher_is_better: bool) -> str:
    if difference == 0:
        return "the same"
    side = "better" if (difference > 0) == higher_is_better else "worse"
    is_significant = bounds is not None and min(end * difference for end in bounds) > 0
    return side if is_significant else f"{side}, perhaps by chance"


def _summarise_delays(delays: pd.DataFrame, rule: str) -> Metrics:
    """The median delays. A missed market counts as infinite, so missing many is not rewarded."""
    bears, bulls = delays.loc[delays["is_bear"], rule], delays.loc[~delays["is_bear"], rule]
    return {
        "bears_missed": int(np.isinf(bears).sum()),
        "days_to_bear": _round_days(bears.median()),
        "days_to_bull": _round_days(bulls.median()),
    }


def _tabulate_bear_markets(delays: pd.DataFrame) -> Iterator[Metrics]:
    """Yield a row for each bear market, the deepest drawdown first."""
    for _, bear in delays[delays["is_bear"]].sort_values("change").iterrows():
        yield {
            "peak": f"{bear['from']:%Y-%m-%d}",
            "trough": f"{bear['to']:%Y-%m-%d}",
            "fall": -float(bear["change"]),
            "days_to_our_call": _round_days(bear[OURS]),
            "days_to_the_average's": _round_days(bear[backtest.MOVING_AVERAGE]),
        }


def _round_days(days: float) -> int | None:
    return round(days) if np.isfinite(days) else None
