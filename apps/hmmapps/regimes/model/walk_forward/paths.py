"""Simulates future prices from today's state."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hmmapps import BadInputError
from hmmapps.regimes.data.choices import LEVELS
from hmmapps.regimes.data.indicators import Indicators
from hmmapps.regimes.data.panel import align_dates
from hmmapps.regimes.model.covariates import make_covariates
from hmmapps.regimes.model.features import compute_features
from hmmapps.regimes.model.regime_model import RegimeModel
from hmmapps.regimes.model.risk import check_horizon
from hmmapps.regimes.model.settings import Settings
from hmmapps.regimes.model.walk_forward.estimates import Estimates
from hmmcore.arrays import Floats

MAX_PATHS = 100_000
_MAX_LOG = 700  # Centuries of simulated years could overflow.


def simulate_paths(
    given: Sequence["pd.Series[float]"],
    saved: RegimeModel | None,
    settings: Settings,
    indicators: Indicators,
    horizon: int,
    n_paths: int,
    seed: int | None,
) -> Floats:
    """Draw future prices or levels from the model behind the daily table's last row.

    Args:
        given: One price series, or all those of a joint `gaussian` or `student-t` model.
        saved: A model for the days after its training data.
        settings: The user's options, which may be unresolved.
        indicators: The exogenous indicators, if any.
        horizon: The number of periods.
        n_paths: The number of paths.
        seed: The same seed gives the same paths.

    Returns:
        (n_paths, horizon), with a last axis in the order of the series if there are several.
    """
    if type(n_paths) is not int or not 1 <= n_paths <= MAX_PATHS:
        raise BadInputError(f"paths={n_paths}: give 1 to {MAX_PATHS:,}")
    if not (seed is None or (type(seed) is int and seed >= 0)):
        raise BadInputError(f"seed={seed}: give a whole number from 0")
    settings = settings.resolve(saved.settings if saved else None)
    group = given
    if settings.is_multivariate:
        group = saved.order_series(given) if saved else given
        settings.check_joint_size(len(group))
    elif len(given) != 1:
        raise BadInputError("only a joint gaussian or student-t model simulates several series")
    order = np.argsort([[*map(id, given)].index(id(each)) for each in group], kind="stable")
    features = [compute_features(each) for each in (align_dates(group) if group[1:] else group)]
    if saved is not None:
        saved.check_series(features)
    check_horizon(horizon, features[0].periods_per_year)
    days = features[0].days
    if any(each.first_forecast >= len(days) for each in features):
        raise BadInputError("a level that has never moved has no scale to simulate with")
    covariates = make_covariates(days, indicators, settings.lag)
    estimates = Estimates(features, settings, saved, covariates, len(days) - 1)
    returns = estimates.simulate(horizon, n_paths, np.random.default_rng(seed))
    values = (returns.cumsum(axis=1) + [each.values[-1] for each in features])[..., order]
    is_levels = features[0].quantity == LEVELS
    paths = values if is_levels else np.exp((values / 100).clip(-_MAX_LOG, _MAX_LOG))
    return np.asarray(paths if group[1:] else paths[..., 0])
