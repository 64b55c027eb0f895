"""Builds the daily table. Every value on a row comes from that day and earlier ones."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import BadInputError, warn
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.history import WARM_UP
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.panel import align_dates, name_uniquely
from hmmapps.regimes.data.ranges import RANGE_COLUMNS, get_range_columns
from hmmapps.regimes.model.covariates import make_covariates
from hmmapps.regimes.model.features import Floats, compute_features
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward.estimates import Estimates
from hmmapps.regimes.model.walk_forward.switch_probability import (
    HORIZONS,
    estimate_switch_probability,
)

DECIMALS = 6  # the filter's last bits depend on the length of its input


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
    features, days = [compute_features(prices) for prices in group], to_local_dates(group[0].index)
    if saved is not None:
        saved.check_series(features)
    quantity = features[0].quantity
    known_rows = len(earlier.get(group[0].name, ()))
    if saved is not None and not known_rows and days[0].date() <= saved.fitted_until:
        warn(
            f"the model has seen {quantity.value}s up to {saved.fitted_until}, so it serves only "
            "later days; the others are labelled by refitting on their own past"
        )
    covariates = make_covariates(days, indicators, settings.lag)
    estimates = Estimates(features, days, settings, saved, covariates, known_rows)
    probabilities = estimates.probabilities.round(DECIMALS)
    smoothed = estimates.smooth().round(DECIMALS) if hindsight else None
    p_columns = [f"p_{regime}" for regime in estimates.regimes]

    for prices, own, forecasts in zip(group, features, estimates.forecasts, strict=True):
        decimals = DECIMALS - round(np.log10(own.unit))
        risks = {name: x.round(decimals) for name, x in forecasts.items() if name != "log_score"}
        by_column = dict(zip(p_columns, probabilities.T, strict=True))
        columns = {
            quantity.value: prices.to_numpy(),
            "regime": _pick_regimes(probabilities, estimates.regimes),
            p_columns[-1]: by_column.pop(p_columns[-1]),
            "log_score": forecasts["log_score"].round(DECIMALS),
            quantity.change: own.returns.round(decimals),
            **risks,
            **by_column,
            **{f"p_switch_{name}": np.nan for name in HORIZONS},
            "fitted_until": estimates.fitted_until,
        }
        if settings.method != "trend":
            columns["states"] = pd.array(estimates.n_states, "Int64")
        table = pd.DataFrame(columns, prices.index)
        if known_rows:
            table = _restore_rows(earlier[prices.name], table)
        labelled = slice(WARM_UP + 1, None)
        filtered = table[p_columns].to_numpy()[labelled]
        for name, horizon in HORIZONS.items():
            p_switch = np.full(len(days), np.nan)
            p_switch[labelled] = estimate_switch_probability(
                days[labelled], filtered, horizon, own.periods_per_year
            )
            table[f"p_switch_{name}"] = p_switch.round(DECIMALS)
        if smoothed is not None:
            table["hindsight_regime"] = _pick_regimes(smoothed, estimates.regimes)
            table[[f"hindsight_{column}" for column in p_columns]] = smoothed
        table = table.assign(**get_range_columns(prices))
        table.attrs.update(name=prices.name, method=settings.method, joint=settings.joint)
        table.attrs["indicators"] = settings.indicators
        table.attrs["is_one_of_several"] = prices.attrs.get("is_one_of_several", False)
        yield table


def _pick_regimes(probabilities: Floats, regimes: Sequence[str]) -> NDArray[np.object_]:
    """The name of each row's most probable regime, or NaN in the warm-up."""
    names = np.array(regimes, object)[probabilities.argmax(axis=1)]
    return np.where(np.isnan(probabilities[:, 0]), np.nan, names)


def _restore_rows(earlier: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the table's leading rows by those of the earlier table."""
    own = {name for name in earlier if not str(name).startswith("hindsight_")}
    if own - set(RANGE_COLUMNS) != set(table):
        raise BadInputError("the table's columns are not this model's; make it with the model")
    kept = earlier[table.columns].astype(table.dtypes).set_axis(table.index[: len(earlier)])
    return pd.concat([kept, table.iloc[len(earlier) :]])
