"""Splits a long panel, with rows of date, ticker and price, into its series."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import say
from hmmapps.io.tables.sheet import fold_spelling
from hmmapps.regimes.data.column_names import is_ticker, normalise
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.data.raw_series import RawSeries

NO_COLUMN = "none"


def split_panel(
    columns: list[RawSeries], others: Mapping[str, NDArray[Any]], wanted: str | None, where: str
) -> list[RawSeries]:
    """Split each of `columns` by the one of `others` that names the series, if any does.

    `wanted` is that one's name, or "none".
    """
    if wanted is None:
        found = [name for name in others if _is_series_column(name, others[name], columns[0])]
    else:
        found = [name for name in others if normalise(name) == normalise(wanted)]
        if not found and wanted != NO_COLUMN:
            raise PriceError(f"no column is named {wanted!r}; give --series the column of tickers")
    if not found:
        return columns
    title = max(found, key=is_ticker)
    tickers = _unify_spelling(pd.Series(others[title]), columns[0].values.index)
    columns[0].refuse(tickers.isna().to_numpy() & columns[0].values.notna(), f"has no {title!r}")
    groups = tickers.groupby(tickers, sort=False).indices
    say(f"{where}: {len(groups):,} series, by the column {title!r}; --series none would join them")
    series = []
    for (ticker, rows), raw in product(groups.items(), columns):
        part, column = raw.take(np.asarray(rows)), raw.values.name
        name = f"{ticker} {column}" if len(columns) > 1 else str(ticker)
        origin = f"the column {column!r} for {str(ticker)!r}"
        values = part.values.rename(name)
        series.append(replace(part, values=values, origin=origin, column=str(column)))
    return series


def _unify_spelling(tickers: "pd.Series[Any]", dates: "pd.Index[Any]") -> "pd.Series[Any]":
    """Give `aaa` the commonest spelling, `AAA`, unless both have a row for some date."""
    spellings: dict[str, list[Any]] = {}
    for ticker in tickers.value_counts().index:
        spellings.setdefault(fold_spelling(str(ticker)), []).append(ticker)
    for usual, *others in spellings.values():
        if others and not dates[tickers.isin([usual, *others]).to_numpy()].has_duplicates:
            tickers = tickers.mask(tickers.isin(others), usual)
    return tickers


def _is_series_column(name: str, labels: NDArray[Any], raw: RawSeries) -> bool:
    """Whether a column of `labels` says which series each row belongs to.

    It does if it has a name such as `ticker`, or if it tells apart the rows that share a date. If
    no date repeats, it does if the labels come in blocks, and the values jump between the blocks.
    """
    rows = raw.filled_rows
    codes, values = pd.factorize(labels[rows])
    if not 1 < len(values) <= len(rows) / 2:
        return False
    if is_ticker(name):
        return True
    pairs = pd.DataFrame({"date": raw.values.index[rows], "value": raw.values.to_numpy()[rows]})
    pairs = pairs.assign(code=codes).drop_duplicates()
    if pairs["date"].duplicated().any():
        return not pairs[["date", "code"]].duplicated().any() and codes.min() >= 0
    is_change, numbers = np.diff(pairs["code"]) != 0, pairs["value"].to_numpy()
    if is_change.sum() != len(values) - 1:  # A label comes back, as a weekday does.
        return False
    # Prices move in proportion to their size, and spreads near zero do not, so try both scales.
    steps = np.abs(np.diff(numbers))
    fractions = steps / (np.abs(numbers[1:]) + steps + 1e-300)
    return any(
        np.median(jumps[is_change]) > jumps[~is_change].max() for jumps in (steps, fractions)
    )
