"""The ground truth for labels: bear markets dated with hindsight, and recessions."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.formats.recessions import Recessions
from hmmapps.regimes.model.features import Floats

Flags = NDArray[np.bool_]

REVERSAL = 0.2


def flag_bear_markets(prices: Floats) -> Flags:
    """Flag the days after a peak, up to the trough, of each drawdown of 20% or more.

    A rise of 20% from the trough ends the bear market.
    """
    is_bear = np.zeros(len(prices), bool)
    falling, extreme = False, 0
    for day, price in enumerate(prices):
        change = (price / prices[extreme] - 1) * (-1 if falling else 1)
        if change > 0 or (change == 0 and not falling):  # ties shorten the bear market
            extreme = day
        elif change <= -REVERSAL:
            is_bear[extreme + 1 : day + 1] = not falling
            falling, extreme = not falling, day
            continue
        is_bear[day] = falling
    return is_bear


def flag_recessions(days: pd.DatetimeIndex, recessions: Recessions) -> Flags:
    """Flag the months after a peak, up to that of its trough, as FRED's USREC does."""
    months, in_recession = days.to_period("M"), np.zeros(len(days), bool)
    for peak, trough in recessions:
        in_recession |= (months > peak) & (months <= trough)
    return in_recession
