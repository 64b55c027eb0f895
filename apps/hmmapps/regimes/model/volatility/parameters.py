"""The volatility model's parameters, and their prior."""

from typing import NamedTuple

import numpy as np

from hmmapps.regimes.data.choices import LEVELS, Quantity
from hmmapps.regimes.model.volatility.regressors import INDICATOR_HALF_LIVES
from hmmcore.arrays import Floats


class Parameters(NamedTuple):
    """The parameters, each on an unconstrained scale. The indicators' weights follow them.

    Attributes:
        move_log_odds: The log odds of moving to a given neighbour against staying, in the middle.
        mean_reversion: How much the state's level shifts those log odds towards the middle.
        leverage: What a unit shock adds to the log odds of moving up.
        size_effect: What a unit absolute shock adds to them.
        range_effect: What a unit surprise in the day's range adds to them.
        log_scale: The log scale midway between the states, relative to the moving volatility.
        log_range: The log of how far the top state's log scale lies above that.
        log_excess_dof: The log of the degrees of freedom above two.
        skew: The inverse hyperbolic tangent of the skew.
        drift: The mean standardised return of a trading day.
        autocorrelation: The AR(1) coefficient of returns.
        fast_weight: The weight of the fast moving volatility against the slow one.
        weekend_power: The power of the days to the next price by which volatility grows.
        long_weight: The weight of the long-run volatility against the slow one.
        shock_days, shock_weeks: What the mean shock of that span adds to the log scale.
        range_day, range_week, range_month: The same for the mean surprise in the range.
    """

    move_log_odds: float = 0.0
    mean_reversion: float = 0.0
    leverage: float = 0.0
    size_effect: float = 0.0
    range_effect: float = 0.0
    log_scale: float = 0.0
    log_range: float = 0.0
    log_excess_dof: float = 0.0
    skew: float = 0.0
    drift: float = 0.0
    autocorrelation: float = 0.0
    fast_weight: float = 0.0
    weekend_power: float = 0.0
    long_weight: float = 0.0
    shock_days: float = 0.0
    shock_weeks: float = 0.0
    range_day: float = 0.0
    range_week: float = 0.0
    range_month: float = 0.0


N_OWN, PER_INDICATOR = len(Parameters._fields), len(INDICATOR_HALF_LIVES)
TRANSITION_WEIGHTS = slice(
    Parameters._fields.index("leverage"), Parameters._fields.index("log_scale")
)
SCALE_WEIGHTS = slice(Parameters._fields.index("fast_weight"), None)
MAX_Z = 5.0  # How many of its standard deviations a parameter may lie from the prior's mean.

# Independent Gaussians, as mean and standard deviation: round figures for all classes of asset.
_PRIOR = {
    "move_log_odds": (-2.5, 0.8),
    "mean_reversion": (1.0, 0.35),
    "leverage": (-0.65, 0.6),
    "size_effect": (-0.4, 0.35),
    "range_effect": (0.7, 0.3),
    "log_scale": (-0.08, 0.1),
    "log_range": (-0.05, 0.15),
    "log_excess_dof": (2.0, 0.6),
    "skew": (-0.07, 0.08),
    "drift": (0.025, 0.02),
    "autocorrelation": (-0.02, 0.035),
    "fast_weight": (0.3, 0.15),
    "weekend_power": (0.02, 0.075),
    "long_weight": (0.15, 0.07),
    "shock_days": (-0.05, 0.05),
    "shock_weeks": (-0.1, 0.2),
    "range_day": (0.08, 0.06),
    "range_week": (0.4, 0.2),
    "range_month": (0.6, 0.4),
}
_DIRECTED = ("leverage", "skew", "drift", "shock_days", "shock_weeks")
_INDICATOR_STD = 0.15


def make_prior(quantity: Quantity, n_indicators: int) -> tuple[Floats, Floats]:
    """The means and standard deviations of all parameters. Levels have no favoured direction."""
    rows = [
        (0.0, _PRIOR[name][1]) if quantity == LEVELS and name in _DIRECTED else _PRIOR[name]
        for name in Parameters._fields
    ]
    means, deviations = np.array(rows + [(0.0, _INDICATOR_STD)] * PER_INDICATOR * n_indicators).T
    return means, deviations
