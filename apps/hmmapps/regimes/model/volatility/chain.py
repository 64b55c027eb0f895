"""The volatility HMM for given parameters: its states, its transitions, and its filter."""

import math
from typing import NamedTuple

import numpy as np

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.model.volatility.parameters import (
    N_OWN,
    SCALE_WEIGHTS,
    TRANSITION_WEIGHTS,
    Parameters,
)
from hmmapps.regimes.model.volatility.regressors import Regressors
from hmmcore import Logistic, SkewedStudentT, differentiate_filter
from hmmcore.arrays import Floats, Ints

with lazy_imports():
    from scipy import special

_N_STATES = 10
_LEVELS = np.linspace(-1, 1, _N_STATES)  # The states' log volatilities, before scaling.
# Each state has three edges: down, stay and up. The two that lead nowhere have no weight.
_SOURCES, _STEPS = np.tile(np.arange(_N_STATES), 3), np.repeat([-1, 0, 1], _N_STATES)
_EDGES = np.array([_SOURCES, (_SOURCES + _STEPS).clip(0, _N_STATES - 1)])
_IS_EDGE = _EDGES[1] == _SOURCES + _STEPS
_START = np.full(_N_STATES, 1 / _N_STATES)
_BURN_IN = 80  # Rows before a window, in which the filter forgets its uniform start.
# A day's likelihood cannot show an error in the drift, but it adds up over months.
_DRIFT_ERROR = 0.04


class Filtered(NamedTuple):
    """The filter's results for T rows.

    Attributes:
        log_scores: (T,) The log density of each return, as forecast a row earlier.
        gradients: (T, parameters) Their derivatives.
        predicted: (T, K) The probabilities of the next return's state.
        centres: (T,) The AR(1) term of the next return.
        scales: (T,) Its moving volatility.
    """

    log_scores: Floats
    gradients: Floats
    predicted: Floats
    centres: Floats
    scales: Floats


