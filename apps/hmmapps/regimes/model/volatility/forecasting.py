"""The volatility model's forecasts, for the next period and for a horizon."""

from functools import partial

import numpy as np

from hmmapps.regimes.model.features import MAX_SHOCK, SLOW_HALF_LIFE
from hmmapps.regimes.model.horizons.sums import compute_sum_risk
from hmmapps.regimes.model.kernels.averages import to_decay
from hmmapps.regimes.model.risk import Forecasts, Risk, compute_mixture_risk
from hmmapps.regimes.model.volatility.chain import Filtered, VolatilityChain
from hmmapps.regimes.model.volatility.regressors import FAST, MEAN_ABS_SHOCK, RANGES, SHOCKS
from hmmcore.arrays import Floats


def forecast(chain: VolatilityChain, filtered: Filtered, rows: slice, horizon: int) -> Forecasts:
    """The forecasts of the `rows` that were `filtered`."""
    risk = compute_mixture_risk(filtered.predicted, chain.states)
    columns = risk.rescale(filtered.centres, filtered.scales).to_columns()
    if horizon > 1:
        columns |= _forecast_sum(chain, filtered, rows, horizon).to_columns("_horizon")
    return {"log_score": filtered.log_scores, **columns}


def _forecast_sum(chain: VolatilityChain, filtered: Filtered, rows: slice, horizon: int) -> Risk:
    """Scale the risk of the chain's sum by the expected course of the moving volatility."""
    regressors = chain.regressors
    matrices = partial(_compute_matrices, chain, *regressors.regress_surprises(rows.start), horizon)
    risk = compute_sum_risk(filtered.predicted, chain.states, matrices, horizon, chain.drift_error)
    fading = 1 - (regressors.decays ** np.arange(horizon)[:, None]).mean(axis=0)
    scales = filtered.scales / np.exp(regressors.of_scale[rows] @ (chain.scale_weights * fading))
    # Through the AR(1) term, each return echoes in those that follow it.
    echoes = np.cumsum(chain.p.autocorrelation ** np.arange(horizon))
    return risk.rescale(filtered.centres * echoes[-1], scales * np.sqrt(np.mean(echoes**2)))


def _compute_matrices(
    chain: VolatilityChain, slope: float, error: float, horizon: int, x: Floats
) -> Floats:
    """The transition matrices (G, K, K) after standardised returns `x`, within a horizon.

    A return also shifts the moving volatility. A second transition with that shift's mean and
    variance stands in for it, so that the states alone hold what returns do to volatility.
    """
    p, weights, decays = chain.p, chain.scale_weights, chain.regressors.decays
    shocks = x.clip(-MAX_SHOCK, MAX_SHOCK)
    sizes = np.abs(shocks) - MEAN_ABS_SHOCK
    covariate = np.column_stack([shocks, sizes, slope * sizes]) @ chain.transition_weights
    transitions, lags = chain.make_transitions(), np.arange(horizon - 1)
    pairs, persistence = lags[::-1] + 1, np.sort(np.linalg.eigvals(transitions.base).real)[-2]

    def respond(decay: Floats) -> Floats:
        """The shift of state that affects the later returns as much as a moving mean's does."""
        lasting = decay[:, None] ** lags @ pairs / (persistence**lags @ pairs)
        return np.asarray((1 - decay) * lasting)

    slow, fast = respond(np.array([to_decay(SLOW_HALF_LIFE), decays[FAST]]))
    responses = weights * respond(decays)
    by_size = ((1 - p.fast_weight - p.long_weight) * slow + p.fast_weight * fast) / MEAN_ABS_SHOCK
    by_range, spacing = responses[RANGES].sum(), np.diff(np.log(chain.states.scales[:2]))
    shifts = (responses[SHOCKS].sum() * shocks + (by_size + slope * by_range) * sizes) / spacing
    shifts = shifts.clip(-1, 1)
    squares = (shifts**2 + (by_range * error / spacing) ** 2).clip(np.abs(shifts), 1)
    n = chain.states.n_states
    neighbours = np.eye(n)[(np.arange(n) + np.array([[-1], [0], [1]])).clip(0, n - 1)]
    probabilities = np.column_stack([(squares - shifts) / 2, 1 - squares, (squares + shifts) / 2])
    return np.asarray(transitions.at(covariate) @ np.tensordot(probabilities, neighbours, 1))
