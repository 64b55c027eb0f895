"""What labels are judged against: bear markets dated with hindsight, and recessions."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import hmmdata
from hmmapps import BadInputError, Source, say
from hmmapps.regimes.formats import dates
from hmmapps.regimes.formats.cells import read_rows
from hmmapps.regimes.formats.errors import PriceError, faults_of
from hmmapps.regimes.model.features import Floats

Flags = NDArray[np.bool_]
Recessions = list[tuple[pd.Period, pd.Period]]
"""The months of each peak and its trough."""

TURN = 0.2
NBER = "nber-recessions"


def hindsight_bears(prices: Floats) -> Flags:
    """The days after a peak, up to the trough, of each fall of 20%. A rise of 20% ends a fall."""
    is_bear = np.zeros(len(prices), bool)
    falling, extreme = False, 0
    for day, price in enumerate(prices):
        change = (price / prices[extreme] - 1) * (-1 if falling else 1)
        if change > 0 or (change == 0 and not falling):  # a fall is as short as ties allow
            extreme = day
        elif change <= -TURN:
            is_bear[extreme + 1 : day + 1] = not falling
            falling, extreme = not falling, day
            continue
        is_bear[day] = falling
    return is_bear


def in_recession(days: pd.DatetimeIndex, recessions: Recessions) -> Flags:
    """From the month after a peak to the month of its trough, as FRED's USREC counts them."""
    months, found = days.to_period("M"), np.zeros(len(days), bool)
    for peak, trough in recessions:
        found |= (months > peak) & (months <= trough)
    return found


def recessions_of(labels: object) -> Recessions:
    """Those in the file given, else NBER's if they are on this machine."""
    if labels is None:
        if hmmdata.locate(NBER) is None:
            say(f"recessions are not scored: give --labels, or see `hmm data fetch {NBER}`")
            return []
        labels = Source(NBER)
    if not isinstance(labels, Source):
        raise BadInputError("give the recessions as the name of a file")
    with faults_of(labels):
        rows = read_rows(labels).rows
        found = [_recession(row, line) for line, row in rows.items() if _begins_with_a_date(row)]
        if not found:
            raise PriceError("found no row with a peak and a trough, as in 2007-12,2009-06")
    return found


def _begins_with_a_date(row: list[str]) -> bool:
    """Or with a mistyped one, which must not be passed over as a title."""
    return any(dates.readings(cell) or re.fullmatch(r"\d[\d./-]+", cell) for cell in row[:2])


def _recession(row: list[str], line: int) -> tuple[pd.Period, pd.Period]:
    months = [{pd.Period(day, "M") for day in dates.readings(cell).values()} for cell in row[:2]]
    if [len(each) for each in months] == [1, 1]:
        (peak,), (trough,) = months
        if peak < trough:
            return peak, trough
    raise PriceError("give a peak's month and then its trough's, as in 2007-12,2009-06", line)
