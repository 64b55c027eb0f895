"""Each day's open, high and low, which travel with a price series in its `attrs`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.frequency import to_days

RANGE_COLUMNS = ("open", "high", "low")
_ROUNDING = 1e-6  # Adjusted prices are often stored with seven digits.
_MAX_FACTOR = 5.0  # A high or low further from the close is a slipped decimal point or a filler.

Bars = NDArray[np.float64]
"""Rows of open, high and low, on the scale of their closes. Shape (T, 3)."""


@dataclass(frozen=True, eq=False)
class _DailyBars:
    """Bars by date, so that they stay aligned when rows are dropped.

    pandas copies `attrs` deeply and compares them, so this is its own copy and equals only itself.
    """

    days: NDArray[np.datetime64]
    closes: NDArray[np.float64]
    bars: Bars

    def __deepcopy__(self, memo: object) -> Self:
        return self


def get_ranges(prices: "pd.Series[float]") -> Bars | None:
    """Return each day's open, high and low as ratios to its close, or None if the input has none.

    The shape is (T, 3). High and low are NaN together, and then so is the open, which may also be
    NaN alone. Otherwise low <= open <= high, low <= 1 <= high, and low < high.
    """
    if (bars := get_bars(prices)) is None:
        return None
    opens, highs, lows = bars.T / prices.to_numpy()
    highs, lows = np.maximum(highs, 1), np.minimum(lows, 1)
    return np.column_stack([opens.clip(lows, highs), highs, lows])


def get_bars(prices: "pd.Series[float]") -> Bars | None:
    """Return the bars on the prices' scale. A price that was changed since has lost its bar."""
    if not isinstance(daily := prices.attrs.get("bars"), _DailyBars):
        return None
    days = to_days(prices.index)
    rows = np.searchsorted(daily.days, days).clip(max=len(daily.days) - 1)
    is_known = (daily.days[rows] == days) & (daily.closes[rows] == prices.to_numpy())
    return np.where(is_known[:, None], daily.bars[rows], np.nan)


def get_range_columns(prices: "pd.Series[float]") -> dict[str, NDArray[np.float64]]:
    """Return the daily table's columns `open`, `high` and `low`, or none."""
    bars = get_bars(prices)
    return {} if bars is None else dict(zip(RANGE_COLUMNS, bars.T, strict=True))


def attach_bars(prices: "pd.Series[float]", closes: "pd.Series[float]", bars: Bars) -> None:
    """Give daily `prices` the `bars` of `closes`, which are in order and may be several a day."""
    if prices.empty:
        return
    days, bars = to_days(closes.index), _mask_impossible(bars, np.asarray(closes))
    starts = np.flatnonzero(np.r_[True, days[1:] != days[:-1]])
    highs, lows = np.maximum.reduceat(bars[:, 1], starts), np.minimum.reduceat(bars[:, 2], starts)
    daily = np.column_stack([bars[starts, 0], highs, lows])
    daily[~(highs > lows * (1 + _ROUNDING))] = np.nan  # Vendors repeat the close if they have none.
    prices.attrs["bars"] = _DailyBars(days[starts], np.array(prices), daily)


def scale_bars(bars: Bars, closes: NDArray[np.float64], adjusted: NDArray[np.float64]) -> Bars:
    """Move bars from the scale of their closes to that of the adjusted closes."""
    with np.errstate(all="ignore"):
        return bars * (adjusted / closes)[:, None]


def _mask_impossible(bars: Bars, closes: NDArray[np.float64]) -> Bars:
    with np.errstate(all="ignore"):
        opens, highs, lows = bars.T / closes
    has_range = (highs >= 1 - _ROUNDING) & (highs < _MAX_FACTOR)
    has_range &= (lows <= 1 + _ROUNDING) & (lows > 1 / _MAX_FACTOR)
    has_open = has_range & (opens >= lows - _ROUNDING) & (opens <= highs + _ROUNDING)
    return np.where(np.column_stack([has_open, has_range, has_range]), bars, np.nan)
