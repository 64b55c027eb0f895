"""Finds jumps, gaps and constant prices. They may be genuine, so they only cause warnings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps.regimes.data.choices import LEVELS, RETURN_KINDS, get_quantity
from hmmapps.regimes.data.frequency import MAX_HOLIDAY, sampling_intervals, to_local_dates
from hmmapps.regimes.data.raw_series import LEVELS_OPTION, RawSeries, behaves_as_levels

MIN_JUMP = 1.8  # A price ratio. A two-for-one split is larger.
MIN_JUMP_IN_MEDIAN_RETURNS, MIN_JUMP_IN_MEDIAN_CHANGES = 20, 50
NEARBY_PERIODS = 20  # on each side of a jump
MIN_GAP_DAYS, MIN_FROZEN_PERIODS = 31, 10


def find_anomalies(raw: RawSeries, prices: "pd.Series[float]") -> Iterator[str]:
    """Yield a warning for each kind of anomaly, naming its largest case."""
    if raw.kind in RETURN_KINDS and behaves_as_levels(raw.clean()):
        yield (
            "each value is near the last, as few returns are; they are compounded, "
            f"but give {LEVELS_OPTION}"
        )
    days, quantity = to_local_dates(prices.index), get_quantity(prices)
    word, is_levels = quantity.value, quantity == LEVELS
    sizes = np.abs(np.diff(prices.to_numpy() if is_levels else np.log(prices.to_numpy())))
    if not sizes.any():
        yield f"the {word} never changes, so the labels and forecasts say nothing about it"
        return
    changes = np.flatnonzero(sizes)
    longest = np.diff(changes, prepend=-1).max()
    if len(sizes) - changes[-1] > max(MIN_FROZEN_PERIODS, 2 * longest):
        yield (
            f"the {word} has not changed since {days[changes[-1] + 1]:%Y-%m-%d}; if the feed is "
            "frozen, the latest forecasts are too low"
        )
    if is_levels:
        jumps, cause = _find_jumps(sizes, 0.0, MIN_JUMP_IN_MEDIAN_CHANGES), "a data error"
    else:
        jumps = _find_jumps(sizes, np.log(MIN_JUMP), MIN_JUMP_IN_MEDIAN_RETURNS)
        cause = "a split or a data error"
    if jumps:
        row = max(jumps, key=lambda row: sizes[row])
        yield (
            f"the {word} jumps from {prices.iloc[row]:g} to {prices.iloc[row + 1]:g} on "
            f"{days[row + 1]:%Y-%m-%d}{_format_count(len(jumps))}; if that is {cause}, "
            "the labels after it are wrong"
        )
    intervals = sampling_intervals(days).to_numpy()
    if gaps := int(
        (intervals > max(MIN_GAP_DAYS, MAX_HOLIDAY * float(np.median(intervals)))).sum()
    ):
        row = int(intervals.argmax())
        yield (
            f"there is no {word} between {days[row]:%Y-%m-%d} and {days[row + 1]:%Y-%m-%d}"
            f"{_format_count(gaps)}; the change over a gap counts as one period's"
            + ("" if is_levels else " return")
        )


def _find_jumps(sizes: NDArray[np.float64], least: float, in_medians: float) -> list[int]:
    """A split or an error stands out from its neighbours too, whereas a crash has company."""
    large = np.flatnonzero(sizes > max(least, in_medians * np.median(sizes[sizes > 0]))).tolist()
    nearby = {row: sizes[max(row - NEARBY_PERIODS, 0) : row + NEARBY_PERIODS + 1] for row in large}
    return [row for row in large if sizes[row] > in_medians * np.median(nearby[row])]


def _format_count(count: int) -> str:
    return f" (the largest of {count:,})" if count > 1 else ""
