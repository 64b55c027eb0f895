"""Date bull and bear markets: a turn counts once the price has moved far enough from it."""

from typing import NamedTuple

import numpy as np

from hmmapps.regimes.data.choices import LEVELS, PRICES, Quantity
from hmmapps.regimes.model.settings import USUAL_THRESHOLD
from hmmcore.arrays import Bools, Floats

_ROUNDING = 1 - 1e-12  # so that a fall from 100 to 80 is one of 20%


class Phases(NamedTuple):
    """What is known of the cycle on each day, and with hindsight. Each array has shape (T,).

    Moves are in the unit of returns: 100 times a change in log price, or a change in level.

    Attributes:
        is_falling: Whether the last confirmed turn is a peak.
        retreats: How far the price is from its extreme since that turn.
        reversals: The retreat that would confirm the next turn.
        is_bear: With hindsight, whether the day lies after a peak, up to its trough.
    """

    is_falling: Bools
    retreats: Floats
    reversals: Floats
    is_bear: Bools

    def select(self, rows: slice) -> "Phases":
        return Phases(
            self.is_falling[rows], self.retreats[rows], self.reversals[rows], self.is_bear[rows]
        )


def follow_phases(values: Floats, threshold: float, quantity: Quantity) -> Phases:
    """A fall by `threshold` from the running peak confirms it, and a like rise a trough."""
    if quantity == LEVELS:
        path, fall, rise = values, threshold, threshold
    else:
        path = 100 * np.log(values)
        fall, rise = -100 * np.log1p(-threshold), 100 * np.log1p(threshold)
    turns, confirmations = [], []
    sign, reversal, extreme, extreme_day = 1.0, fall * _ROUNDING, path[0], 0
    extremes = []
    for day, value in enumerate(path.tolist()):
        retreat = sign * (extreme - value)
        if retreat < 0 or (retreat == 0 and sign > 0):  # Ties shorten a bear market.
            extreme, extreme_day = value, day
        elif retreat >= reversal:
            turns.append(extreme_day + 1)
            confirmations.append(day)
            sign, extreme, extreme_day = -sign, value, day
            reversal = (fall if sign > 0 else rise) * _ROUNDING
        extremes.append(extreme)
    days = np.arange(len(path))
    is_falling, is_bear = (
        np.searchsorted(each, days, "right") % 2 == 1 for each in (confirmations, turns)
    )
    return Phases(is_falling, np.abs(path - extremes), np.where(is_falling, rise, fall), is_bear)


def flag_bear_markets(prices: Floats, threshold: float = USUAL_THRESHOLD) -> Bools:
    """Flag the days after a peak, up to the trough, of each drawdown of `threshold` or more."""
    return follow_phases(prices, threshold, PRICES).is_bear
