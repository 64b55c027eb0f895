"""Reads price series and indicators from files, tickers and pandas objects."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from hmmapps import Source, say, warn
from hmmapps.io.sources import is_name
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.regimes.data.anomalies import find_anomalies
from hmmapps.regimes.data.choices import DateOrder, ValueKind
from hmmapps.regimes.data.column_names import is_price, strip_close
from hmmapps.regimes.data.errors import PriceError, locate_errors
from hmmapps.regimes.data.history import select_period, to_price_history
from hmmapps.regimes.data.indicators import Indicators, to_indicators
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.formats.columns import select_columns
from hmmapps.regimes.formats.price_files.files import read_columns, read_price_columns
from hmmapps.regimes.formats.tickers import parse_ticker
from hmmapps.regimes.formats.yahoo import fetch_closes


def read_prices(
    source: Source,
    column: str | Sequence[str] | None,
    all_columns: bool,
    date_order: DateOrder | None,
    decimal: DecimalMark | None,
    values: ValueKind | None,
    start: str | None,
    end: str | None,
) -> Iterator["pd.Series[float]"]:
    """Read a file or ticker. One series is named after it, and several after their columns."""
    with locate_errors(source):
        if ticker := parse_ticker(source):
            if column or values not in (None, "prices"):
                warn(
                    f"{ticker}: a ticker gives adjusted closes; --column and --values are for files"
                )
            columns = [fetch_closes(ticker)]
        else:
            columns = read_price_columns(source, column, date_order, decimal, values, all_columns)
        histories = _make_histories(columns, start, end)
    own_name = ticker or Path(Path(source.name).name.removesuffix(".gz")).stem
    for raw, prices in histories:
        origin = "Yahoo Finance, adjusted" if ticker else f"the column {prices.name!r}"
        say(f"{source.name}: {_describe(raw, prices, origin)}")
        for anomaly in find_anomalies(prices):
            warn(f"{source.name}: {anomaly}")
        yield prices.rename(own_name if len(histories) == 1 else strip_close(str(prices.name)))


def convert_prices(
    data: object,
    column: str | Sequence[str] | None,
    values: ValueKind | None,
    start: str | None,
    end: str | None,
) -> list["pd.Series[float]"]:
    """Check a Series, or each price column of a DataFrame."""
    series = _select_price_columns(data, column) if isinstance(data, pd.DataFrame) else [data]
    columns = [RawSeries.from_pandas(one, values) for one in series]
    found = [prices for _, prices in _make_histories(columns, start, end)]
    for prices in found:
        for anomaly in find_anomalies(prices):
            warn(f"{prices.name or 'the Series'}: {anomaly}")
    return found if len(found) == 1 else [p.rename(strip_close(str(p.name))) for p in found]


def read_indicators(
    given: object, date_order: DateOrder | None = None, decimal: DecimalMark | None = None
) -> Indicators:
    """Take each numeric column of a file or DataFrame, or a single Series, as an indicator."""
    if given is None:
        return {}
    if is_name(given):
        with locate_errors(source := Source(given)):
            return to_indicators(read_columns(source, list, date_order, decimal, None))
    columns = [own for _, own in given.items()] if isinstance(given, pd.DataFrame) else [given]
    try:
        return to_indicators([RawSeries.from_pandas(column, None) for column in columns])
    except PriceError as error:
        raise PriceError(f"indicators: {error}") from error


def _select_price_columns(
    frame: pd.DataFrame, column: str | Sequence[str] | None
) -> Sequence[object]:
    names = {
        n: " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        for n, (name, cells) in enumerate(frame.items())
        if pd.api.types.is_any_real_numeric_dtype(cells)
    }
    if len(names) < frame.shape[1] and not column:
        other = next(name for n, name in enumerate(frame.columns) if n not in names)
        if not any(map(is_price, names.values())):
            raise PriceError(f"the column {other!r} holds no numbers; dates belong in the index")
    positions = select_columns(names, column, all_columns=not column)
    return [frame.iloc[:, n].rename(names[n]) for n in positions]


def _make_histories(
    columns: list[RawSeries], start: str | None, end: str | None
) -> list[tuple[RawSeries, "pd.Series[float]"]]:
    """Cut each column to the period, and pair it with its checked prices."""
    histories = []
    for whole in columns:
        try:
            raw = select_period(whole, start, end)
            histories.append((raw, to_price_history(raw)))
        except PriceError as error:
            if len(columns) == 1:
                raise
            raise PriceError(f"column {whole.values.name!r}: {error}", error.line) from error
    return histories


def _describe(raw: RawSeries, prices: "pd.Series[float]", origin: str) -> str:
    first, last = prices.index[[0, -1]]
    text = f"{len(prices):,} prices from {origin}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if raw.kind not in (None, "prices"):
        text += f", compounded from {raw.kind}"
    if missing := raw.values.isna().sum():
        text += f"; rows without a value: {missing:,}"
    return text
