"""Indicators as the models see them: on each day, the latest that had been published by then."""

import numpy as np
import pandas as pd

from hmmapps import warn
from hmmapps.regimes.formats.indicators import Indicators
from hmmapps.regimes.model.features import Floats
from hmmapps.regimes.model.settings import Lag

_VALUES_TO_SETTLE = 8  # A spread from fewer is not trusted.
_LARGEST_SCORE = 3.0
# A value may be dated by the start of its period, and be published up to a period after its end.
_GAPS_TO_PUBLICATION = 2
_GAPS_TO_STALENESS, _FEWEST_DAYS_TO_STALENESS = 3, 31


def inputs_on(days: pd.DatetimeIndex, indicators: Indicators, lag: Lag | None) -> Floats | None:
    """A column for each indicator. It is zero, which tilts no move, where nothing is known."""
    if not indicators:
        return None
    columns = {name: _as_of(days, values, lag) for name, values in indicators.items()}
    for name, column in columns.items():
        if lacking := int(np.isnan(column).sum()):
            warn(
                f"the indicator {name!r} is too new, stale or constant on {lacking:,} of "
                f"{len(days):,} days{', among them the last' * bool(np.isnan(column[-1]))}, "
                "and has no effect there"
            )
    return np.nan_to_num(np.column_stack(list(columns.values())))


def _as_of(days: pd.DatetimeIndex, values: "pd.Series[float]", lag: Lag | None) -> Floats:
    """Each value's score, gap and day of release come from it and from earlier ones."""
    past = values.expanding(_VALUES_TO_SETTLE)
    scores = (values - past.mean()) / past.std().where(past.max() > past.min())
    dates, today = _day_numbers(values.index), _day_numbers(days)
    gaps = pd.Series(dates).diff().expanding().median().fillna(0).to_numpy()
    waits = lag if isinstance(lag, int) else _GAPS_TO_PUBLICATION * gaps
    releases = np.maximum.accumulate(dates + waits)
    latest = releases.searchsorted(today, side="right") - 1
    ends = releases + np.maximum(_GAPS_TO_STALENESS * gaps, _FEWEST_DAYS_TO_STALENESS)
    known = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE).to_numpy()[latest]
    return np.where((latest >= 0) & (today <= ends[latest]), known, np.nan)


def _day_numbers(days: "pd.Index[pd.Timestamp]") -> Floats:
    return days.to_numpy("datetime64[D]").astype(np.float64)
