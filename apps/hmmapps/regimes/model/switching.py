"""Plain switching models: each state draws returns from one Gaussian or Student-t."""

from collections.abc import Sequence

import numpy as np

from hmmapps.regimes.model.features import Features, Floats
from hmmapps.regimes.model.risk import Forecasts, spread_of
from hmmapps.regimes.model.settings import Settings
from hmmcore import HMM, Fit, Gaussian, Logistic, Prior, Sequences, StudentT, fit

FAMILIES: dict[str | None, type[Gaussian | StudentT]] = {
    "gaussian": Gaussian,
    "student-t": StudentT,
}
FEWEST_DOF = 2.5  # At two, a forecast would have no volatility.

# Worth a few steps. No move becomes impossible, and no state shrinks onto a few equal returns.
_PRIOR = Prior(start=1.0, transitions=0.2, sticky=10.0, emissions=1.0)
_TOL = 0.02  # In log-likelihood: far within the parameters' own uncertainty.
_FEWEST_MOVES = 20
_RISK_AVERSION = 0.25
_GAUSSIAN_DOF = 1e12


def moves_of(features: Sequence[Features]) -> Floats:
    """Returns, a column for each series. An unchanged price is missing, or it would get a state."""
    returns = np.column_stack([each.returns for each in features])
    return np.where(returns == 0, np.nan, returns)


class Refitter:
    """Fits a growing history, each time going on from the last fit."""

    def __init__(self, settings: Settings) -> None:
        self._family, self._counts = FAMILIES[settings.method], settings.state_counts
        self._fits: dict[int, Fit] = {}
        self._moves_at_search = 0

    def fitted(self, sequences: list[Floats], inputs: list[Floats | None]) -> HMM:
        """`inputs` has each sequence's indicators, or None if there are none."""
        plain, given = self._plain(sequences), [own for own in inputs if own is not None]
        return _with_variance(_driven(plain, sequences, given) if given else plain)

    def _plain(self, sequences: list[Floats]) -> HMM:
        seen = ~np.isnan(np.concatenate(sequences))
        moves = int(seen.sum(axis=0).min())
        if moves < _FEWEST_MOVES:
            return self._unfitted(seen.shape[1])
        # An early optimum can be a poor one later, so fresh starts compete as the history doubles.
        searches = moves >= 2 * self._moves_at_search
        if searches:
            self._moves_at_search = moves
        for n in self._counts:
            rivals = []
            if n in self._fits:
                rivals.append(self._fits[n].model.fit(sequences, prior=_PRIOR, tol=_TOL))
            if searches:
                rivals.append(fit(sequences, self._family, n, prior=_PRIOR, tol=_TOL, restarts=4))
            self._fits[n] = max(rivals, key=lambda rival: rival.log_likelihood)
        steps = int(seen.any(axis=1).sum())
        return min(self._fits.values(), key=lambda each: _bic(each, steps)).model

    def _unfitted(self, n_series: int) -> HMM:
        """Until prices have moved: steps of about 1%, and no view on the regime."""
        n = self._counts[0]
        shapes = np.zeros((n, n_series)), np.tile(np.eye(n_series), (n, 1, 1))
        emissions = Gaussian(*shapes) if self._family is Gaussian else StudentT(*shapes, 8.0)
        return HMM(np.full(n, 1 / n), np.full((n, n), 1 / n), emissions)


def _driven(plain: HMM, sequences: list[Floats], inputs: list[Floats]) -> HMM:
    """The plain fit, carried on with transitions that depend on the inputs.

    Switches are few, so some input would soon seem to explain them all. Imagined stays hold the
    slopes back: for each state and input, one at +1 and one at -1 that went as `plain` expects.
    """
    n, k, moves = plain.n_states, inputs[0].shape[1], np.concatenate(sequences)
    matrix = plain.transitions
    model = HMM(plain.start, Logistic(matrix, np.zeros((n, n, k))), plain.emissions)
    if (~np.isnan(moves)).sum(axis=0).min() < _FEWEST_MOVES:
        return model
    ways, old, new = np.indices((2 * k, n, n)).reshape(3, -1)
    imagined = np.vstack([np.eye(k), -np.eye(k)])[ways].repeat(2, axis=0)
    unseen = np.full((len(imagined), moves.shape[1]), np.nan)
    return model.fit(
        Sequences(np.vstack([moves, unseen]), [*map(len, sequences), *[2] * len(ways)]),
        inputs=np.vstack([*inputs, imagined]),
        labels=np.append(np.full(len(moves), -1), np.column_stack([old, new])),
        weights=np.append(np.ones(len(sequences)), matrix[old, new] / (1 - matrix[old, old])),
        frozen=["start"],
        prior=_PRIOR,
        tol=_TOL,
    ).model


def _bic(found: Fit, steps: int) -> float:
    family = found.model.emissions
    n, d = family.n_states, family.n_features
    parameters = n * (n - 1) + n * (d + d * (d + 1) // 2 + isinstance(family, StudentT))
    return float(parameters * np.log(steps) - 2 * found.log_likelihood)


def _with_variance(hmm: HMM) -> HMM:
    family = hmm.emissions
    if isinstance(family, Gaussian):
        return hmm
    emissions = StudentT(family.means, family.squared_scales, family.dof.clip(min=FEWEST_DOF))
    return HMM(hmm.start, hmm.transitions, emissions)


def margins(hmm: HMM) -> tuple[Floats, Floats, Floats]:
    """Each series alone, as a Student-t: means and scales by state and series, and dof by state."""
    family, n, d = hmm.emissions, hmm.n_states, hmm.emissions.n_features
    if isinstance(family, Gaussian):
        spreads, dof = family.covariances, np.full(n, _GAUSSIAN_DOF)
    else:
        spreads, dof = family.squared_scales, family.dof
    return family.means.reshape(n, d), spreads.reshape(n, d, d).diagonal(0, 1, 2) ** 0.5, dof


def state_names(hmm: HMM) -> list[str]:
    """The best state for a cautious holder is the bull, the worst the bear, and any other choppy.

    Means alone are so uncertain that their order would change from one refit to the next.
    """
    means, scales, _ = margins(hmm)
    merits = ((means - _RISK_AVERSION * scales) / scales.mean(axis=0)).sum(axis=1)
    by_rank = ["bull", *["choppy"] * (hmm.n_states - 2), "bear"]
    return [by_rank[rank] for rank in np.argsort(np.argsort(-merits, kind="stable"))]


def by_regime(hmm: HMM, probabilities: Floats, regimes: Sequence[str]) -> Floats:
    return np.asarray(probabilities @ np.equal.outer(state_names(hmm), regimes))


def forecasts(
    hmm: HMM, filtered: Floats, returns: Floats, series: int, inputs: Floats | None = None
) -> Forecasts:
    """For one series. `filtered` and `inputs` begin a row before its `returns`."""
    from scipy.special import logsumexp

    means, scales, dof = margins(hmm)
    means, scales = means[:, series], scales[:, series]
    if inputs is None:
        shares = filtered @ hmm.transitions
    else:
        shares = np.einsum("si,sij->sj", filtered, hmm.transitions.at(inputs))
    densities = StudentT(means, scales**2, dof).log_density(returns)
    log_scores = logsumexp(densities, b=shares[:-1], axis=1)
    return Forecasts(log_scores, *spread_of(shares[1:], means, scales, dof))
