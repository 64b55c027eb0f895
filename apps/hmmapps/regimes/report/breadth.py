"""Labels and forecasts on many markets of six asset classes, and the choice of the constants."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from hmmapps import Metrics, calibration, regimes
from hmmapps.regimes.data.choices import PRICES
from hmmapps.regimes.data.frequency import DAYS_PER_YEAR, periods_per_year
from hmmapps.regimes.data.ranges import get_ranges
from hmmapps.regimes.evaluation.backtest import BANDED_AVERAGE, flag_banded_average
from hmmapps.regimes.model.cycles.dating import follow_phases
from hmmapps.regimes.model.cycles.passage import (
    Constants,
    apply_hysteresis,
    estimate_bear_probabilities,
)
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.settings import USUAL_THRESHOLD
from hmmapps.regimes.model.walk_forward.labels import LABELLED
from hmmapps.regimes.report.markets import Market
from hmmapps.regimes.report.peers import WITH_RANGE, score_garch
from hmmapps.reports import is_available
from hmmcore.arrays import Bools, Floats

CLASSES = {
    "stock indices": ["dax", "bovespa", "shenzhen", "russell2000", "ftse100", "smi", "korea_ewy"],
    "sectors": ["energy_xle", "industrials_xli", "utilities_xlu", "reits_iyr"],
    "currencies": ["eurusd", "audusd", "usdcad", "audjpy"],
    "commodities": ["gold_futures", "copper_futures", "brent_spot", "gold_london"],
    "bonds": ["treasury20y_tlt", "treasury3y_iei"],
    "coins": ["ether", "ripple"],
}
WARM_UP, ALL = 504, "all"
CLASS_OF = {name: kind for kind, names in CLASSES.items() for name in names}
MEMBERS = {ALL: list(CLASS_OF), **CLASSES}
OURS, LEFT_OUT, FAIR_WALK = "ours", "ours, class left out", "fair walk"
MAX_SWITCHES, MIN_INDEX_ACCURACY = 2.4, 0.8

_FAIR_WALK_CUTOFFS = 0.55, 0.25
_DRIFTS = 0.0, 0.006, 0.013, 0.02, 0.026
_LABEL_GRID = list(product([6.0, 8.0, 11.0], [1.0, 2.0], [0.1, 0.16, 0.24]))


class Calls(NamedTuple):
    """A rule's output on one series' scored days, with the truth."""

    probabilities: Floats | None
    is_bear: Bools
    truth: Bools
    years: float


class Series:
    """A market's daily table, and each rule's calls on it."""

    def __init__(self, market: Market) -> None:
        self.table, self._scored = regimes.label(market.prices), slice(market.warm_up + 1, None)
        self.rows = self.table.iloc[self._scored]
        self._prices = market.prices
        self._period = compute_features(market.prices).trading_days_per_period
        self._phases = follow_phases(np.asarray(market.prices), USUAL_THRESHOLD, PRICES)
        self.call_with = cache(self._call_with)

    def call_as_shipped(self) -> Calls:
        return self._score(
            np.asarray(self.table["p_bear"]), np.asarray(self.table["regime"] == "bear")
        )

    def call_by_fair_walk(self) -> Calls:
        is_falling, retreats, reversals, _ = self._phases
        p_bear = np.where(is_falling, 1 - retreats / reversals, retreats / reversals)
        cutoffs = (np.full(len(p_bear), cutoff) for cutoff in _FAIR_WALK_CUTOFFS)
        return self._score(p_bear, apply_hysteresis(p_bear, *cutoffs))

    def call_by_banded_average(self) -> Calls:
        per_year = periods_per_year(pd.DatetimeIndex(self._prices.index))
        return self._score(None, flag_banded_average(self._prices, per_year))

    def _call_with(self, constants: Constants) -> Calls:
        volatility = np.asarray(self.table["volatility"])[LABELLED]
        found = estimate_bear_probabilities(
            self._phases.select(LABELLED), volatility, self._period, constants
        )
        return self._score(found.probabilities, found.is_bear)

    def _score(self, probabilities: Floats | None, is_bear: Bools) -> Calls:
        last, days = slice(-len(self.rows), None), self.rows.index
        years = (days[-1] - days[0]).days / DAYS_PER_YEAR
        p_bear = None if probabilities is None else probabilities[last]
        return Calls(p_bear, is_bear[last], self._phases.is_bear[last], years)


def measure_breadth(index: Market) -> Metrics:
    """Score each rule by class. The constants must also label the stock `index` well.

    A figure is left out if any series that it rests on is unavailable.
    """
    series = {name: Series(market) for name, market in _list_markets().items()}
    figures: Metrics = {"classes": {}}
    chosen = {}
    if is_available(index.dataset, *CLASS_OF):
        benchmark = Series(index)
        for kind in ALL, *CLASSES:
            others = [each for name, each in series.items() if CLASS_OF[name] != kind]
            chosen[kind] = choose_constants(others, benchmark)
        figures["constants"] = chosen[ALL]._asdict()
    for kind, names in MEMBERS.items():
        if not is_available(*names):
            continue
        own = [series[name] for name in names]
        rules = {
            OURS: [each.call_as_shipped() for each in own],
            LEFT_OUT: [series[n].call_with(chosen[CLASS_OF[n]]) for n in names if chosen],
            FAIR_WALK: [each.call_by_fair_walk() for each in own],
            BANDED_AVERAGE: [each.call_by_banded_average() for each in own],
        }
        figures["classes"][kind] = {
            "series": len(own),
            "rules": {rule: score_calls(calls) for rule, calls in rules.items() if calls},
            **_score_losses(own),
        }
    scores = {name: {"log_score": each.rows["log_score"].mean()} for name, each in series.items()}
    return figures | {"forecasts": scores}


def measure_garch(garch: str) -> Metrics:
    """A peer's mean log score on each series that has the columns that it needs."""
    return {
        name: {"log_score": score_garch(market.prices, WARM_UP, garch).mean()}
        for name, market in _list_markets().items()
        if garch != WITH_RANGE or get_ranges(market.prices) is not None
    }


