"""Volatility and value at risk of a predictive distribution that is a mixture over states."""

from typing import NamedTuple

import numpy as np

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.model.features import Floats

with lazy_imports():
    from scipy import special

RISK_LEVELS = (0.05, 0.01)

_GRID = np.linspace(0, 1, 64) ** 2


class Forecasts(NamedTuple):
    """One-step forecasts for T rows, in percent log returns.

    Attributes:
        log_scores: (T,) The log density of each row's return, as forecast one row earlier.
        volatility: (T,) The standard deviation of the next row's return.
        quantiles: (T, levels) The quantiles of the next row's return at `RISK_LEVELS`.
    """

    log_scores: Floats
    volatility: Floats
    quantiles: Floats


def compute_mixture_risk(
    weights: Floats, means: Floats, scales: Floats, dof: Floats
) -> tuple[Floats, Floats]:
    """The standard deviations (T,) and quantiles (T, levels) of T Student-t mixtures.

    The mixtures have the `weights` (T, K), and share K components with the other parameters (K,).
    """
    variances = scales**2 * dof / np.where(dof > 2, dof - 2, np.nan)
    deviations = np.sqrt((weights * (variances + means**2)).sum(1) - (weights * means).sum(1) ** 2)
    quantiles, rows = np.empty((len(weights), len(RISK_LEVELS))), np.arange(len(weights))
    for column, level in enumerate(RISK_LEVELS):
        # A mixture's quantile lies among those of its components, so one grid serves every row.
        own = means + scales * special.stdtrit(dof, level)
        grid = own.max() - _GRID * (np.ptp(own) + 1e-9 * scales.min())
        cdf = np.einsum("tk,gk->tg", weights, special.stdtr(dof, (grid[:, None] - means) / scales))
        after = (cdf > level).sum(axis=1).clip(1, len(grid) - 1)
        high, low = np.log(cdf[rows, after - 1]), np.log(cdf[rows, after])
        fraction = ((high - np.log(level)) / np.maximum(high - low, 1e-300)).clip(0, 1)
        quantiles[:, column] = grid[after - 1] + fraction * (grid[after] - grid[after - 1])
    return deviations, quantiles
