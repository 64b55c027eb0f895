"""Cuts a series to the period asked for, and checks that the history can be labelled."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import get_quantity
from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.data.frequency import check_constant_frequency, to_local_dates
from hmmapps.regimes.data.raw_series import RawSeries

WARM_UP = 60
"""How many returns at the start are used for training only, and get no label."""
MIN_PRICES = WARM_UP + 2
MAX_PRICES = 100_000


def select_period(raw: RawSeries, start: str | None, end: str | None) -> RawSeries:
    """Cut before the values are checked, so that a bad one outside the period does no harm."""
    if start is None and end is None and not raw.values.index.hasnans:
        return raw
    days = to_local_dates(raw.values.index)
    wanted = np.asarray(days.notna())
    if start is not None:
        wanted &= days >= _parse_period("--start", start).start_time
    if end is not None:
        wanted &= days <= _parse_period("--end", end).end_time
    if days.notna().any() and not wanted.any():
        raise PriceError(
            f"--start and --end leave no prices; the dates run from {days.min():%Y-%m-%d} "
            f"to {days.max():%Y-%m-%d}"
        )
    return raw.take(np.flatnonzero(wanted))


def to_price_history(raw: RawSeries) -> "pd.Series[float]":
    """Convert to prices or levels, and check their number and their sampling frequency."""
    prices = raw.to_prices()
    word = get_quantity(prices).value
    if len(prices) < MIN_PRICES:
        raise PriceError(
            f"the history is too short: {len(prices)} {word}s, and a label needs {MIN_PRICES}"
        )
    if len(prices) > MAX_PRICES:
        raise PriceError(f"the limit is {MAX_PRICES:,} {word}s")
    check_constant_frequency(to_local_dates(prices.index), WARM_UP)
    return prices


def _parse_period(option: str, text: str) -> pd.Period:
    # Only year-first dates, since pandas would guess at 01/02/2003.
    if re.fullmatch(r"\d{4}(-\d\d?){0,2}", str(text)):
        with suppress(ValueError):
            return pd.Period(str(text))
    raise BadInputError(f"{option} {text}: give a date as 1950, 1950-01 or 1950-01-31")
