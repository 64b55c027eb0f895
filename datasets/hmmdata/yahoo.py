"""Asks Yahoo Finance for a ticker's daily bars, through yfinance.

yfinance takes long to import, so this module is imported only when it is needed.
"""

import logging
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import yfinance

from hmmdata.dataset import DataError
from hmmdata.download import MAX_WAIT, RETRY_WAITS, TRANSIENT_STATUSES, read_retry_after, redirect
from hmmdata.outages import OutageError

FIRST_DAY = "1900-01-01"  # yfinance's period "max" reaches back only 99 years
TIMEOUT = 20  # seconds
_LOCK = threading.Lock()  # yfinance has one session and one set of options for all threads
# yfinance parses a refusal with Beautiful Soup, which complains of an empty one.
_LOGGERS = logging.getLogger("yfinance"), logging.getLogger("bs4.dammit")


class UnknownTickerError(DataError):
    pass


class History(NamedTuple):
    """Bars by the exchange's own dates, and what Yahoo says of the security."""

    bars: pd.DataFrame
    metadata: Mapping[str, Any]


def download_history(
    ticker: str, *, adjust: bool, start: str = FIRST_DAY, end: str | None = None
) -> History:
    """Download the days from `start` to before `end`, and try again if Yahoo is busy.

    Prices always allow for splits. With `adjust` they allow for dividends too, and without it
    `Adj Close` is a further column.

    Raises:
        DataError: With the cause of any failure.
    """
    waits = iter(RETRY_WAITS)
    while True:
        with _watch_requests() as answers:
            try:
                return _ask_for_history(ticker, adjust, start, end)
            except Exception as error:  # yfinance passes on any that a malformed answer causes
                answer = answers[-1] if answers else None
                is_busy = answer is not None and answer.status_code in TRANSIENT_STATUSES
                usual_wait = next(waits, None) if is_busy else None
                if not usual_wait or (wait := read_retry_after(answer) or usual_wait) > MAX_WAIT:
                    raise _explain(error, answer) from error
        time.sleep(wait)


def _ask_for_history(ticker: str, adjust: bool, start: str, end: str | None) -> History:
    security = yfinance.Ticker(ticker)
    ask = partial(
        security.history,
        end=end,
        interval="1d",
        auto_adjust=adjust,
        back_adjust=False,
        actions=False,
        prepost=False,
        repair=False,
        keepna=False,
        rounding=False,
        timeout=TIMEOUT,
    )
    try:
        bars = ask(start=start, period=None)
    except yfinance.exceptions.YFPricesMissingError as error:
        if "100 years" not in str(error):  # a limit that Yahoo sets for some symbols only
            raise
        bars = ask(period="max")
    days = pd.DatetimeIndex(bars.index, name="Date").tz_localize(None).normalize()
    return History(bars.astype(float).set_axis(days), security.get_history_metadata())


@contextmanager
def _watch_requests() -> Iterator[list[Any]]:
    """Send yfinance's requests to any mirror, and collect the answers to those for prices.

    yfinance drops the status of a refusal and calls the ticker delisted. Its session is wrapped and
    not replaced, since it may hold the user's proxy or login.
    """
    answers: list[Any] = []

    def request(method: str, url: str, **options: Any) -> Any:
        answer = send(method, redirect(url), **options)
        if "/finance/chart/" in url:
            answers.append(answer)
        return answer

    with _LOCK:
        data, debug = yfinance.data.YfData(), yfinance.config.debug
        session, loggers = data._session, {each: each.disabled for each in _LOGGERS}
        send, was_hiding = session.request, debug.hide_exceptions
        session.request, debug.hide_exceptions = request, False
        for logger in loggers:
            logger.disabled = True
        try:
            yield answers
        finally:
            del session.request
            debug.hide_exceptions = was_hiding
            for logger, was_disabled in loggers.items():
                logger.disabled = was_disabled
            data.cache_get.cache_clear()  # or it would repeat a refusal from memory


def _explain(error: Exception, answer: Any) -> DataError:
    """Name the cause, from yfinance's error and Yahoo's last answer, if it gave one."""
    status, text = (0, "") if answer is None else (answer.status_code, answer.text)
    stated = re.search(r'"description":\s*"([^"]{1,200})', text)
    detail = f"status {status}: {stated[1]}" if stated else f"status {status}"
    lacks_prices = isinstance(error, yfinance.exceptions.YFTickerMissingError)
    if status == 404 or (status == 200 and lacks_prices and '"chart"' in text):
        return UnknownTickerError("Yahoo Finance has no prices for such a ticker")
    if status == 429:
        cause = "Yahoo Finance's rate limit is reached; try again later"
    elif status in (401, 403):
        cause = f"Yahoo Finance refused access ({detail}); try again later, or upgrade yfinance"
    elif status >= 500:
        cause = f"Yahoo Finance's server failed ({detail}); try again later"
    elif status >= 400 or stated:
        cause = f"Yahoo Finance refused the request ({detail})"
    elif isinstance(error, OSError) and not isinstance(error, ValueError):
        return OutageError("cannot reach Yahoo Finance; check the network connection")
    else:
        cause = f"Yahoo Finance gave no usable answer ({type(error).__name__}); try again later"
    return (OutageError if status in TRANSIENT_STATUSES else DataError)(cause)
