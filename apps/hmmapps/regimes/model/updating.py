"""Adds new prices to a daily table, with a saved model."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.formats.indicators import Indicators
from hmmapps.regimes.formats.quotes import local_days, quotes_of_series
from hmmapps.regimes.formats.writing import as_one
from hmmapps.regimes.model.history import FEWEST_PRICES, usable_history
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward import daily_tables


def updated(
    table: pd.DataFrame, new: Any, model: RegimeModel, indicators: Indicators
) -> pd.DataFrame:
    if not (isinstance(table, pd.DataFrame) and "price" in table):
        raise BadInputError("give the table that `label` returned, with its `price` column")
    if "series" in table:
        known = [
            _named(rows.drop(columns="series"), name)
            for name, rows in table.groupby("series", sort=False)
        ]
        names = [each.attrs["name"] for each in known]
        columns = {str(name): new[name] for name in new} if isinstance(new, pd.DataFrame) else {}
        if set(columns) != set(names):
            raise BadInputError(f"give the new prices as a DataFrame with the columns {names}")
        additions = [columns[name] for name in names]
    else:
        known, additions = [_named(table, table.attrs.get("name", "prices"))], [new]
    histories = [_extended(*pair) for pair in zip(known, additions, strict=True)]
    settings = Settings(indicators=tuple(indicators))
    return as_one(list(daily_tables(histories, model, settings, indicators, known=known)))


def _named(table: pd.DataFrame, name: object) -> pd.DataFrame:
    named = table.copy()
    named.attrs["name"] = str(name)
    return named


def _extended(table: pd.DataFrame, new: Any) -> "pd.Series[float]":
    if isinstance(new, Mapping):
        try:
            new = pd.Series([*new.values()], pd.to_datetime([*new], format="ISO8601"))
        except (TypeError, ValueError) as error:
            raise BadInputError("give each new price a date, as in 2024-01-31") from error
    old = quotes_of_series(table["price"], "prices").prices()
    if not (old.index.equals(table.index) and len(old) >= FEWEST_PRICES):
        raise BadInputError("give the whole table, in the order in which `label` returned it")
    added = quotes_of_series(new, "prices").prices()
    days, last = local_days(added.index), local_days(old.index)[-1]
    if len(days) and days[0] <= last:
        raise BadInputError(
            f"the table runs to {last:%Y-%m-%d}, so {days[0]:%Y-%m-%d} is not a new day; "
            "to change a price, label the history again"
        )
    added.index = days.tz_localize(pd.DatetimeIndex(old.index).tz, nonexistent="shift_forward")
    whole = usable_history(quotes_of_series(pd.concat([old, added]), "prices"))
    return whole.rename(table.attrs["name"])
