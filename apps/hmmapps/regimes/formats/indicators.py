"""Reads dated indicators, from a file or from pandas."""

import pandas as pd

from hmmapps import Source
from hmmapps.io.sources import is_name
from hmmapps.io.tables.numerals import DecimalMark
from hmmapps.regimes.formats.choices import DateOrder
from hmmapps.regimes.formats.errors import PriceError, faults_of
from hmmapps.regimes.formats.files import read_columns
from hmmapps.regimes.formats.quotes import Quotes, local_days, quotes_of_series

MOST_INDICATORS = 10
_LARGEST = 1e100

Indicators = dict[str, "pd.Series[float]"]
"""In the order of their names. Each has its own days, oldest first, and no missing value."""


def read_indicators(
    given: object, date_order: DateOrder | None = None, decimal: DecimalMark | None = None
) -> Indicators:
    """Every column of numbers is one."""
    if given is None:
        return {}
    if is_name(given):
        with faults_of(source := Source(given)):
            return _by_name(read_columns(source, list, date_order, decimal, None))
    columns = [own for _, own in given.items()] if isinstance(given, pd.DataFrame) else [given]
    try:
        return _by_name([quotes_of_series(column, None) for column in columns])
    except PriceError as error:
        raise PriceError(f"indicators: {error}") from error


def _by_name(columns: list[Quotes]) -> Indicators:
    if not 0 < len(columns) <= MOST_INDICATORS:
        raise PriceError(f"there are {len(columns)} indicators; give 1 to {MOST_INDICATORS}")
    found = {}
    for quotes in columns:
        name = "indicator" if quotes.values.name is None else str(quotes.values.name)
        values = quotes.by_day()
        if name in found:
            raise PriceError(f"two indicators are named {name!r}")
        if not values.abs().max() < _LARGEST:
            raise PriceError(f"the indicator {name!r} needs values, all under {_LARGEST}")
        found[name] = values.set_axis(local_days(values.index))
    return dict(sorted(found.items()))
