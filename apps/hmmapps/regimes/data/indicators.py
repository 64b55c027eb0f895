"""Exogenous indicators, such as a yield spread, on which a model's transitions may depend."""

import pandas as pd

from hmmapps.regimes.data.errors import PriceError
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.raw_series import RawSeries

MAX_INDICATORS = 10
_MAX_VALUE = 1e100

Indicators = dict[str, "pd.Series[float]"]
"""Series sorted by name. Each has its own dates, oldest first, and no missing value."""


def to_indicators(columns: list[RawSeries]) -> Indicators:
    if not 0 < len(columns) <= MAX_INDICATORS:
        raise PriceError(f"there are {len(columns)} indicators; give 1 to {MAX_INDICATORS}")
    indicators = {}
    for raw in columns:
        name = "indicator" if raw.values.name is None else str(raw.values.name)
        values = raw.clean()
        if name in indicators:
            raise PriceError(f"two indicators are named {name!r}")
        if not values.abs().max() < _MAX_VALUE:
            raise PriceError(f"the indicator {name!r} needs values, all under {_MAX_VALUE}")
        indicators[name] = values.set_axis(to_local_dates(values.index))
    return dict(sorted(indicators.items()))
