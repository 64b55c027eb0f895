"""Volatility and value at risk of a forecast that is a mixture over states."""

from typing import NamedTuple

import numpy as np

from hmmapps.regimes.model.features import Floats

RISK_LEVELS = (0.05, 0.01)

_GRID = np.linspace(0, 1, 64) ** 2


class Forecasts(NamedTuple):
    """In percent log returns, for some rows."""

    log_scores: Floats
    """Of each row's return, as forecast the step before."""
    volatility: Floats
    quantiles: Floats
    """These two are for the step after each row. Quantiles have a column for each risk level."""


def spread_of(shares: Floats, means: Floats, scales: Floats, dof: Floats) -> tuple[Floats, Floats]:
    """Deviations and quantiles of Student-t mixtures, with a row of `shares` for each."""
    from scipy.special import stdtr, stdtrit

    variances = scales**2 * dof / np.where(dof > 2, dof - 2, np.nan)
    deviations = np.sqrt((shares * (variances + means**2)).sum(1) - (shares * means).sum(1) ** 2)
    quantiles, rows = np.empty((len(shares), len(RISK_LEVELS))), np.arange(len(shares))
    for column, level in enumerate(RISK_LEVELS):
        # A mixture's quantile lies among those of its parts, so one table serves every row.
        own = means + scales * stdtrit(dof, level)
        grid = own.max() - _GRID * (np.ptp(own) + 1e-9 * scales.min())
        below = np.einsum("tk,gk->tg", shares, stdtr(dof, (grid[:, None] - means) / scales))
        after = (below > level).sum(axis=1).clip(1, len(grid) - 1)
        high, low = np.log(below[rows, after - 1]), np.log(below[rows, after])
        part = (high - np.log(level)) / np.maximum(high - low, 1e-300)
        quantiles[:, column] = grid[after - 1] + part.clip(0, 1) * (grid[after] - grid[after - 1])
    return deviations, quantiles
