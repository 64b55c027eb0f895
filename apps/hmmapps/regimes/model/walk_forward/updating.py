"""Appends new prices to a daily table, using a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import LEVELS, ValueKind, get_quantity
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.history import MIN_PRICES, to_price_history
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.ranges import RANGE_COLUMNS
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward.daily_table import make_tables


def extend_tables(
    table: pd.DataFrame, new: Any, model: RegimeModel, indicators: Indicators
) -> list[pd.DataFrame]:
    """Return the extended table of each series in `table`."""
    word = model.quantity.value
    if not (isinstance(table, pd.DataFrame) and word in table):
        raise BadInputError(
            f"the model is for {word}s; give the table that `label` returned, "
            f"with its `{word}` column"
        )
    if "series" in table:
        known = [
            _copy_with_name(rows.drop(columns="series"), name)
            for name, rows in table.groupby("series", sort=False)
        ]
        names = [each.attrs["name"] for each in known]
        columns = {str(name): new[name] for name in new} if isinstance(new, pd.DataFrame) else {}
        if set(columns) != set(names):
            raise BadInputError(f"give the new {word}s as a DataFrame with the columns {names}")
        additions = [columns[name] for name in names]
    else:
        known, additions = [_copy_with_name(table, table.attrs.get("name", f"{word}s"))], [new]
    histories = [_append_prices(*pair) for pair in zip(known, additions, strict=True)]
    for prices in histories:
        prices.attrs["is_one_of_several"] = "series" in table
    settings = Settings(indicators=tuple(indicators))
    return list(make_tables(histories, model, settings, indicators, known=known))


def _copy_with_name(table: pd.DataFrame, name: object) -> pd.DataFrame:
    named = table.copy()
    named.attrs["name"] = str(name)
    return named


def _append_prices(table: pd.DataFrame, new: Any) -> "pd.Series[float]":
    word = get_quantity(table).value
    kind: ValueKind = "levels" if word == LEVELS.value else "prices"
    if isinstance(new, Mapping):
        try:
            new = pd.Series([*new.values()], pd.to_datetime([*new], format="ISO8601"))
        except (TypeError, ValueError) as error:
            raise BadInputError(f"give each new {word} a date, as in 2024-01-31") from error
    old = RawSeries.from_pandas(table[word], kind).to_prices()
    if not (old.index.equals(table.index) and len(old) >= MIN_PRICES):
        raise BadInputError("give the whole table, in the order in which `label` returned it")
    added = RawSeries.from_pandas(new, kind).to_prices()
    days, last = to_local_dates(added.index), to_local_dates(old.index)[-1]
    if len(days) and days[0] <= last:
        raise BadInputError(
            f"the table runs to {last:%Y-%m-%d}, so {days[0]:%Y-%m-%d} is not a new day; "
            f"to change a {word}, label the history again"
        )
    added.index = days.tz_localize(pd.DatetimeIndex(old.index).tz, nonexistent="shift_forward")
    raw = RawSeries.from_pandas(pd.concat([old, added]), kind)
    if set(RANGE_COLUMNS) <= set(table):
        bars = table[list(RANGE_COLUMNS)].reindex(raw.values.index)
        raw = replace(raw, bars=bars.to_numpy(float))
    return to_price_history(raw).rename(table.attrs["name"])
