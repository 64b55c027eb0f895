"""The dates of a series, and its sampling frequency."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.errors import PriceError

DAYS_PER_YEAR = 365.25
TRADING_DAYS_PER_YEAR = 252
MAX_HOLIDAY = 12  # In median sampling intervals. A longer break is a gap in the data.
_MIN_DAILY_PERIODS = 200  # a year
_FREQUENCY_CHANGE = 4  # Daily to weekly and weekly to monthly are larger factors.


def to_local_dates(index: "pd.Index[pd.Timestamp]") -> pd.DatetimeIndex:
    """The calendar dates in the index's own time zone, without times or zone."""
    times = pd.DatetimeIndex(index)
    since_epoch = to_days(times) - np.datetime64(0, "D")  # numpy converts durations much faster
    return pd.DatetimeIndex(np.datetime64(0, times.unit) + since_epoch, name=times.name)


def to_days(index: "pd.Index[pd.Timestamp]") -> NDArray[np.datetime64]:
    """The same dates as an array, which is much quicker to work with."""
    times = index if isinstance(index, pd.DatetimeIndex) else pd.DatetimeIndex(index)
    local = (times if times.tz is None else times.tz_localize(None)).to_numpy()
    if times.hasnans:
        return local.astype("datetime64[D]")
    per_day = np.timedelta64(1, "D") // np.timedelta64(1, times.unit)
    return np.asarray(local.view(np.int64) // per_day).view("datetime64[D]")


def sampling_intervals(days: pd.DatetimeIndex) -> "pd.Series[float]":
    """The calendar days between consecutive dates, indexed by the later date."""
    return pd.Series(np.diff(to_days(days)).astype(float), days[1:])


def periods_per_year(days: pd.DatetimeIndex) -> float:
    """The annualisation factor. A gap in the data counts as no longer than a holiday."""
    intervals = sampling_intervals(days)
    span = intervals.clip(upper=MAX_HOLIDAY * intervals.median()).sum()
    return float(len(intervals) * DAYS_PER_YEAR / span)


def is_daily(periods_per_year: float) -> bool:
    return periods_per_year > _MIN_DAILY_PERIODS


def check_constant_frequency(days: pd.DatetimeIndex, window: int) -> None:
    """Refuse a change of sampling frequency, since the first window's is used for scaling."""
    intervals = sampling_intervals(days)
    # If over half of every window's steps are 1 to 3 days, so is its median. That is quick to see.
    others = np.r_[0, np.cumsum(np.abs(intervals.to_numpy() - 2) > 1)]
    if (2 * (others[window:] - others[:-window]) < window).all():
        return
    medians = intervals.rolling(window).median().dropna()
    factors = medians / medians.iloc[0]
    if (has_changed := (factors >= _FREQUENCY_CHANGE) | (factors <= 1 / _FREQUENCY_CHANGE)).any():
        row = int(has_changed.argmax())
        day = days[row + window // 2]  # a rolling median lags by half a window
        raise PriceError(
            f"around {day:%Y-%m-%d} the days between prices go from {medians.iloc[0]:.0f} to "
            f"{medians.iloc[row : row + window // 2].median():.0f}; "
            "keep one sampling frequency with --start or --end"
        )
