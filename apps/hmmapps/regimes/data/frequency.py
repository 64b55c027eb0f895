"""The dates of a series, and its sampling frequency."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.errors import PriceError

DAYS_PER_YEAR = 365.25
TRADING_DAYS_PER_YEAR = 252
MAX_HOLIDAY = 12  # In median sampling intervals. A longer break is a gap in the data.
_FREQUENCY_CHANGE = 4  # Daily to weekly and weekly to monthly are larger factors.


def to_local_dates(index: "pd.Index[pd.Timestamp]") -> pd.DatetimeIndex:
    """The calendar dates in the index's own time zone, without times or zone."""
    return pd.DatetimeIndex(index).tz_localize(None).normalize()


def to_days(index: "pd.Index[pd.Timestamp]") -> NDArray[np.datetime64]:
    """The same dates as an array, which is much quicker to work with."""
    times = index if isinstance(index, pd.DatetimeIndex) else pd.DatetimeIndex(index)
    return (times if times.tz is None else times.tz_localize(None)).to_numpy("datetime64[D]")


def sampling_intervals(days: pd.DatetimeIndex) -> "pd.Series[float]":
    """The calendar days between consecutive dates, indexed by the later date."""
    return pd.Series(np.diff(days.to_numpy("datetime64[D]")).astype(float), days[1:])


def periods_per_year(days: pd.DatetimeIndex) -> float:
    """The annualisation factor. A gap in the data counts as no longer than a holiday."""
    intervals = sampling_intervals(days)
    span = intervals.clip(upper=MAX_HOLIDAY * intervals.median()).sum()
    return float(len(intervals) * DAYS_PER_YEAR / span)


def check_constant_frequency(days: pd.DatetimeIndex, window: int) -> None:
    """Refuse a change of sampling frequency, since the first window's is used for scaling."""
    medians = sampling_intervals(days).rolling(window).median().dropna()
    factors = medians / medians.iloc[0]
    if (has_changed := (factors >= _FREQUENCY_CHANGE) | (factors <= 1 / _FREQUENCY_CHANGE)).any():
        row = int(has_changed.argmax())
        day = days[row + window // 2]  # a rolling median lags by half a window
        raise PriceError(
            f"around {day:%Y-%m-%d} the days between prices go from {medians.iloc[0]:.0f} to "
            f"{medians.iloc[row : row + window // 2].median():.0f}; "
            "keep one sampling frequency with --start or --end"
        )
