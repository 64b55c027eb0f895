"""The odds that the label changes soon, from how often it did on like days in the series' past.

A model's own transitions say when its hidden state moves, which is not when its label does.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.formats.frequency import DAYS_A_YEAR
from hmmapps.regimes.model.features import Floats

HORIZONS = {"week": 7, "month": 31}
"""In calendar days."""

_LEVELS = np.arange(0, 14.1, 0.5)  # Of the label's log odds, which follow a trend's strength.
_ALIKE_WITHIN = 0.7
_REGIME_WEIGHT, _USUAL_WEIGHT = 2.0, 20.0  # In steps.
_USUAL_SWITCHES_A_YEAR = 3.0


def switch_odds(
    days: pd.DatetimeIndex, probabilities: Floats, horizon: int, steps_a_year: float
) -> Floats:
    """For rows that all have a label. NaN if the series' steps are longer than the horizon."""
    odds = np.full(len(days), np.nan)
    if DAYS_A_YEAR / steps_a_year > 1.25 * horizon:
        return odds
    dates = days.to_numpy("datetime64[D]").astype(np.int64)
    labels = probabilities.argmax(axis=1)
    switched = _next_switch(dates, labels) - dates <= horizon
    sure = probabilities.max(axis=1).clip(0.5, 1 - 1e-6)
    levels = np.abs(np.log(sure / (1 - sure))[:, None] - _LEVELS).argmin(axis=1)
    likeness = np.exp(-(((_LEVELS[:, None] - _LEVELS) / _ALIKE_WITHIN) ** 2) / 2)
    usual = -np.expm1(-_USUAL_SWITCHES_A_YEAR * horizon / DAYS_A_YEAR)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        # A day counts once its whole horizon has passed, whether or not it saw a switch.
        settled = np.searchsorted(dates[rows], dates[rows] - horizon, side="right")
        hits, weights = switched[rows], likeness[levels[rows]]
        rate = (_sums_before(hits)[settled] + _USUAL_WEIGHT * usual) / (settled + _USUAL_WEIGHT)
        like_days = _sums_before(weights)[settled, levels[rows]]
        like_hits = _sums_before(weights * hits[:, None])[settled, levels[rows]]
        odds[rows] = (like_hits + _REGIME_WEIGHT * rate) / (like_days + _REGIME_WEIGHT)
    return odds


def _next_switch(dates: NDArray[np.int64], labels: NDArray[np.intp]) -> Floats:
    firsts = np.flatnonzero(np.diff(labels)) + 1
    following = np.searchsorted(firsts, np.arange(len(labels)), side="right")
    return np.append(dates[firsts], np.inf)[following]


def _sums_before(values: Floats | NDArray[np.bool_]) -> Floats:
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
