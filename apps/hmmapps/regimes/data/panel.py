"""A panel of several price series: unique names, and alignment on their common dates."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import count

import pandas as pd

from hmmapps import BadInputError, say
from hmmapps.regimes.data.choices import get_quantity
from hmmapps.regimes.data.frequency import to_local_dates
from hmmapps.regimes.data.history import MIN_PRICES


def name_uniquely(series: Iterable["pd.Series[float]"]) -> Iterator["pd.Series[float]"]:
    """Give each series a string as its name, numbering repeats: `SPY`, `SPY (2)`."""
    taken: set[str] = set()
    for prices in series:
        given = f"{get_quantity(prices).value}s" if prices.name is None else str(prices.name)
        names = (f"{given} ({n})" if n > 1 else given for n in count(1))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        yield prices.rename(name)


def align_dates(series: Sequence["pd.Series[float]"]) -> list["pd.Series[float]"]:
    """Keep the dates on which every series has a price."""
    days = [to_local_dates(prices.index) for prices in series]
    common = reduce(pd.DatetimeIndex.intersection, days)
    if len(common) < MIN_PRICES:
        raise BadInputError(
            f"the series share {len(common)} dates, and a joint label needs {MIN_PRICES}"
        )
    spans = [own[(own >= common[0]) & (own <= common[-1])] for own in days]
    fewest, most = min(map(len, spans)), max(map(len, spans))
    if most > 2 * fewest and len(common) < 0.95 * fewest:
        raise BadInputError(
            "the series are sampled at different frequencies, and on different dates; "
            "resample them alike for a joint label"
        )
    if len(common) < max(map(len, days)):
        word = get_quantity(series[0]).value
        say(f"the joint model uses the {len(common):,} dates on which every series has a {word}")
    return [prices[own.isin(common)] for prices, own in zip(series, days, strict=True)]
