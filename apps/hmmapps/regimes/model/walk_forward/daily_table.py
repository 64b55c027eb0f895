"""Builds the daily table. Every value on a row comes from that day and earlier ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import BadInputError, warn
from hmmapps.regimes.data.choices import get_quantity
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.panel import align_dates, name_uniquely
from hmmapps.regimes.data.ranges import get_range_columns
from hmmapps.regimes.model.covariates import make_covariates
from hmmapps.regimes.model.features import Features, compute_features
from hmmapps.regimes.model.portfolio import combine_series, estimate_covariances
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward.estimates import Estimates
from hmmapps.regimes.model.walk_forward.labels import (
    DECIMALS,
    LABELLED,
    Labels,
    label_by_cycle,
    label_by_state,
)
from hmmapps.regimes.model.walk_forward.switch_probability import (
    HORIZONS,
    estimate_switch_probability,
)
from hmmcore.arrays import Floats

Columns = dict[str, NDArray[Any]]


def make_tables(
    items: Iterable["pd.Series[float]"],
    saved: RegimeModel | None,
    settings: Settings,
    indicators: Indicators,
    hindsight: bool = False,
    known: Sequence[pd.DataFrame] = (),
) -> Iterator[pd.DataFrame]:
    """Yield a daily table for each price series.

    Args:
        items: The price series.
        saved: A model for the days after its training data. Other days are refitted.
        settings: The user's options, which may be unresolved.
        indicators: The exogenous indicators, if any.
        hindsight: Whether to add the smoothed regimes and probabilities.
        known: Existing tables, matched to the series by name, whose rows are kept as they are.
    """
    settings = settings.resolve(saved.settings if saved else None)
    series = name_uniquely(items)
    groups: Iterable[list[pd.Series[float]]] = ([prices] for prices in series)
    if settings.joint:
        group = saved.order_series([*series]) if saved else [*series]
        settings.check_joint_size(len(group))
        groups = [align_dates(group)]
    earlier = {table.attrs["name"]: table for table in known}
    for group in groups:
        yield from _label_group(group, saved, settings, indicators, hindsight, earlier)


def _label_group(
    group: Sequence["pd.Series[float]"],
    saved: RegimeModel | None,
    settings: Settings,
    indicators: Indicators,
    hindsight: bool,
    earlier: dict[object, pd.DataFrame],
) -> Iterator[pd.DataFrame]:
    """Yield the tables of series that share one regime."""
    features = [compute_features(prices) for prices in group]
    if saved is not None:
        saved.check_series(features)
    days, quantity = features[0].days, features[0].quantity
    threshold = settings.choose_threshold(quantity)
    known_rows = len(earlier.get(group[0].name, ()))
    if saved is not None and not known_rows and days[0].date() <= saved.fitted_until:
        warn(
            f"the model has seen {quantity.value}s up to {saved.fitted_until}, so it serves only "
            "later days; the others are labelled by refitting on their own past"
        )
    if settings.threshold and not threshold:
        warn("--threshold does not change this model's labels, which are its hidden states")
    covariates = make_covariates(days, indicators, settings.lag)
    horizon = 1 if settings.horizon is None else settings.horizon
    estimates = Estimates(features, settings, saved, covariates, known_rows, horizon)
    tables = [
        _tabulate_forecasts(own, estimates, k, settings, earlier.get(prices.name))
        for k, (prices, own) in enumerate(zip(group, features, strict=True))
    ]
    # The cycle of several series is that of their portfolio, which has a table if it was asked for.
    # A lone series is its own portfolio.
    portfolio, portfolio_features, portfolio_table = group[0], features[0], tables[0]
    if settings.joint and (threshold or settings.weights is not None):
        portfolio = combine_series(group, settings.weights)
        portfolio_features = compute_features(portfolio)
        alone = replace(settings, joint=False, weights=None)
        own_model = None if settings.is_multivariate else saved
        of_portfolio = Estimates([portfolio_features], alone, own_model, covariates, 0, horizon)
        portfolio_table = _tabulate_forecasts(portfolio_features, of_portfolio, 0, settings, None)

    if threshold:
        volatility = portfolio_table["volatility"]
        labels, smoothed = label_by_cycle(portfolio, portfolio_features, volatility, threshold)
    elif settings.weights is not None and settings.method == "trend":
        labels = label_by_state(of_portfolio.probabilities)
        smoothed = of_portfolio.smooth()
    else:
        probabilities = estimates.probabilities
        if known_rows:
            names = [f"p_{regime}" for regime in estimates.regimes]
            probabilities[:known_rows] = earlier[group[0].name][names]
        labels = label_by_state(probabilities)
        smoothed = estimates.smooth() if hindsight else probabilities
    columns = _tabulate_labels(labels, estimates.regimes, days, features[0].periods_per_year)
    later = _tabulate_hindsight(smoothed, estimates.regimes) if hindsight else {}
    attrs: dict[str, Any] = {"threshold": threshold} | {
        name: getattr(settings, name)
        for name in ("method", "joint", "indicators", "horizon", "weights")
    }
    if settings.joint:
        returns = pd.DataFrame(
            {p.name: own.returns for p, own in zip(group, features, strict=True)}
        )
        attrs["covariances"] = estimate_covariances(returns, columns["regime"])
    if settings.weights is not None:
        group, tables = [*group, portfolio], [*tables, portfolio_table]
    for prices, forecasts in zip(group, tables, strict=True):
        table = _join_columns(prices, columns, forecasts, later)
        table.attrs = attrs | {
            "name": prices.name,
            "is_one_of_several": prices.attrs.get("is_one_of_several", False),
        }
        yield table


def _tabulate_forecasts(
    features: Features,
    estimates: Estimates,
    series: int,
    settings: Settings,
    earlier: pd.DataFrame | None,
) -> Columns:
    """Return the columns that come from the fits. The rows of an `earlier` table are kept."""
    decimals, forecasts = DECIMALS - round(np.log10(features.unit)), estimates.forecasts[series]
    columns = {
        "log_score": forecasts["log_score"].round(DECIMALS),
        features.quantity.change: features.returns.round(decimals),
        **{name: x.round(decimals) for name, x in forecasts.items() if name != "log_score"},
        "fitted_until": estimates.fitted_until.copy(),
        **({} if settings.method == "trend" else {"states": estimates.n_states.copy()}),
    }
    if earlier is not None:
        wanted = {*columns, *(f"p_{regime}" for regime in estimates.regimes)}
        if not wanted <= set(earlier) or ("states" in earlier) != ("states" in columns):
            raise BadInputError("the table's columns are not this model's; make it with the model")
        for name, column in columns.items():
            missing = np.datetime64("NaT") if name == "fitted_until" else np.nan
            column[: len(earlier)] = earlier[name].to_numpy(column.dtype, na_value=missing)
    return columns


def _tabulate_labels(
    labels: Labels, regimes: Sequence[str], days: pd.DatetimeIndex, periods_per_year: float
) -> Columns:
    """Return `regime`, the downward regime's probability, the others', and those of a switch."""
    order = [-1, *range(len(regimes) - 1)]
    columns = {"regime": np.array(regimes, object)[labels.regimes]}
    columns |= {f"p_{regimes[k]}": labels.probabilities[:, k] for k in order}
    for name, n_days in HORIZONS.items():
        columns[f"p_switch_{name}"] = estimate_switch_probability(
            days[LABELLED], labels.regimes, labels.margins, n_days, periods_per_year
        ).round(DECIMALS)
    return {name: np.append([np.nan] * LABELLED.start, column) for name, column in columns.items()}


def _tabulate_hindsight(smoothed: Floats, regimes: Sequence[str]) -> Columns:
    rounded = smoothed.round(DECIMALS)
    return {"hindsight_regime": np.array(regimes, object)[rounded.argmax(axis=1)]} | {
        f"hindsight_p_{regime}": column for regime, column in zip(regimes, rounded.T, strict=True)
    }


def _join_columns(
    prices: "pd.Series[float]", labels: Columns, forecasts: Columns, hindsight: Columns
) -> pd.DataFrame:
    """Put the columns that matter most first."""
    first, fits = dict([*labels.items()][:2]), {"fitted_until", "states"}
    columns: dict[str, Any] = {get_quantity(prices).value: prices.to_numpy(), **first}
    columns |= {name: column for name, column in forecasts.items() if name not in fits}
    columns |= labels | forecasts | hindsight | get_range_columns(prices)
    if "states" in columns:
        columns["states"] = pd.array(columns["states"], "Int64")
    return pd.DataFrame(columns, prices.index)
