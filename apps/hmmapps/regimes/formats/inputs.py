"""From any input, be it a file, a ticker or a pandas object, to named price series."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from hmmapps import Source, say, warn
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.regimes.formats import names
from hmmapps.regimes.formats.choices import DateOrder, ValueKind
from hmmapps.regimes.formats.errors import PriceError, faults_of
from hmmapps.regimes.formats.files import read_quotes
from hmmapps.regimes.formats.oddities import oddities
from hmmapps.regimes.formats.quotes import Quotes, quotes_of_series
from hmmapps.regimes.formats.tickers import ticker_of
from hmmapps.regimes.formats.yahoo import ticker_quotes
from hmmapps.regimes.model.history import in_period, usable_history


def prices_of_source(
    source: Source,
    column: str | Sequence[str] | None,
    all_columns: bool,
    date_order: DateOrder | None,
    decimal: DecimalMark | None,
    values: ValueKind | None,
    start: str | None,
    end: str | None,
) -> Iterator["pd.Series[float]"]:
    """One series is named after its ticker or file, and several after their columns."""
    with faults_of(source):
        if ticker := ticker_of(source):
            if column or values not in (None, "prices"):
                warn(
                    f"{ticker}: a ticker gives adjusted closes; --column and --values are for files"
                )
            columns = [ticker_quotes(ticker)]
        else:
            columns = read_quotes(source, column, date_order, decimal, values, all_columns)
        checked = _checked(columns, start, end)
    own_name = ticker or Path(Path(source.name).name.removesuffix(".gz")).stem
    for quotes, prices in checked:
        origin = "Yahoo Finance, adjusted" if ticker else f"the column {prices.name!r}"
        say(f"{source.name}: {_describe(quotes, prices, origin)}")
        for oddity in oddities(prices):
            warn(f"{source.name}: {oddity}")
        yield prices.rename(own_name if len(checked) == 1 else names.short(str(prices.name)))


def prices_of_object(
    data: object,
    column: str | Sequence[str] | None,
    values: ValueKind | None,
    start: str | None,
    end: str | None,
) -> list["pd.Series[float]"]:
    """A Series, or each price column of a DataFrame."""
    series = _price_columns(data, column) if isinstance(data, pd.DataFrame) else [data]
    columns = [quotes_of_series(one, values) for one in series]
    found = [prices for _, prices in _checked(columns, start, end)]
    for prices in found:
        for oddity in oddities(prices):
            warn(f"{prices.name or 'the Series'}: {oddity}")
    return found if len(found) == 1 else [p.rename(names.short(str(p.name))) for p in found]


def _price_columns(frame: pd.DataFrame, column: str | Sequence[str] | None) -> Sequence[object]:
    titles = {
        n: " ".join(map(str, title)) if isinstance(title, tuple) else str(title)
        for n, (title, cells) in enumerate(frame.items())
        if pd.api.types.is_any_real_numeric_dtype(cells)
    }
    if len(titles) < frame.shape[1] and not column:
        other = next(title for n, title in enumerate(frame.columns) if n not in titles)
        if not any(map(names.means_price, titles.values())):
            raise PriceError(f"the column {other!r} holds no numbers; dates belong in the index")
    positions = names.select_columns(titles, column, all_columns=not column)
    return [frame.iloc[:, n].rename(titles[n]) for n in positions]


def _checked(
    columns: list[Quotes], start: str | None, end: str | None
) -> list[tuple[Quotes, "pd.Series[float]"]]:
    checked = []
    for whole in columns:
        try:
            quotes = in_period(whole, start, end)
            checked.append((quotes, usable_history(quotes)))
        except PriceError as error:
            if len(columns) == 1:
                raise
            raise PriceError(f"column {whole.values.name!r}: {error}", error.line) from error
    return checked


def _describe(quotes: Quotes, prices: "pd.Series[float]", origin: str) -> str:
    first, last = prices.index[[0, -1]]
    text = f"{len(prices):,} prices from {origin}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if quotes.kind not in (None, "prices"):
        text += f", compounded from {quotes.kind}"
    if missing := quotes.values.isna().sum():
        text += f"; rows without a value: {missing:,}"
    return text
