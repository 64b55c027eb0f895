"""Brings a daily table up to date with new and revised prices, using a saved model."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import LEVELS, ValueKind, get_quantity
from hmmapps.regimes.data.frequency import to_days
from hmmapps.regimes.data.history import MIN_PRICES, to_price_history
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.ranges import RANGE_COLUMNS, get_range_columns
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.model.portfolio import PORTFOLIO
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward.daily_table import make_tables
from hmmapps.regimes.model.walk_forward.revisions import merge_days

_MAX_DRIFT = 0.01  # in a probability, from the rounding of a file


def split_table(table: pd.DataFrame, model: RegimeModel) -> dict[str, pd.DataFrame]:
    """Return the rows of each series by its name, without those of a portfolio."""
    word = model.quantity.value
    if not (isinstance(table, pd.DataFrame) and word in table):
        raise BadInputError(
            f"the model is for {word}s; give the table that `label` returned, "
            f"with its `{word}` column"
        )
    if "series" not in table:
        return {str(table.attrs.get("name", f"{word}s")): table}
    return {
        str(name): rows.drop(columns="series")
        for name, rows in table.groupby("series", sort=False)
        if name != PORTFOLIO or table.attrs.get("weights") is None
    }


def extend_tables(
    table: pd.DataFrame,
    additions: Mapping[str, "pd.Series[float]"],
    model: RegimeModel,
    indicators: Indicators,
) -> list[pd.DataFrame]:
    """Return each series' table. Its rows before the first new or revised day are kept."""
    options = {name: table.attrs.get(name) for name in ("threshold", "horizon", "weights")}
    settings = Settings(indicators=tuple(indicators), **options)
    tables, is_joint = split_table(table, model), settings.resolve(model.settings).joint
    if is_joint:  # A day that some series lacks was left out on purpose, and is no revision.
        shared = reduce(np.intersect1d, (to_days(new.index) for new in additions.values()))
        additions = {n: new[np.isin(to_days(new.index), shared)] for n, new in additions.items()}
    merged = [_merge(name, own, additions[name]) for name, own in tables.items()]
    fewest, known = min(n_kept for _, n_kept in merged), []
    for (prices, n_kept), own in zip(merged, tables.values(), strict=True):
        prices.attrs["is_one_of_several"] = "series" in table
        kept = own.iloc[: fewest if is_joint else n_kept].copy()
        kept[model.quantity.value] = prices.to_numpy()[: len(kept)]  # They may be rescaled.
        kept.attrs = {"name": prices.name}
        known.append(kept)
    found = list(make_tables([p for p, _ in merged], model, settings, indicators, known=known))
    if "method" not in table.attrs:
        _check_options(known, found)
    return found


def _check_options(known: list[pd.DataFrame], found: list[pd.DataFrame]) -> None:
    """A table read from a file has lost its options, so its past might be labelled otherwise."""
    by_name = {table.attrs["name"]: table for table in found}
    for old in known:
        new, column = by_name[old.attrs["name"]], f"p_{get_quantity(old).regimes[-1]}"
        changes = np.abs(new[column].to_numpy()[: len(old)] - old[column].to_numpy(float))
        if (changes > _MAX_DRIFT).any() or set(old.filter(like="_horizon")) - set(new):
            raise BadInputError(
                "the table was made with options that it no longer records; put its `threshold`, "
                "`horizon` or `weights` in its `attrs`"
            )


def _merge(
    name: str, table: pd.DataFrame, new: "pd.Series[float]"
) -> tuple["pd.Series[float]", int]:
    """The whole history, and the number of the table's rows that still hold."""
    quantity = get_quantity(table)
    word = quantity.value
    kind: ValueKind = "levels" if quantity == LEVELS else "prices"
    old = RawSeries.from_pandas(table[word], kind).to_prices()
    is_whole = len(old) >= MIN_PRICES and table[quantity.change].iloc[:1].isna().all()
    if not (is_whole and old.index.equals(table.index)):
        raise BadInputError("give the whole table, in the order in which `label` returned it")
    columns, bars = [word, *RANGE_COLUMNS], get_range_columns(new)
    before = table.reindex(columns=columns).astype(float).set_axis(to_days(old.index))
    given = pd.DataFrame({word: new.to_numpy(), **bars}, to_days(new.index), columns, float)
    rows, n_kept = merge_days(name, before, given, may_rescale=kind == "prices")

    index = pd.DatetimeIndex(old.index)
    added = pd.DatetimeIndex(rows.index.difference(before.index)).as_unit(index.unit)
    added = added.tz_localize(index.tz, nonexistent="shift_forward")
    values = rows[word].set_axis(index.append(added).sort_values())
    has_bars = bool(bars) or rows["high"].notna().any()
    raw = RawSeries(values, kind, bars=rows.iloc[:, 1:].to_numpy() if has_bars else None)
    return to_price_history(raw).rename(name), n_kept
