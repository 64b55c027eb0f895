"""Finds jumps, gaps and constant prices. They may be genuine, so they only cause warnings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hmmapps.regimes.data.frequency import MAX_HOLIDAY, sampling_intervals, to_local_dates

MIN_JUMP = 1.8  # A price ratio. A two-for-one split is larger.
MIN_JUMP_IN_MEDIAN_RETURNS = 20
MIN_GAP_DAYS = 31


def find_anomalies(prices: "pd.Series[float]") -> Iterator[str]:
    """Yield a warning for each kind of anomaly, naming its largest case."""
    days = to_local_dates(prices.index)
    abs_returns = np.abs(np.diff(np.log(prices.to_numpy())))
    if not abs_returns.any():
        yield "the price never changes, so the labels and forecasts say nothing about it"
        return
    median = np.median(abs_returns[abs_returns > 0])
    threshold = max(np.log(MIN_JUMP), MIN_JUMP_IN_MEDIAN_RETURNS * median)
    if jumps := int((abs_returns > threshold).sum()):
        row = int(abs_returns.argmax())
        yield (
            f"the price jumps from {prices.iloc[row]:g} to {prices.iloc[row + 1]:g} on "
            f"{days[row + 1]:%Y-%m-%d}{_format_count(jumps)}; if that is a split or a data error, "
            "the labels after it are wrong"
        )
    intervals = sampling_intervals(days)
    if gaps := int((intervals > max(MIN_GAP_DAYS, MAX_HOLIDAY * intervals.median())).sum()):
        row = int(intervals.argmax())
        yield (
            f"there is no price between {days[row]:%Y-%m-%d} and {days[row + 1]:%Y-%m-%d}"
            f"{_format_count(gaps)}; the change over a gap counts as one period's return"
        )


def _format_count(count: int) -> str:
    return f" (the largest of {count:,})" if count > 1 else ""
