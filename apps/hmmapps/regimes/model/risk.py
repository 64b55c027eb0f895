"""Volatility, value at risk and expected shortfall of a mixture over states."""

from typing import NamedTuple

import numpy as np

from hmmapps import BadInputError
from hmmapps.regimes.data.frequency import is_daily
from hmmcore import SkewedStudentT
from hmmcore.arrays import Floats

RISK_LEVELS = (0.05, 0.01)
RISK_NAMES = ("volatility", "var_95", "var_99", "es_95", "es_99")
MAX_HORIZON = 252

Forecasts = dict[str, Floats]
"""The daily table's columns of forecasts, by name and in its order."""

_LEVELS = np.array(RISK_LEVELS)
_GRID = 1 - np.linspace(1, 0, 64) ** 2


class Risk(NamedTuple):
    """The distributions of T future returns.

    Attributes:
        deviations: (T,) The standard deviations.
        quantiles: (T, levels) The quantiles at `RISK_LEVELS`.
        tail_means: (T, levels) The mean return below each quantile.
    """

    deviations: Floats
    quantiles: Floats
    tail_means: Floats

    def rescale(self, centres: Floats, scales: Floats) -> "Risk":
        """The risk of `centres + scales * returns`, each (T,)."""
        quantiles, tail_means = (centres[:, None] + scales[:, None] * each for each in self[1:])
        return Risk(scales * self.deviations, quantiles, tail_means)

    def to_columns(self, suffix: str = "") -> Forecasts:
        columns = self.deviations, *-self.quantiles.T, *-self.tail_means.T
        return {name + suffix: column for name, column in zip(RISK_NAMES, columns, strict=True)}


def check_horizon(horizon: int, periods_per_year: float) -> None:
    """Beyond a year, the assumed error in the drift would swamp the rest."""
    longest = MAX_HORIZON if is_daily(periods_per_year) else max(round(1.05 * periods_per_year), 1)
    if type(horizon) is not int or not 1 <= horizon <= longest:
        raise BadInputError(f"--horizon {horizon}: give 1 to {longest} periods, or about a year")


def name_forecasts(horizon: int) -> list[str]:
    return ["log_score", *RISK_NAMES, *(f"{name}_horizon" for name in RISK_NAMES if horizon > 1)]


def compute_moments(states: SkewedStudentT) -> tuple[Floats, Floats]:
    """Each state's mean and mean square, (K,). The degrees of freedom must be above two."""
    means, dof = states.expected_value(), states.dof
    assert means is not None
    about_mode = states.scales**2 * (1 + 3 * states.skews**2) * dof / (dof - 2)
    return means, about_mode + (2 * means - states.modes) * states.modes


def compute_mixture_risk(weights: Floats, states: SkewedStudentT) -> Risk:
    """The risk of T mixtures, with the `weights` (T, K), of the same K distributions."""
    means, squares = compute_moments(states)
    grid = make_grid(states.quantiles(_LEVELS), states.scales.min())
    cdf = states.cumulative(grid.ravel())[..., 0]
    # Integrating by parts gives E[X - mode; X < x] from the density, and a constant above the mode.
    distances, dof = grid.reshape(-1, 1) - states.modes, states.dof
    sides = states.scales * (1 + np.sign(distances) * states.skews)
    densities = np.exp(states.log_density(grid.ravel()))
    partial = (means - states.modes) * (distances > 0)
    partial -= densities * (dof * sides**2 + distances**2) / (dof - 1)
    shape = (*grid.shape, -1)
    tails = find_tails(
        weights, grid, cdf.reshape(shape), (distances * cdf - partial).reshape(shape)
    )
    return Risk(np.sqrt(weights @ squares - (weights @ means) ** 2), *tails)


def make_grid(quantiles: Floats, scale: float) -> Floats:
    """Rising points (levels, G) that span the states' `quantiles` (levels, K).

    A mixture's quantile lies among those of its components, so one grid serves every row.
    """
    lowest = quantiles.min(axis=1, keepdims=True)
    return np.asarray(lowest + _GRID * (np.ptp(quantiles, axis=1, keepdims=True) + 1e-9 * scale))


def find_tails(weights: Floats, grid: Floats, cdf: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """Interpolate the quantiles and tail means (T, levels) of mixtures with `weights` (T, K).

    Args:
        weights: (T, K) The states' probabilities.
        grid: (levels, G) The points x, from `make_grid`.
        cdf: (levels, G, K) Each state's P(X < x).
        gaps: (levels, G, K) Each state's E[max(x - X, 0)].
    """
    mixed = weights @ cdf.swapaxes(1, 2)
    levels, rows = np.ogrid[: len(_LEVELS), : len(weights)]
    after = (mixed < _LEVELS[:, None, None]).sum(axis=2).clip(1, grid.shape[1] - 1)
    low, high = (np.log(mixed[levels, rows, at].clip(min=1e-300)) for at in (after - 1, after))
    fractions = ((np.log(_LEVELS)[:, None] - low) / np.maximum(high - low, 1e-300)).clip(0, 1)
    below = grid[levels, after - 1]
    steps = fractions * (grid[levels, after] - below)
    gap = np.einsum("ltk,tk->lt", gaps[levels, after - 1], weights)
    gap += steps * (np.exp(low) + _LEVELS[:, None]) / 2
    return (below + steps).T, (below + steps - gap / _LEVELS[:, None]).T
