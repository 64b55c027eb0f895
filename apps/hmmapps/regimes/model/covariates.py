"""Turns indicators into point-in-time covariates: each day has the latest published z-score."""

import numpy as np
import pandas as pd

from hmmapps import warn
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.model.settings import Lag
from hmmcore.arrays import Floats

_MIN_VALUES = 8  # A standard deviation from fewer is not trusted.
_MAX_Z_SCORE = 3.0
# A value may be dated by the start of its period, and be published up to a period after its end.
_PERIODS_TO_PUBLICATION = 2
_PERIODS_TO_STALENESS, _MIN_DAYS_TO_STALENESS = 3, 31


def make_covariates(
    days: pd.DatetimeIndex, indicators: Indicators, lag: Lag | None
) -> Floats | None:
    """Return an array (days, indicators), or None without indicators.

    An unknown value is zero, which leaves the transition probabilities at their baseline.
    """
    if not indicators:
        return None
    columns = {name: _join_as_of(days, values, lag) for name, values in indicators.items()}
    for name, column in columns.items():
        if missing := int(np.isnan(column).sum()):
            warn(
                f"the indicator {name!r} is too new, stale or constant on {missing:,} of "
                f"{len(days):,} days{', among them the last' * bool(np.isnan(column[-1]))}, "
                "and has no effect there"
            )
    return np.nan_to_num(np.column_stack(list(columns.values())))


def _join_as_of(days: pd.DatetimeIndex, values: "pd.Series[float]", lag: Lag | None) -> Floats:
    """The latest released z-score on each day, or NaN. All statistics use an expanding window."""
    past = values.expanding(_MIN_VALUES)
    z_scores = (values - past.mean()) / past.std().where(past.max() > past.min())
    dates, today = _to_day_numbers(values.index), _to_day_numbers(days)
    intervals = pd.Series(dates).diff().expanding().median().fillna(0).to_numpy()
    lags = lag if isinstance(lag, int) else _PERIODS_TO_PUBLICATION * intervals
    releases = np.maximum.accumulate(dates + lags)
    latest = releases.searchsorted(today, side="right") - 1
    expiries = releases + np.maximum(_PERIODS_TO_STALENESS * intervals, _MIN_DAYS_TO_STALENESS)
    known = z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).to_numpy()[latest]
    return np.where((latest >= 0) & (today <= expiries[latest]), known, np.nan)


def _to_day_numbers(days: "pd.Index[pd.Timestamp]") -> Floats:
    return days.to_numpy("datetime64[D]").astype(np.float64)
