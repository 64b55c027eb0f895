"""The covariates of the volatility model. Each is zero when it has nothing to say."""

from dataclasses import dataclass

import numpy as np

from hmmapps.regimes.model.features import FAST_HALF_LIFE, SLOW_HALF_LIFE, Features
from hmmapps.regimes.model.kernels.averages import average_past, to_decay
from hmmcore.arrays import Floats

MEAN_ABS_SHOCK = 0.75
SHOCK_HALF_LIVES, RANGE_HALF_LIVES, INDICATOR_HALF_LIVES = (2, 12), (1, 5, 25), (3, 60)
_MAX_RANGE = 4.0  # In fast volatilities.
_MIN_RANGES, _RECENT_ROWS = 10, 252

# Columns of `Regressors.of_scale`.
FAST, LONG, SHOCKS, RANGES = 0, 2, slice(3, 5), slice(5, 8)


@dataclass(frozen=True)
class Regressors:
    """What each of T rows knows about the next return's volatility.

    Attributes:
        features: The series' features.
        of_scale: (T, C) The covariates of the log scale, in the order of `Parameters`.
        decays: (C,) The fraction of each that is expected to be left a period later.
        of_transitions: (T, 3) Those of the transitions: the shock, its size, and the range's.
        n_indicators: How many indicators there are among the former.
    """

    features: Features
    of_scale: Floats
    decays: Floats
    of_transitions: Floats
    n_indicators: int

    def regress_surprises(self, end: int) -> tuple[float, float]:
        """The slope of the range's surprise on the shock's size before `end`, and its error."""
        _, sizes, surprises = self.of_transitions[max(end - _RECENT_ROWS, 0) : end].T
        slope = sizes @ surprises / max(sizes @ sizes, 1.0)
        return float(slope), float(np.std(surprises - slope * sizes))


def make_regressors(features: Features, covariates: Floats | None) -> Regressors:
    """`covariates` (T, indicators) are from `make_covariates`."""
    slow, shocks = features.slow_log_volatility, features.shocks
    surprises = _compute_range_surprises(features)
    columns = [
        (features.fast_log_volatility - slow, to_decay(FAST_HALF_LIFE)),
        (features.weekend_effect, 0.0),
        (features.long_log_volatility - slow, 1.0),
        *((_smooth(shocks, h), to_decay(h)) for h in SHOCK_HALF_LIVES),
        *((_smooth(surprises, h), to_decay(h)) for h in RANGE_HALF_LIVES),
    ]
    for z_scores in () if covariates is None else covariates.T:
        # The moving volatility has absorbed an indicator's level, so its recent change counts.
        known = np.where(z_scores == 0, np.nan, z_scores)
        for half_life in INDICATOR_HALF_LIVES:
            change = np.nan_to_num(known - average_past(known, half_life))
            columns.append((change, to_decay(half_life)))
    of_scale, decays = zip(*columns, strict=True)
    of_transitions = np.column_stack([shocks, np.abs(shocks) - MEAN_ABS_SHOCK, surprises])
    n_indicators = 0 if covariates is None else covariates.shape[1]
    return Regressors(
        features, np.column_stack(of_scale), np.array(decays), of_transitions, n_indicators
    )


def _smooth(values: Floats, half_life: float) -> Floats:
    """An exponentially weighted mean that starts from zero."""
    weights = 1 - to_decay(half_life) ** np.arange(1, len(values) + 1).clip(max=40 * half_life)
    return np.asarray(average_past(values, half_life) * weights)


def _compute_range_surprises(features: Features) -> Floats:
    """How much larger each day's range was than its return, both in fast volatilities.

    Ranges are scaled to the returns' recent mean size, so a vendor's habits cancel out.
    """
    before = np.exp(np.r_[np.nan, features.fast_log_volatility[:-1]])
    ranges = np.minimum(features.range_volatility / before, _MAX_RANGE)
    sizes = np.where(np.isnan(ranges), np.nan, np.abs(features.shocks))
    mean_size, mean_range = (average_past(x, SLOW_HALF_LIFE, _MIN_RANGES) for x in (sizes, ranges))
    return np.asarray(np.nan_to_num(ranges * mean_size / mean_range - sizes))
