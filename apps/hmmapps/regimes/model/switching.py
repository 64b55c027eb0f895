"""The textbook regime-switching HMM: each state emits returns from one Gaussian or Student-t."""

from collections.abc import Sequence

import numpy as np

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.data.choices import LEVELS, Quantity
from hmmapps.regimes.model.features import Features
from hmmapps.regimes.model.horizons.sums import compute_sum_risk
from hmmapps.regimes.model.risk import Forecasts, compute_mixture_risk
from hmmapps.regimes.model.settings import Settings
from hmmcore import HMM, Fit, Gaussian, Logistic, Prior, Sequences, SkewedStudentT, StudentT, fit
from hmmcore.arrays import Floats

with lazy_imports():
    from scipy import special

FAMILIES: dict[str | None, type[Gaussian | StudentT]] = {
    "gaussian": Gaussian,
    "student-t": StudentT,
}
MIN_DOF = 2.5  # At two, the variance would be infinite.

# A weak prior: no transition becomes impossible, and no state collapses onto a few equal returns.
_PRIOR = Prior(start=1.0, transitions=0.2, sticky=10.0, emissions=1.0)
_TOL = 0.02  # In log-likelihood: far within the parameters' own uncertainty.
_MIN_RETURNS = 20
_RISK_AVERSION = 0.25
_GAUSSIAN_DOF = 1e12


def stack_returns(features: Sequence[Features]) -> Floats:
    """The returns as an array (T, series). Zeros are missing, or they would get a state."""
    returns = np.column_stack([each.returns for each in features])
    return np.where(returns == 0, np.nan, returns)


class Refitter:
    """Fits an expanding window by Baum-Welch, with a warm start from the previous fit.

    `features` has those of each series that the HMM emits.
    """

    def __init__(self, settings: Settings, features: Sequence[Features]) -> None:
        self._is_levels = features[0].quantity == LEVELS
        self._units = np.array([each.unit for each in features], float)
        self._family, self._state_counts = FAMILIES[settings.method], settings.state_counts
        self._fits: dict[int, Fit[HMM]] = {}
        self._returns_at_restart = 0

    def fit(self, sequences: list[Floats], covariates: list[Floats | None]) -> HMM:
        """Fit to sequences of returns. Each has its covariates, or None if there are none."""
        if self._is_levels:
            # Changes come in ticks, so rounding errors would break ties and send EM elsewhere.
            # In single precision, the standardised changes are the same bits in every unit.
            sequences = [(x / self._units).astype(np.float32).astype(float) for x in sequences]
        hmm, given = self._fit_homogeneous(sequences), [c for c in covariates if c is not None]
        hmm = _floor_dof(_fit_with_covariates(hmm, sequences, given) if given else hmm)
        return _rescale(hmm, self._units) if self._is_levels else hmm

    def _fit_homogeneous(self, sequences: list[Floats]) -> HMM:
        """Fit constant transition probabilities, and choose the number of states by BIC."""
        observed = ~np.isnan(np.concatenate(sequences))
        n_returns = int(observed.sum(axis=0).min())
        if n_returns < _MIN_RETURNS:
            return self._make_placeholder(observed.shape[1])
        # An early optimum can be a poor one later, so random restarts compete as the data double.
        should_restart = n_returns >= 2 * self._returns_at_restart
        if should_restart:
            self._returns_at_restart = n_returns
        for n in self._state_counts:
            fits = []
            if n in self._fits:
                fits.append(self._fits[n].model.fit(sequences, prior=_PRIOR, tol=_TOL))
            if should_restart:
                fits.append(fit(sequences, self._family, n, prior=_PRIOR, tol=_TOL, restarts=4))
            self._fits[n] = max(fits, key=lambda each: each.log_likelihood)
        best, *others = self._fits.values()
        return (min(best, *others, key=_bic_without_start) if others else best).model

    def _make_placeholder(self, n_series: int) -> HMM:
        """Identical states with a volatility of about one unit, until the series has changed."""
        n = self._state_counts[0]
        moments = np.zeros((n, n_series)), np.tile(np.eye(n_series), (n, 1, 1))
        emissions = Gaussian(*moments) if self._family is Gaussian else StudentT(*moments, 8.0)
        return HMM(np.full(n, 1 / n), np.full((n, n), 1 / n), emissions)


