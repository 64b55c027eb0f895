"""The part of a price series that is asked for, and whether it is enough to label."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.formats.errors import PriceError
from hmmapps.regimes.formats.frequency import refuse_change_of_pace
from hmmapps.regimes.formats.quotes import Quotes, local_days

WARM_UP = 60
"""Returns that only train."""
FEWEST_PRICES = WARM_UP + 2
MOST_PRICES = 100_000


def in_period(quotes: Quotes, start: str | None, end: str | None) -> Quotes:
    """Cut before the values are checked, so that a bad one outside the period does no harm."""
    days = local_days(quotes.values.index)
    wanted = np.ones(len(days), bool)
    if start is not None:
        wanted &= days >= _period("--start", start).start_time
    if end is not None:
        wanted &= days <= _period("--end", end).end_time
    if len(days) and not wanted.any():
        raise PriceError(
            f"--start and --end leave no prices; the dates run from {days.min():%Y-%m-%d} "
            f"to {days.max():%Y-%m-%d}"
        )
    lines = quotes.lines and list(compress(quotes.lines, wanted))
    return replace(quotes, values=quotes.values[wanted], lines=lines)


def usable_history(quotes: Quotes) -> "pd.Series[float]":
    prices = quotes.prices()
    if len(prices) < FEWEST_PRICES:
        raise PriceError(
            f"the history is too short: {len(prices)} prices, and a label needs {FEWEST_PRICES}"
        )
    if len(prices) > MOST_PRICES:
        raise PriceError(f"the limit is {MOST_PRICES:,} prices")
    refuse_change_of_pace(local_days(prices.index), WARM_UP)
    return prices


def _period(option: str, text: str) -> pd.Period:
    # Only year-first spellings, since pandas would guess at 01/02/2003.
    if re.fullmatch(r"\d{4}(-\d\d?){0,2}", str(text)):
        with suppress(ValueError):
            return pd.Period(str(text))
    raise BadInputError(f"{option} {text}: give a date as 1950, 1950-01 or 1950-01-31")