class VolatilityChain:
    """The HMM of standardised returns, for a vector of parameters and a series' regressors.

    Attributes:
        p: The parameters by name.
        drift: The mean of a standardised return, in every state.
        drift_error: The standard deviation of the true drift about that.
        states: A standardised return's distribution in each state.
        scale_weights, transition_weights: The weights of the regressors.
    """

    def __init__(self, parameters: Floats, regressors: Regressors) -> None:
        self.regressors, self.p = regressors, Parameters(*parameters[:N_OWN].tolist())
        self.scale_weights = parameters[SCALE_WEIGHTS]
        self.transition_weights = parameters[TRANSITION_WEIGHTS]
        p, self._root_days = self.p, regressors.features.trading_days_per_period**0.5
        self.drift, self._skew = p.drift * self._root_days, math.tanh(p.skew)
        self.drift_error = _DRIFT_ERROR * self._root_days
        self._dof = dof = 2 + math.exp(p.log_excess_dof)
        self._mean_per_skew = 4 * dof**0.5 / (dof - 1) / special.beta(dof / 2, 0.5)
        scales = np.exp(p.log_scale + math.exp(p.log_range) * _LEVELS)
        modes = self.drift - self._skew * self._mean_per_skew * scales
        self.states = SkewedStudentT(modes, scales, dof, self._skew)
        log_odds = p.move_log_odds * _STEPS**2 - p.mean_reversion * _STEPS * _LEVELS[_SOURCES]
        self._odds = np.exp(log_odds) * _IS_EDGE

    def make_transitions(self) -> Logistic:
        """Their one covariate is the weighted sum of `Regressors.of_transitions`."""
        odds, slopes = np.zeros((2, _N_STATES, _N_STATES))
        entries = tuple(_EDGES[:, _IS_EDGE])
        odds[entries], slopes[entries] = self._odds[_IS_EDGE], _STEPS[_IS_EDGE]
        return Logistic(odds / odds.sum(axis=1, keepdims=True), slopes)

    def draw_successors(self, states: Ints, covariates: Floats, rng: np.random.Generator) -> Ints:
        """Draw the successors of `states` (n,), given their `Regressors.of_transitions` (n, 3)."""
        odds_ratios = np.exp(covariates @ self.transition_weights)
        down, stay, up = self._odds.reshape(3, -1)[:, states]
        down, up = down / odds_ratios, up * odds_ratios
        draws = rng.random(len(states)) * (down + stay + up) - down
        return np.asarray(states - (draws < 0) + (draws > stay))

    def filter(self, first: int, end: int) -> Filtered:
        """Filter the rows `first:end`. `first` must be at least 1."""
        features, begin = self.regressors.features, max(first - _BURN_IN, 1)
        lagged = slice(begin - 1, end)
        covariates = self.regressors.of_scale[lagged]
        log_scales = features.slow_log_volatility[lagged] + covariates @ self.scale_weights
        lags = features.shocks[lagged] * np.exp(features.fast_log_volatility[lagged])
        centres, scales = self.p.autocorrelation * lags, np.exp(log_scales)
        x = (features.returns[begin:end] - centres[:-1]) / scales[:-1]
        edges, by_edges = self._differentiate_transitions(self.regressors.of_transitions[begin:end])
        by_densities = self._differentiate_densities(x, (lags / scales)[:-1], covariates[:-1])
        log_scores, predicted, gradients = differentiate_filter(
            _START, _EDGES, edges, self.states.log_density(x), by_edges, by_densities
        )
        gradients = np.roll(gradients, len(by_edges), axis=1)
        whole = log_scores - log_scales[:-1], gradients, predicted, centres[1:], scales[1:]
        return Filtered(*(each[first - begin :] for each in whole))

    def _differentiate_transitions(self, covariates: Floats) -> tuple[Floats, Floats]:
        """The edges' probabilities (T, E), and the derivatives of their logs (5, T, E)."""
        odds_ratios = np.exp((covariates @ self.transition_weights)[:, None] * (-1, 0, 1))
        edges = odds_ratios[:, :, None] * self._odds.reshape(3, -1)
        down, stay, up = edges.swapaxes(0, 1)
        edges /= (down + stay + up)[:, None]
        steps = _STEPS.reshape(3, -1)
        by_covariate, gradients = steps - (up - down)[:, None], np.empty((5, *edges.shape))
        np.subtract(steps**2, (up + down)[:, None], out=gradients[0])
        np.multiply(by_covariate, -_LEVELS, out=gradients[1])
        np.multiply(by_covariate, covariates.T[:, :, None, None], out=gradients[2:])
        return edges.reshape(len(edges), -1), gradients.reshape(5, len(edges), -1)

    def _differentiate_densities(self, x: Floats, lags: Floats, covariates: Floats) -> Floats:
        """The derivatives (P, T, K) of the returns' log densities, from `log_scale` onwards."""
        dof, skew, scales = self._dof, self._skew, self.states.scales
        deviations = x[:, None] - self.states.modes
        signs = np.sign(deviations)
        stretches = 1 + skew * signs
        variances = (scales * stretches) ** 2
        squares = deviations**2 / variances
        precisions = (dof + 1) / (dof + squares)
        by_mode, weighted = precisions * deviations / variances, precisions * squares
        # The mean is held, so the mode moves with the scale, the skew and the degrees of freedom.
        by_shift = by_mode * (-self._mean_per_skew * scales)
        by_scale = weighted - 1 + skew * by_shift
        peak_slope = (special.digamma((dof + 1) / 2) - special.digamma(dof / 2) - 1 / dof) / 2
        by_dof = peak_slope + (weighted / dof - np.log1p(squares / dof)) / 2
        by_dof += skew * (peak_slope - 1 / (dof * (dof - 1))) * by_shift
        own = (
            by_scale,
            by_scale * (math.exp(self.p.log_range) * _LEVELS),
            by_dof * (dof - 2),
            (weighted * signs / stretches + by_shift) * (1 - skew**2),
            by_mode * self._root_days,
            by_mode * lags[:, None],
        )
        gradients = np.empty((len(own) + covariates.shape[1], *deviations.shape))
        gradients[: len(own)] = own
        np.multiply(by_mode * x[:, None] - 1, covariates.T[:, :, None], out=gradients[len(own) :])
        return gradients
