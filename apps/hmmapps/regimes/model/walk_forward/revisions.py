"""Merges new prices with known ones, and tells a revised day from a rescaled past."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import warn

_NOISE = 1e-6  # Vendors keep seven digits, and the last differs between downloads.
_MAX_NAMED = 5


def merge_days(
    name: str, old: pd.DataFrame, new: pd.DataFrame, may_rescale: bool
) -> tuple[pd.DataFrame, int]:
    """Return all the days, and how many of the leading old ones keep their returns and ranges.

    Both frames are indexed by day, and have the same columns: the value, open, high and low.
    """
    shared = old.index.intersection(new.index)
    was, now = (own.loc[shared].to_numpy()[:, 0] for own in (old, new))
    factor, rounding = _find_factor(was, now) if may_rescale else (1.0, 0.0)
    if factor != 1:
        warn(
            f"{name}: the known prices come again times {factor:.6g}, as after a dividend or a "
            "split, so the earlier ones are rescaled too"
        )
    days = old.index.union(new.index)
    written = old.reindex(days).to_numpy()
    before, given = written * factor, new.reindex(days).to_numpy()
    is_same = np.isclose(given, before, rtol=_NOISE * may_rescale, atol=rounding)
    is_changed = ~np.isnan(given) & ~is_same

    is_revised = is_changed & ~np.isnan(before)
    is_revised[:, 0] |= is_changed[:, 0] & (days < old.index[-1])  # A day that was missing.
    revisions = []
    for row in np.flatnonzero(is_revised.any(axis=1)).tolist():
        k = int(is_revised[row].argmax())
        first = "none" if np.isnan(written[row, k]) else f"{written[row, k]:.10g}"
        day, column = f"{days[row]:%Y-%m-%d}", old.columns[k]
        revisions.append(f"the {column} on {day} from {first} to {given[row, k]:.10g}")
    if revisions:
        more = f" and {len(revisions) - _MAX_NAMED:,} more days" if revisions[_MAX_NAMED:] else ""
        advice = "; if the whole past was rescaled, give two or more known days"
        warn(
            f"{name}: revised {', '.join(revisions[:_MAX_NAMED])}{more}; the table is recomputed "
            f"from there{advice if may_rescale and len(shared) == 1 else ''}"
        )
    is_taken = is_changed if factor == 1 else ~np.isnan(given)
    rows = pd.DataFrame(np.where(is_taken, given, before), days, old.columns)
    return rows, int(np.r_[is_taken.any(axis=1), True].argmax())


def _find_factor(was: NDArray[np.float64], now: NDArray[np.float64]) -> tuple[float, float]:
    """The factor by which the past was rescaled, and the error that rounded prices leave in it.

    It is that of the earliest two neighbours that agree, as a dividend rescales the days before it.
    """
    ratios = now / was
    errors = _NOISE * now + _measure_rounding(now) + ratios * _measure_rounding(was)
    slack = errors / was
    for first in np.flatnonzero(np.abs(np.diff(ratios)) <= slack[1:] + slack[:-1])[:1]:
        agrees = np.abs(ratios - ratios[first]) <= slack + slack[first]
        if not (np.abs(ratios[agrees] - 1) <= _NOISE).any():
            return float(np.median(ratios[agrees])), 2 * float(errors[agrees].max())
    return 1.0, 0.0


def _measure_rounding(prices: NDArray[np.float64]) -> float:
    """Half a unit of the last decimal, if the prices are rounded to between two and six."""
    return next((0.5 / 10**n for n in range(2, 7) if (prices.round(n) == prices).all()), 0.0)