def _fit_with_covariates(base: HMM, sequences: list[Floats], covariates: list[Floats]) -> HMM:
    """Continue from `base` with time-varying transition probabilities, as in Filardo's model.

    Switches are few, so some covariate would soon seem to explain them all. Pseudo-observations
    shrink the slopes towards zero: for each state and covariate, one episode at +1 and one at -1,
    whose transitions are those that `base` expects.
    """
    n, k, returns = base.n_states, covariates[0].shape[1], np.concatenate(sequences)
    matrix = base.transitions
    model = HMM(base.start, Logistic(matrix, np.zeros((n, n, k))), base.emissions)
    if (~np.isnan(returns)).sum(axis=0).min() < _MIN_RETURNS:
        return model
    directions, old, new = np.indices((2 * k, n, n)).reshape(3, -1)
    pseudo_covariates = np.vstack([np.eye(k), -np.eye(k)])[directions].repeat(2, axis=0)
    missing = np.full((len(pseudo_covariates), returns.shape[1]), np.nan)
    return model.fit(
        Sequences(np.vstack([returns, missing]), [*map(len, sequences), *[2] * len(directions)]),
        inputs=np.vstack([*covariates, pseudo_covariates]),
        labels=np.append(np.full(len(returns), -1), np.column_stack([old, new])),
        weights=np.append(np.ones(len(sequences)), matrix[old, new] / (1 - matrix[old, old])),
        frozen=["start"],
        prior=_PRIOR,
        tol=_TOL,
    ).model


def _floor_dof(hmm: HMM) -> HMM:
    family = hmm.emissions
    if isinstance(family, Gaussian):
        return hmm
    emissions = StudentT(family.means, family.squared_scales, family.dof.clip(min=MIN_DOF))
    return HMM(hmm.start, hmm.transitions, emissions)


def _rescale(hmm: HMM, units: Floats) -> HMM:
    """The HMM of the same series multiplied by `units` (series,)."""
    family, n, d = hmm.emissions, hmm.n_states, len(units)
    means, products = family.means.reshape(n, d) * units, np.outer(units, units)
    emissions = (
        Gaussian(means, family.covariances.reshape(n, d, d) * products)
        if isinstance(family, Gaussian)
        else StudentT(means, family.squared_scales.reshape(n, d, d) * products, family.dof)
    )
    return HMM(hmm.start, hmm.transitions, emissions)


def marginals(hmm: HMM) -> tuple[Floats, Floats, Floats]:
    """Each series' marginal as a Student-t: means and scales (K, series), and dof (K,)."""
    family, n, d = hmm.emissions, hmm.n_states, hmm.emissions.n_features
    if isinstance(family, Gaussian):
        matrices, dof = family.covariances, np.full(n, _GAUSSIAN_DOF)
    else:
        matrices, dof = family.squared_scales, family.dof
    return family.means.reshape(n, d), matrices.reshape(n, d, d).diagonal(0, 1, 2) ** 0.5, dof


def _name_states(hmm: HMM, quantity: Quantity) -> list[str]:
    """Rank the states by risk-adjusted return: the best is bull, the worst bear, the rest choppy.

    Means alone are so uncertain that their order would change from one refit to the next. Yet
    they alone rank the states of levels, since a calm state need not be a rising one.
    """
    means, scales, _ = marginals(hmm)
    aversion = 0 if quantity == LEVELS else _RISK_AVERSION
    utilities = ((means - aversion * scales) / scales.mean(axis=0)).sum(axis=1)
    up, choppy, down = quantity.regimes
    by_rank = [up, *[choppy] * (hmm.n_states - 2), down]
    return [by_rank[rank] for rank in np.argsort(np.argsort(-utilities, kind="stable"))]


def sum_by_regime(
    hmm: HMM, probabilities: Floats, quantity: Quantity, regimes: Sequence[str]
) -> Floats:
    """Sum the states' probabilities (T, K) into those of the regimes (T, regimes)."""
    return np.asarray(probabilities @ np.equal.outer(_name_states(hmm, quantity), regimes))


def predict_states(hmm: HMM, filtered: Floats, covariates: Floats | None) -> Floats:
    """The probabilities (T, K) of the state that follows each row."""
    if covariates is None:
        return np.asarray(filtered @ hmm.transitions)
    return np.asarray(np.einsum("si,sij->sj", filtered, hmm.transitions.at(covariates)))


def get_baseline_transitions(hmm: HMM) -> Floats:
    """The transition matrix of later days, whose indicators are not known yet."""
    return np.asarray(hmm.transitions.base if hmm.n_inputs else hmm.transitions)


def forecast(hmm: HMM, predicted: Floats, returns: Floats, series: int, horizon: int) -> Forecasts:
    """Forecast one series. `predicted`, from `predict_states`, begins a row before `returns`."""
    means, scales, dof = marginals(hmm)
    states = SkewedStudentT(means[:, series], scales[:, series], dof)
    log_scores = special.logsumexp(states.log_density(returns), b=predicted[:-1], axis=1)
    columns = {"log_score": log_scores, **compute_mixture_risk(predicted[1:], states).to_columns()}
    if horizon > 1:
        matrix = get_baseline_transitions(hmm)
        risk = compute_sum_risk(predicted[1:], states, lambda _: matrix, horizon)
        columns |= risk.to_columns("_horizon")
    return columns


def _bic_without_start(fitted: Fit[HMM]) -> float:
    """A series has one first day, so its start probabilities do not count as parameters."""
    n_parameters = fitted.n_parameters
    penalty = (fitted.bic + 2 * fitted.log_likelihood) / n_parameters
    return fitted.bic - penalty * (fitted.model.n_states - 1)
