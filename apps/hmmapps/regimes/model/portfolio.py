"""Several series as one: a portfolio's value, and their covariances in each regime."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmcore.arrays import Floats

PORTFOLIO = "portfolio"
_MAX_LEVERAGE = 20


def combine_series(
    group: Sequence["pd.Series[float]"], weights: Sequence[float] | Mapping[str, float] | None
) -> "pd.Series[float]":
    """Return a portfolio that is rebalanced in each period, from 100, or a weighted sum of levels.

    Without `weights`, the series count equally. What they leave of 1 is cash, which earns nothing.
    """
    first, values = group[0], np.column_stack(group)
    ordered = np.full(len(group), 1 / len(group)) if weights is None else _order(group, weights)
    if get_quantity(first) == LEVELS:
        combined = values @ ordered
    else:
        growth = 1 + (values[1:] / values[:-1] - 1) @ _check_fractions(ordered)
        if (growth <= 0).any():
            day = first.index[1 + int(np.argmax(growth <= 0))]
            raise BadInputError(
                f"with these --weights, the portfolio is wiped out on {day:%Y-%m-%d}"
            )
        combined = 100 * np.append(1, growth).cumprod()
    portfolio = pd.Series(combined, first.index, name=PORTFOLIO)
    portfolio.attrs = {key: value for key, value in first.attrs.items() if key != "bars"}
    return portfolio


class Covariances(dict[str, pd.DataFrame]):
    """By regime. pandas copies and compares `attrs`, so this is its own copy and equal."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return self is other


def estimate_covariances(returns: pd.DataFrame, labels: NDArray[np.object_]) -> Covariances:
    """Return the covariances of the periods that followed each label, if there were two or more."""
    following = returns.iloc[1:].groupby(labels[:-1])
    return Covariances({str(regime): rows.cov() for regime, rows in following if len(rows) > 1})


def _order(
    group: Sequence["pd.Series[float]"], weights: Sequence[float] | Mapping[str, float]
) -> Floats:
    names = [str(prices.name) for prices in group]
    if PORTFOLIO in names:
        raise BadInputError(f"with --weights, no series may be named {PORTFOLIO}")
    if isinstance(weights, Mapping):
        if set(weights) != set(names):
            raise BadInputError(f"--weights must name each of the series: {', '.join(names)}")
        weights = [weights[name] for name in names]
    if len(weights) != len(names):
        raise BadInputError(f"--weights has {len(weights)} numbers for {len(names)} series")
    if not any(weights):
        raise BadInputError("--weights are all zero")
    return np.array(weights, float)


def _check_fractions(weights: Floats) -> Floats:
    fractions = weights / 100 if np.isclose(weights.sum(), 100, atol=0.5) else weights
    if np.abs(fractions).sum() > _MAX_LEVERAGE:
        raise BadInputError(
            "give --weights as fractions of the whole, or as percentages that sum to 100"
        )
    return fractions