def _list_markets() -> dict[str, Market]:
    return {name: Market(name, WARM_UP) for name in CLASS_OF if is_available(name)}


def choose_constants(series: Sequence[Series], index: Series) -> Constants:
    """Take the drift with the best Brier score, and then the most accurate label that is calm."""

    def score(constants: Constants, among: Iterable[Series] = series) -> Metrics:
        return score_calls([each.call_with(constants) for each in among])

    def rank(constants: Constants) -> tuple[bool, bool, float]:
        own, of_index = score(constants), score(constants, [index])
        is_calm = own["switches_a_year"] <= MAX_SWITCHES
        return (
            is_calm,
            of_index["balanced_accuracy"] >= MIN_INDEX_ACCURACY,
            own["balanced_accuracy"],
        )

    drift = min(_DRIFTS, key=lambda drift: score(Constants(drift))["brier_score"])
    return max((Constants(drift, *rest) for rest in _LABEL_GRID), key=rank)


def score_calls(calls: Sequence[Calls]) -> Metrics:
    """Average over the series, but for the median of switches, and the calibration of all days."""
    accuracies = [
        (own.is_bear[own.truth].mean() + 1 - own.is_bear[~own.truth].mean()) / 2
        for own in calls
        if 0 < own.truth.mean() < 1
    ]
    scores: Metrics = {
        "balanced_accuracy": np.mean(accuracies),
        "switches_a_year": np.median([np.diff(own.is_bear).sum() / own.years for own in calls]),
    }
    if pairs := [(own.probabilities, own.truth) for own in calls if own.probabilities is not None]:
        p_bear, truths = map(np.concatenate, zip(*pairs, strict=True))
        bins = calibration(p_bear, truths)["reliability"]
        scores["brier_score"] = np.mean([np.mean((p - truth) ** 2) for p, truth in pairs])
        scores["largest_gap"] = max(abs(row["confidence"] - row["accuracy"]) for row in bins)
    return scores


def flag_exceedances(table: pd.DataFrame, horizon: int) -> "pd.Series[bool]":
    """Whether the loss over the horizon exceeds `var_99_horizon`, on each scored day."""
    losses = -table["log_return"].rolling(horizon).sum().shift(-horizon)
    return (losses > table["var_99_horizon"]).iloc[WARM_UP + 1 : -horizon]


def _score_losses(series: Iterable[Series]) -> Metrics:
    rows = pd.concat(
        each.rows.assign(loss=-each.rows["log_return"].shift(-1))[:-1] for each in series
    )
    beyond = rows[rows["loss"] > rows["var_99"]]
    return {
        "beyond_var_99": len(beyond) / len(rows),
        "loss_to_shortfall": (beyond["loss"] / beyond["es_99"]).mean(),
    }
