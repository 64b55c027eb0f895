"""The part of a price series that is asked for, and whether it is enough to label."""

import re
from contextlib import suppress

import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.reading.errors import PriceError
from hmmapps.regimes.reading.quotes import local_days

WARM_UP = 60
"""Returns that only train."""
FEWEST_PRICES = WARM_UP + 2
MOST_PRICES = 100_000


def usable_history(
    prices: "pd.Series[float]", start: str | None, end: str | None
) -> "pd.Series[float]":
    if start is not None:
        prices = prices[local_days(prices.index) >= _period("--start", start).start_time]
    if end is not None:
        prices = prices[local_days(prices.index) <= _period("--end", end).end_time]
    if len(prices) < FEWEST_PRICES:
        raise PriceError(
            f"the history is too short: {len(prices)} prices, and a label needs {FEWEST_PRICES}"
        )
    if len(prices) > MOST_PRICES:
        raise PriceError(f"the limit is {MOST_PRICES:,} prices")
    return prices


def _period(option: str, text: str) -> pd.Period:
    # Only year-first spellings, since pandas would guess at 01/02/2003.
    if re.fullmatch(r"\d{4}(-\d\d?){0,2}", str(text)):
        with suppress(ValueError):
            return pd.Period(str(text))
    raise BadInputError(f"{option} {text}: give a date as 1950, 1950-01 or 1950-01-31")
