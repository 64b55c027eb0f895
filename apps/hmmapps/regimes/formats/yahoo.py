"""A ticker's adjusted daily bars, from Yahoo Finance through yfinance and a cache."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd

import hmmdata
from hmmapps import warn
from hmmapps.lazy import lazy_imports
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.raw_series import RawSeries
from hmmcore import atomic_write

with lazy_imports():
    import yfinance

FIRST_DAY = "1900-01-01"  # yfinance's period "max" reaches back only 99 years
CLOSE_DELAY = pd.Timedelta(hours=1)  # quotes are delayed, and closing auctions run late
MAX_CACHE_AGE = pd.Timedelta(hours=6)  # Yahoo adds some closes late, and corrects others
COLUMNS = {name: f"Adj {name}" for name in ("Close", "Open", "High", "Low")}
TIMEOUT = 20  # seconds
_CHART = "https://query2.finance.yahoo.com/v8/finance/chart/"
_STAMP = "# fresh until "


def fetch_closes(ticker: str) -> RawSeries:
    """Return the cached closes if they are fresh, and else download them.

    A dividend rescales all earlier prices, so a stale copy is replaced and never extended.
    """
    path = hmmdata.cache_folder() / "yahoo" / f"{quote(ticker, safe='')}.csv"
    bars = _read_cache(path)
    if bars is None:
        try:
            bars, fresh_until = _download(ticker)
        except PriceError as error:
            older = f"; an older copy can be given as the file {path}" if path.is_file() else ""
            raise PriceError(f"{error}{older}") from error
        _write_cache(path, bars, fresh_until)
    closes = bars.iloc[:, 0].set_axis(bars.index.to_numpy("datetime64[s]"))
    return RawSeries(closes, "prices", bars=bars.iloc[:, 1:].to_numpy())


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


def _download(ticker: str) -> tuple[pd.DataFrame, pd.Timestamp]:
    """The bars of finished days, and the time until which no other day will finish."""
    asked = now()
    with _translate_errors(ticker):
        security = yfinance.Ticker(ticker)
        bars = _ask_for_history(security)
        metadata = security.get_history_metadata()
        asked = asked.tz_convert(metadata["exchangeTimezoneName"])
        session_end = metadata.get("currentTradingPeriod", {}).get("regular", {}).get("end")

    today = asked.tz_localize(None).normalize()
    midnight = asked + (today + pd.Timedelta(days=1) - asked.tz_localize(None))
    # A cryptocurrency's session ends at midnight, so its bar for today is never finished.
    ends_today = session_end is not None and session_end.date() == asked.date()
    settled = min(session_end + CLOSE_DELAY, midnight) if ends_today else midnight
    days = to_local_dates(bars.index).rename("Date")
    bars = bars[list(COLUMNS)].astype(float).set_axis(days).rename(columns=COLUMNS)
    if asked >= settled:
        return bars[days <= today], min(midnight, asked + MAX_CACHE_AGE)
    return bars[days < today], min(settled, asked + MAX_CACHE_AGE)


def _ask_for_history(security: "yfinance.Ticker") -> pd.DataFrame:
    ask: Callable[..., pd.DataFrame] = partial(
        security.history,
        interval="1d",
        auto_adjust=True,
        back_adjust=False,
        actions=False,
        prepost=False,
        repair=False,
        keepna=False,
        rounding=False,
        timeout=TIMEOUT,
    )
    try:
        return ask(start=FIRST_DAY, period=None)
    except yfinance.exceptions.YFPricesMissingError as error:
        if "100 years" not in str(error):  # a limit that Yahoo sets for some symbols only
            raise
    return ask(period="max")


@contextmanager
def _translate_errors(ticker: str) -> Iterator[None]:
    """Raise a `PriceError` for each failure, which yfinance would log and hide by default."""
    debug, logger = yfinance.config.debug, logging.getLogger("yfinance")
    before = debug.hide_exceptions, logger.disabled
    debug.hide_exceptions, logger.disabled = False, True
    try:
        yield
    except Exception as error:  # yfinance passes on any error that a malformed response causes
        yfinance.data.YfData.cache_get.cache_clear()  # or it would repeat the refusal from memory
        raise PriceError(_explain_error(error) or _ask_for_cause(ticker, error)) from error
    finally:
        debug.hide_exceptions, logger.disabled = before


def _explain_error(error: Exception) -> str | None:
    if isinstance(error, yfinance.exceptions.YFRateLimitError):
        return "Yahoo Finance's rate limit is reached; try again later"
    status = getattr(getattr(error, "response", None), "status_code", 0)
    if isinstance(error, OSError) and not isinstance(error, ValueError) and status < 400:
        return "cannot reach Yahoo Finance; check the network connection"
    return None


def _ask_for_cause(ticker: str, error: Exception) -> str:
    """yfinance drops the status of a refusal and calls the ticker delisted, so ask once more."""
    unusable = f"Yahoo Finance gave no usable answer ({type(error).__name__}); try again later"
    try:
        answer = yfinance.data.YfData().get(
            _CHART + ticker, params={"range": "5d", "interval": "1d"}, timeout=TIMEOUT
        )
    except Exception as again:
        return _explain_error(again) or unusable
    status, stated = answer.status_code, re.search(r'"description":\s*"([^"]{1,200})', answer.text)
    reason = stated[1] if stated else getattr(error, "yahoo_reason", None)
    detail = f"status {status}: {reason}" if reason else f"status {status}"
    is_empty = status == 200 and '"chart"' in answer.text and '"timestamp"' not in answer.text
    if status == 404 or is_empty:
        return "no such file, and Yahoo Finance has no prices for such a ticker"
    if status in (401, 403):
        return f"Yahoo Finance refused access ({detail}); try again later, or upgrade yfinance"
    if status >= 500:
        return f"Yahoo Finance's server failed ({detail}); try again later"
    if status >= 400 or reason:
        return f"Yahoo Finance refused the request ({detail if status >= 400 else reason})"
    return unusable


def _read_cache(path: Path) -> pd.DataFrame | None:
    with suppress(OSError, ValueError, KeyError, TypeError), path.open(encoding="utf-8") as file:
        if now() < pd.Timestamp(file.readline().removeprefix(_STAMP)):
            table = pd.read_csv(file, dtype=str)  # its own parser may change a float's last bit
            return (
                table[[*COLUMNS.values()]].astype(float).set_axis(pd.DatetimeIndex(table["Date"]))
            )
    return None


def _write_cache(path: Path, bars: pd.DataFrame, fresh_until: pd.Timestamp) -> None:
    text = f"{_STAMP}{fresh_until.isoformat()}\n" + bars.to_csv(lineterminator="\n")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(text.encode())
    except OSError as error:
        warn(f"{path}: the prices are not cached ({error.strerror}); set HMM_CACHE to a folder")
