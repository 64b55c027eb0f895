"""Simulates the volatility model, with each drawn return feeding back into the volatility."""

import numpy as np

from hmmapps.regimes.model.features import (
    FAST_HALF_LIFE,
    LONG_HALF_LIFE,
    MAX_SHOCK,
    MEAN_ABS_TO_STD,
    SLOW_HALF_LIFE,
)
from hmmapps.regimes.model.kernels.averages import to_decay
from hmmapps.regimes.model.volatility.chain import Filtered, VolatilityChain
from hmmapps.regimes.model.volatility.regressors import FAST, LONG, MEAN_ABS_SHOCK, RANGES, SHOCKS
from hmmcore.arrays import Floats

_RATES = 1 - np.array([[to_decay(h)] for h in (LONG_HALF_LIFE, SLOW_HALF_LIFE, FAST_HALF_LIFE)])


def simulate_returns(
    chain: VolatilityChain, filtered: Filtered, horizon: int, n_paths: int, rng: np.random.Generator
) -> Floats:
    """Draw the returns (n_paths, horizon) that follow the series, whose last rows were `filtered`.

    Ranges are drawn from their recent relation to the returns. An indicator's effect fades.
    """
    regressors, features = chain.regressors, chain.regressors.features
    slope, error = regressors.regress_surprises(len(regressors.of_scale))
    logs = features.long_log_volatility, features.slow_log_volatility, features.fast_log_volatility
    long, slow, fast = means = np.exp([np.full(n_paths, each[-1]) for each in logs])
    of_scale, decays = np.tile(regressors.of_scale[-1:].T, n_paths), regressors.decays[:, None]
    states = rng.choice(chain.states.n_states, n_paths, p=filtered.predicted[-1])
    centres, returns = np.full(n_paths, filtered.centres[-1]), np.empty((horizon, n_paths))
    drift_errors = rng.normal(0, chain.drift_error, n_paths)
    for drawn in returns:
        scales = slow * np.exp(chain.scale_weights @ of_scale)
        drawn[:] = centres + scales * (chain.states.sample(states, rng) + drift_errors)
        shocks = (drawn / fast).clip(-MAX_SHOCK, MAX_SHOCK)
        sizes = np.abs(shocks) - MEAN_ABS_SHOCK
        surprises = rng.normal(slope * sizes, error)
        states = chain.draw_successors(states, np.column_stack([shocks, sizes, surprises]), rng)
        means += _RATES * (MEAN_ABS_TO_STD * np.abs(drawn) - means)
        of_scale *= decays
        of_scale[SHOCKS] += (1 - decays[SHOCKS]) * shocks
        of_scale[RANGES] += (1 - decays[RANGES]) * surprises
        of_scale[FAST], of_scale[LONG] = np.log(fast / slow), np.log(long / slow)
        centres = chain.p.autocorrelation * shocks * fast
    return returns.T
