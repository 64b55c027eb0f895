"""Several price series together: their names, and the days that they share."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import count

import pandas as pd

from hmmapps import BadInputError, say
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.history import FEWEST_PRICES
from hmmapps.regimes.model.settings import Settings

MOST_JOINT_RETURNS = 20  # A state has a covariance for each pair of series.


def named_apart(series: Iterable["pd.Series[float]"]) -> Iterator["pd.Series[float]"]:
    """Each with a name that is text, and that no other has."""
    taken: set[str] = set()
    for prices in series:
        given = "prices" if prices.name is None else str(prices.name)
        names = (f"{given} ({n})" if n > 1 else given for n in count(1))
        name = next(name for name in names if name not in taken)
        taken.add(name)
        yield prices.rename(name)


def on_shared_days(
    series: Sequence["pd.Series[float]"], settings: Settings
) -> list["pd.Series[float]"]:
    if len(series) < 2:
        raise BadInputError("a joint model needs two or more series")
    if settings.method != "trend" and len(series) > MOST_JOINT_RETURNS:
        raise BadInputError(
            f"the limit for a joint {settings.method} model is {MOST_JOINT_RETURNS} series"
        )
    days = [local_days(prices.index) for prices in series]
    shared = reduce(pd.DatetimeIndex.intersection, days)
    if len(shared) < FEWEST_PRICES:
        raise BadInputError(
            f"the series share {len(shared)} dates, and a joint label needs {FEWEST_PRICES}"
        )
    if len(shared) < max(map(len, days)):
        say(f"the joint model uses the {len(shared):,} dates on which every series has a price")
    return [prices[own.isin(shared)] for prices, own in zip(series, days, strict=True)]
