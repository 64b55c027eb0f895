"""The default method's HMM of risk: a discretised stochastic volatility model with leverage.

Returns, less an AR(1) term and divided by a moving volatility, are Student-t with a scale set by
one of ten ordered volatility states. The state moves only to a neighbour and reverts to the middle.
A negative return makes a move up more likely, which is the leverage effect.

The parameters are learnt recursively, by one Gauss-Newton (BHHH) step for each window, so the work
is linear in the length of the history.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmapps.regimes.data.choices import LEVELS, PRICES
from hmmapps.regimes.data.frequency import TRADING_DAYS_PER_YEAR
from hmmapps.regimes.model.features import Features, Floats
from hmmapps.regimes.model.horizons.sums import compute_sum_risk
from hmmapps.regimes.model.risk import Forecasts, compute_mixture_risk
from hmmcore import HMM, Logistic, SkewedStudentT, StudentT

_LEVELS = np.linspace(-1, 1, 10)  # The states' log volatilities, before scaling.
_UP, _DOWN = np.eye(len(_LEVELS), k=1), np.eye(len(_LEVELS), k=-1)
_MEAN_ABS_SHOCK = 0.75
_BURN_IN = 80  # Rows before a window, in which the filter forgets its uniform start.
_YEARLY_DISCOUNT = 0.85
_FINITE_DIFFERENCE, _MAX_Z = 1e-4, 5.0  # In the prior's standard deviations.


class Parameters(NamedTuple):
    """The model's parameters, each on an unconstrained scale.

    Attributes:
        log_scale: The log scale midway between the states, relative to the moving volatility.
        log_range: The log of how far the top state's log scale lies above that.
        log_excess_dof: The log of the degrees of freedom above two.
        drift: The mean standardised return of a trading day.
        autocorrelation: The AR(1) coefficient of returns.
        fast_weight: The weight of the fast moving volatility against the slow one.
        weekend_power: The power of the days to the next price by which volatility grows.
        move_log_odds: The log odds of moving to a given neighbour against staying, in the middle.
        mean_reversion: How much the state's level shifts those log odds towards the middle.
        leverage: What a unit shock adds to the log odds of moving up.
        size_effect: What a unit absolute shock adds to them.
    """

    log_scale: float
    log_range: float
    log_excess_dof: float
    drift: float
    autocorrelation: float
    fast_weight: float
    weekend_power: float
    move_log_odds: float
    mean_reversion: float
    leverage: float
    size_effect: float


# Independent Gaussian priors: round figures for shares, indices and oil.
PRIOR_MEAN = np.array(Parameters(-0.05, 0.0, 2.0, 0.04, 0.0, 0.1, 0.04, -2.5, 1.0, -1.1, -0.4))
PRIOR_STD = np.array(Parameters(0.1, 0.2, 0.5, 0.02, 0.05, 0.15, 0.05, 0.6, 0.5, 0.4, 0.25))
# Levels have no favoured direction.
_PRIOR_MEANS = {
    PRICES: PRIOR_MEAN,
    LEVELS: np.array(Parameters(*PRIOR_MEAN)._replace(drift=0, leverage=0)),
}


@dataclass(frozen=True)
class VolatilityModel:
    """A quadratic approximation of the log-likelihood so far: g'z - z'Hz / 2.

    Here z = (parameters - PRIOR_MEAN) / PRIOR_STD. The approximations of several series add.

    Attributes:
        gradient: (11,) g, the gradient at z = 0.
        information: (11, 11) H, the sum of outer products of each row's gradient.
    """

    gradient: Floats
    information: Floats

    @classmethod
    def from_prior(cls) -> "VolatilityModel":
        n = len(PRIOR_MEAN)
        return cls(np.zeros(n), np.zeros((n, n)))

    @property
    def _posterior_mode(self) -> Floats:
        z = np.linalg.solve(self.information + np.eye(len(PRIOR_MEAN)), self.gradient)
        return np.asarray(z.clip(-_MAX_Z, _MAX_Z))

    def forecast(
        self, features: Features, first: int, end: int, horizon: int
    ) -> tuple[Forecasts, Floats]:
        """Return the forecasts and the drifts of the rows `first:end`."""
        window = _WindowModel(self._posterior_mode, features, first, end)
        hmm, rows = window.hmm, window.rows
        filtered = hmm.filter(window.x, inputs=window.covariates)[rows]
        predicted = np.einsum("ti,tij->tj", filtered, hmm.transitions.at(window.covariates[rows]))
        family = hmm.emissions
        states = SkewedStudentT(family.means, family.squared_scales**0.5, family.dof)
        centres, scales = window.centres[1:][rows], window.scales[1:][rows]
        risk = compute_mixture_risk(predicted, states).rescale(centres, scales)
        columns = {"log_score": window.log_scores(), **risk.to_columns()}
        if horizon > 1:
            risk = compute_sum_risk(predicted, states, lambda _: hmm.transitions.base, horizon)
            columns |= risk.rescale(centres, scales).to_columns("_horizon")
        return columns, family.means[0] * np.exp(features.slow_log_volatility[first:end])

    def update(self, features: Features, first: int, end: int) -> "VolatilityModel":
        """Return the model with the rows `first:end` added, and earlier rows discounted."""
        z = self._posterior_mode
        log_scores, *perturbed = (
            _WindowModel(z + step, features, first, end).log_scores()
            for step in (0, *_FINITE_DIFFERENCE * np.eye(len(z)))
        )
        has_changed = features.returns[first:end] != 0  # or a state's variance would collapse
        gradients = (np.array(perturbed) - log_scores) / _FINITE_DIFFERENCE * has_changed
        information = np.einsum("it,jt->ij", gradients, gradients)
        discount = _YEARLY_DISCOUNT ** ((end - first) / TRADING_DAYS_PER_YEAR)
        return VolatilityModel(
            discount * self.gradient + gradients.sum(axis=1) + information @ z,
            discount * self.information + information,
        )


class _WindowModel:
    """The HMM for the standardised parameters `z`, with its data for the rows `first:end`.

    Attributes:
        x: The standardised returns, from the start of the burn-in. `first` must be at least 1.
        covariates: Each row's addition to the log odds of moving up.
        rows: The slice of `x` that follows the burn-in.
        centres: The AR(1) forecast of the next row's return. It begins one row before `x`.
        scales: The moving volatility for the next row's return, aligned with `centres`.
    """

    def __init__(self, z: Floats, features: Features, first: int, end: int) -> None:
        p = Parameters(*(_PRIOR_MEANS[features.quantity] + PRIOR_STD * z).tolist())
        begin = max(first - _BURN_IN, 1)
        self.rows, lagged = slice(first - begin, None), slice(begin - 1, end)
        slow, fast = features.slow_log_volatility[lagged], features.fast_log_volatility[lagged]
        shocks = features.shocks[lagged]
        log_volatility = slow + p.fast_weight * (fast - slow)
        self.scales = np.exp(log_volatility + p.weekend_power * features.weekend_effect[lagged])
        self.centres = p.autocorrelation * shocks * np.exp(fast)
        self.x = (features.returns[begin:end] - self.centres[:-1]) / self.scales[:-1]
        sizes = np.abs(shocks[1:]) - _MEAN_ABS_SHOCK
        self.covariates = p.leverage * shocks[1:] + p.size_effect * sizes

        n, reversion = len(_LEVELS), np.exp(p.mean_reversion * _LEVELS)[:, None]
        weights = np.eye(n) + np.exp(p.move_log_odds) * (_UP / reversion + _DOWN * reversion)
        transitions = Logistic(weights / weights.sum(axis=1, keepdims=True), _UP - _DOWN)
        means = np.full(n, p.drift * features.trading_days_per_period**0.5)
        scales = np.exp(p.log_scale + np.exp(p.log_range) * _LEVELS)
        emissions = StudentT(means, scales**2, 2 + np.exp(p.log_excess_dof))
        self.hmm = HMM(np.full(n, 1 / n), transitions, emissions)

    def log_scores(self) -> Floats:
        """The predictive log density of each return, with the Jacobian of its scaling."""
        scores = self.hmm.step_log_likelihoods(self.x, inputs=self.covariates)
        return np.asarray(scores - np.log(self.scales[:-1]))[self.rows]
