"""The daily table. Every value on a row comes from that day and earlier ones."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import BadInputError, warn
from hmmapps.regimes.formats.indicators import Indicators
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.estimates import Estimates
from hmmapps.regimes.model.features import Floats, features_of
from hmmapps.regimes.model.history import WARM_UP
from hmmapps.regimes.model.indicators import inputs_on
from hmmapps.regimes.model.odds import HORIZONS, switch_odds
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.series import named_apart, on_shared_days
from hmmapps.regimes.model.settings import Settings

DECIMALS = 6  # the filter's last bits depend on the length of its input


def daily_tables(
    items: Iterable["pd.Series[float]"],
    saved: RegimeModel | None,
    settings: Settings,
    indicators: Indicators,
    hindsight: bool = False,
    known: Sequence[pd.DataFrame] = (),
) -> Iterator[pd.DataFrame]:
    """A table for each series. `known` has their first rows, by name, which are not made again.

    A saved model serves only the days after those it was fitted to.
    """
    settings = settings.completed(saved.settings if saved else None)
    series = named_apart(items)
    groups: Iterable[list[pd.Series[float]]] = ([prices] for prices in series)
    if settings.joint:
        groups = [on_shared_days(saved.in_order([*series]) if saved else [*series], settings)]
    earlier = {table.attrs["name"]: table for table in known}
    for group in groups:
        yield from _tables(group, saved, settings, indicators, hindsight, earlier)


def _tables(
    group: Sequence["pd.Series[float]"],
    saved: RegimeModel | None,
    settings: Settings,
    indicators: Indicators,
    hindsight: bool,
    earlier: dict[object, pd.DataFrame],
) -> Iterator[pd.DataFrame]:
    features, days = [features_of(prices) for prices in group], local_days(group[0].index)
    if saved is not None:
        saved.check_pace(features[0])
    known_rows = len(earlier.get(group[0].name, ()))
    if saved is not None and not known_rows and days[0].date() <= saved.fitted_until:
        warn(
            f"the model has seen prices up to {saved.fitted_until}, so it serves only later days; "
            "the others are labelled by refitting on their own past"
        )
    inputs = inputs_on(days, indicators, settings.lag)
    estimates = Estimates(features, days, settings, saved, inputs, known_rows)
    probabilities = estimates.probabilities.round(DECIMALS)
    smoothed = estimates.with_hindsight().round(DECIMALS) if hindsight else None
    p_columns = [f"p_{regime}" for regime in settings.regimes]

    for prices, own, forecasts in zip(group, features, estimates.forecasts, strict=True):
        log_score, volatility, var_95, var_99 = forecasts.round(DECIMALS).T
        by_column = dict(zip(p_columns, probabilities.T, strict=True))
        columns = {
            "price": prices.to_numpy(),
            "regime": _likeliest(probabilities, settings),
            "p_bear": by_column.pop("p_bear"),
            "log_score": log_score,
            "log_return": own.returns.round(DECIMALS),
            "volatility": volatility,
            "var_95": var_95,
            "var_99": var_99,
            **by_column,
            **{f"p_switch_{name}": np.nan for name in HORIZONS},
            "fitted_until": estimates.fitted_until,
        }
        if settings.method != "trend":
            columns["states"] = pd.array(estimates.states, "Int64")
        table = pd.DataFrame(columns, prices.index)
        if known_rows:
            table = _continued(earlier[prices.name], table)
        labelled = slice(WARM_UP + 1, None)
        stated = table[p_columns].to_numpy()[labelled]
        for name, horizon in HORIZONS.items():
            odds = np.full(len(days), np.nan)
            odds[labelled] = switch_odds(days[labelled], stated, horizon, own.steps_a_year)
            table[f"p_switch_{name}"] = odds.round(DECIMALS)
        if smoothed is not None:
            table["hindsight_regime"] = _likeliest(smoothed, settings)
            table[[f"hindsight_{column}" for column in p_columns]] = smoothed
        table.attrs.update(name=prices.name, method=settings.method, joint=settings.joint)
        table.attrs["indicators"] = settings.indicators
        yield table


def _likeliest(probabilities: Floats, settings: Settings) -> NDArray[np.object_]:
    names = np.array(settings.regimes, object)[probabilities.argmax(axis=1)]
    return np.where(np.isnan(probabilities[:, 0]), np.nan, names)


def _continued(earlier: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    if {name for name in earlier if not str(name).startswith("hindsight_")} != set(table):
        raise BadInputError("the table's columns are not this model's; make it with the model")
    kept = earlier[table.columns].astype(table.dtypes).set_axis(table.index[: len(earlier)])
    return pd.concat([kept, table.iloc[len(earlier) :]])
