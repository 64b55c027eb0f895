"""The probability that the label switches soon, by kernel regression on the series' own past.

The HMM's transition matrix cannot give it: the filtered label and the hidden state switch at
different times.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.frequency import DAYS_PER_YEAR
from hmmcore.arrays import Floats

HORIZONS = {"week": 7, "month": 31}
"""In calendar days."""

_MARGIN_GRID = np.arange(0, 14.1, 0.5)
_BANDWIDTH = 0.7
_REGIME_PSEUDOCOUNT, _PRIOR_PSEUDOCOUNT = 2.0, 20.0  # In rows.
_PRIOR_SWITCHES_PER_YEAR = 3.0


def estimate_switch_probability(
    days: pd.DatetimeIndex,
    labels: NDArray[np.intp],
    margins: Floats,
    horizon: int,
    periods_per_year: float,
) -> Floats:
    """For each row, how often a switch followed earlier rows with its label and a similar margin.

    The estimate is shrunk towards the regime's overall rate, and that towards a prior rate.

    Args:
        days: (T,) The dates of the labelled rows.
        labels: (T,) Their regimes.
        margins: (T,) How safe each is from a switch, on a scale from 0 to about 14.
        horizon: The calendar days within which a switch counts.
        periods_per_year: The sampling frequency.

    Returns:
        (T,) The probabilities, or NaN if a period is longer than the horizon.
    """
    estimates = np.full(len(days), np.nan)
    if DAYS_PER_YEAR / periods_per_year > 1.25 * horizon:
        return estimates
    dates = days.to_numpy("datetime64[D]").astype(np.int64)
    switched = _find_next_switch(dates, labels) - dates <= horizon
    bins = np.rint(margins.clip(0, _MARGIN_GRID[-1]) / _MARGIN_GRID[1]).astype(int)
    kernel = np.exp(-(((_MARGIN_GRID[:, None] - _MARGIN_GRID) / _BANDWIDTH) ** 2) / 2)
    prior = -np.expm1(-_PRIOR_SWITCHES_PER_YEAR * horizon / DAYS_PER_YEAR)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        # A row counts once its whole horizon has passed, whether or not it saw a switch.
        n_past = np.searchsorted(dates[rows], dates[rows] - horizon, side="right")
        hits, weights = switched[rows], kernel[bins[rows]]
        rate = (_cumsum(hits)[n_past] + _PRIOR_PSEUDOCOUNT * prior) / (n_past + _PRIOR_PSEUDOCOUNT)
        near_rows = _cumsum(weights)[n_past, bins[rows]]
        near_hits = _cumsum(weights * hits[:, None])[n_past, bins[rows]]
        shrunk_hits = near_hits + _REGIME_PSEUDOCOUNT * rate
        estimates[rows] = shrunk_hits / (near_rows + _REGIME_PSEUDOCOUNT)
    return estimates


def _find_next_switch(dates: NDArray[np.int64], labels: NDArray[np.intp]) -> Floats:
    """The date of the first switch after each row, or infinity."""
    firsts = np.flatnonzero(np.diff(labels)) + 1
    following = np.searchsorted(firsts, np.arange(len(labels)), side="right")
    return np.append(dates[firsts], np.inf)[following]


def _cumsum(values: Floats | NDArray[np.bool_]) -> Floats:
    """Cumulative sums with a leading zero: row n is the sum of the first n rows."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])
