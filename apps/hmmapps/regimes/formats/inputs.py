"""Reads price series and indicators from files, tickers and pandas objects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from hmmapps import BadInputError, Source, say, warn
from hmmapps.io.sources import is_name, strip_compression
from hmmapps.io.tables.options import TableOptions
from hmmapps.regimes.data.choices import (
    LEVELS,
    RETURN_KINDS,
    Quantity,
    Selection,
    ValueKind,
    get_quantity,
)
from hmmapps.regimes.data.column_names import (
    is_crsp_price,
    is_price,
    is_ticker,
    normalise,
    strip_close,
)
from hmmapps.regimes.data.errors import PriceError, locate_errors
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.history import select_period, to_price_history
from hmmapps.regimes.data.indicators import Indicators, to_indicators
from hmmapps.regimes.data.raw_series import RawSeries
from hmmapps.regimes.formats.anomalies import find_anomalies
from hmmapps.regimes.formats.prices.bars import BarColumns
from hmmapps.regimes.formats.prices.columns import select_columns
from hmmapps.regimes.formats.prices.files import PriceFile
from hmmapps.regimes.formats.prices.long_panels import split_panel
from hmmapps.regimes.formats.tickers import parse_ticker
from hmmapps.regimes.formats.yahoo import fetch_closes


def read_prices(
    source: Source, selection: Selection, options: TableOptions
) -> Iterator["pd.Series[float]"]:
    """Read a file or ticker. One series is named after it, and several by their own names."""
    with locate_errors(source):
        if ticker := parse_ticker(source):
            if selection.column or selection.values in RETURN_KINDS:
                warn(
                    f"{ticker}: a ticker gives adjusted closes; --column and --values are for files"
                )
            closes = fetch_closes(ticker)
            found = [replace(closes, kind="levels") if selection.values == "levels" else closes]
        else:
            found = PriceFile(source, options).read_prices(selection)
        histories = _make_histories(source.name, found, selection)
    for raw, prices in histories:
        origin = (
            "Yahoo Finance, adjusted" if ticker else raw.origin or f"the column {prices.name!r}"
        )
        say(f"{source.name}: {_describe(raw, prices, origin)}")
        name = (
            strip_close(str(prices.name))
            if len(found) > 1
            else ticker or strip_compression(source.name).stem
        )
        days = pd.DatetimeIndex(to_local_dates(prices.index).as_unit("s"), freq="infer")
        yield prices.set_axis(days).rename(name)


def convert_prices(data: object, selection: Selection) -> list["pd.Series[float]"]:
    """Check a Series, or each series in a DataFrame."""
    if isinstance(data, pd.DataFrame):
        where, found = "the DataFrame", _split_frame(data, selection)
    else:
        found = [RawSeries.from_pandas(data, selection.values)]
        where = str(found[0].values.name or "the Series")
    series = [prices for _, prices in _make_histories(where, found, selection)]
    return series if len(found) == 1 else [p.rename(strip_close(str(p.name))) for p in series]


def convert_additions(
    data: object, names: Sequence[str], quantity: Quantity
) -> dict[str, "pd.Series[float]"]:
    """Check the new days of each named series. Unlike a history, they may be few."""
    word = quantity.value
    kind: ValueKind = "levels" if quantity == LEVELS else "prices"
    if isinstance(data, Mapping):
        try:
            days, rows = pd.to_datetime([*data], format="ISO8601"), [*data.values()]
        except (TypeError, ValueError) as error:
            raise BadInputError(f"give each new {word} a date, as in 2024-01-31") from error
        has_fields = bool(rows) and all(isinstance(row, Mapping) for row in rows)
        data = pd.DataFrame(rows, days) if has_fields else pd.Series(rows, days)
    if not isinstance(data, pd.DataFrame):
        found = [RawSeries.from_pandas(data, kind)]
    elif set(map(str, data)) == set(names):
        found = [RawSeries.from_pandas(own, kind) for _, own in data.items()]
    else:
        tickers = next((str(n) for n in data if n == "series" or is_ticker(str(n))), None)
        column = word if word in data else None
        found = _split_frame(data, Selection(column, series=tickers, values=kind))
    by_name = {
        name if (name := str(raw.values.name)) in names else strip_close(name): raw for raw in found
    }
    if len(found) == len(names) == 1:
        by_name = {names[0]: found[0]}
    if set(by_name) != set(names):
        raise BadInputError(f"give the new {word}s as a DataFrame with the columns {list(names)}")
    return {name: raw.to_prices() for name, raw in by_name.items()}


def read_indicators(given: object, options: TableOptions | None = None) -> Indicators:
    """Take each numeric column of a file or DataFrame, or a single Series, as an indicator."""
    if given is None:
        return {}
    if is_name(given):
        with locate_errors(source := Source(given)):
            file = PriceFile(source, options or TableOptions())
            return to_indicators(list(map(file.read_column, file.names)))
    columns = [own for _, own in given.items()] if isinstance(given, pd.DataFrame) else [given]
    try:
        return to_indicators([RawSeries.from_pandas(column, None) for column in columns])
    except PriceError as error:
        raise PriceError(f"indicators: {error}") from error


def _split_frame(frame: pd.DataFrame, selection: Selection) -> list[RawSeries]:
    titles, names, others, wanted = {}, {}, {}, normalise(selection.series or "")
    for n, (title, cells) in enumerate(frame.items()):
        titles[n] = name = " ".join(map(str, title)) if isinstance(title, tuple) else str(title)
        is_id = normalise(name) == wanted != "" or (is_ticker(name) and cells.dtype.kind in "iu")
        if pd.api.types.is_any_real_numeric_dtype(cells) and not is_id:
            names[n] = name
        else:
            others[name] = cells.to_numpy(object)
    if others and not (
        selection.column or any(map(is_price, names.values())) or any(map(is_ticker, others))
    ):
        raise PriceError(
            f"the column {next(iter(others))!r} holds no numbers; dates belong in the index"
        )
    positions = select_columns(names, selection.column, all_columns=not selection.column)
    bars, columns = BarColumns(titles), []
    for n in positions:
        raw = RawSeries.from_pandas(frame.iloc[:, n].rename(names[n]), selection.values)
        own = bars.read(
            n, lambda k: pd.to_numeric(frame.iloc[:, k], errors="coerce").to_numpy(float)
        )
        columns.append(raw if own is None else replace(raw, bars=own))
    return split_panel(columns, others, selection.series, "the DataFrame")


def _make_histories(
    where: str, found: list[RawSeries], selection: Selection
) -> list[tuple[RawSeries, "pd.Series[float]"]]:
    """Pair each series with its checked prices. Of several, a bad one is named and left out."""
    histories, errors = [], []
    for whole in found:
        place = where if len(found) == 1 else f"{where}, {whole.values.name!r}"
        try:
            raw = select_period(whole, selection.start, selection.end)
            if raw.kind in (None, "prices") and is_crsp_price(raw.column or str(raw.values.name)):
                raw = _read_crsp_signs(place, raw)
            if selection.drop_nonpositive and raw.kind in (None, "prices"):
                raw = _drop_nonpositive(place, raw)
            prices = to_price_history(raw)
        except PriceError as error:
            if len(found) == 1:
                raise
            errors.append(PriceError(f"{whole.values.name!r}: {error}", error.line))
            continue
        prices.attrs["is_one_of_several"] = len(found) > 1
        histories.append((raw, prices))
        if raw.is_intraday:
            word = get_quantity(prices).value
            say(f"{place}: there are several {word}s a day, so each day's last one is used")
        for anomaly in find_anomalies(raw, prices):
            warn(f"{place}: {anomaly}")
    if not histories:
        raise PriceError(
            f"none of the {len(found):,} series can be labelled; {errors[0]}", errors[0].line
        )
    for each in errors:
        warn(f"{where}{f', line {each.line}' if each.line else ''}: left out {each}")
    return histories


def _read_crsp_signs(place: str, raw: RawSeries) -> RawSeries:
    if count := int((raw.values < 0).sum()):
        say(f"{place}: negative prices are CRSP's bid-ask averages, taken as positive: {count:,}")
    return replace(raw, values=raw.values.abs().mask(raw.values == 0))


def _drop_nonpositive(place: str, raw: RawSeries) -> RawSeries:
    kept = raw.drop_nonpositive()
    if count := int((raw.values <= 0).sum()):
        warn(f"{place}: prices at or below zero are left out: {count:,}")
    return kept


def _describe(raw: RawSeries, prices: "pd.Series[float]", origin: str) -> str:
    first, last = prices.index[[0, -1]]
    word = get_quantity(prices).value
    text = f"{len(prices):,} {word}s from {origin}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if raw.kind in RETURN_KINDS:
        text += f", compounded from {raw.kind}"
    if raw.is_tidy:
        return text
    if missing := raw.values.isna().sum():
        text += f"; rows without a value: {missing:,}"
    if repeats := raw.values.dropna().index.duplicated().sum():
        text += f"; repeated rows: {repeats:,}"
    return text
