"""Learns recursively, by one Gauss-Newton (BHHH) step for each window.

The work is linear in the length of the history, and one pass serves to forecast and to learn.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmapps.lazy import lazy_imports
from hmmapps.regimes.data.frequency import TRADING_DAYS_PER_YEAR
from hmmapps.regimes.model.schedule import Window, split_windows
from hmmapps.regimes.model.volatility.chain import Filtered, VolatilityChain
from hmmapps.regimes.model.volatility.parameters import MAX_Z, N_OWN, PER_INDICATOR, make_prior
from hmmapps.regimes.model.volatility.regressors import Regressors
from hmmcore.arrays import Floats

with lazy_imports():
    from scipy import special

_YEARLY_DISCOUNT = 0.8
_USEFUL_LOG_ODDS = -4.0  # That an indicator says anything about volatility, before any data.


class Evidence(NamedTuple):
    """A quadratic approximation of the log-likelihood so far: g'z - z'Hz / 2.

    Here z is the parameters, standardised by their prior. The approximations of several series add.

    Attributes:
        gradient: (P,) g, the gradient at z = 0.
        information: (P, P) H, the sum of outer products of each row's gradient.
    """

    gradient: Floats
    information: Floats

    def find_mode(self) -> Floats:
        """The posterior mode of z. An indicator's prior narrows as it is less likely of use."""
        precisions = np.ones(len(self.gradient))
        if len(precisions) > N_OWN:
            covariance = np.linalg.inv(self.information + np.diag(precisions))
            z = covariance @ self.gradient
            for own in np.arange(N_OWN, len(z)).reshape(-1, PER_INDICATOR):
                block = covariance[np.ix_(own, own)]  # Savage and Dickey's ratio of densities.
                log_factor = z[own] @ np.linalg.solve(block, z[own]) + np.linalg.slogdet(block)[1]
                precisions[own] = 1 / special.expit(_USEFUL_LOG_ODDS + log_factor / 2)
        z = np.linalg.solve(self.information + np.diag(precisions), self.gradient)
        return np.asarray(z.clip(-MAX_Z, MAX_Z))


class Refit(NamedTuple):
    """A window's `chain`, from earlier rows; its `filtered` rows; and the `evidence` with them."""

    chain: VolatilityChain
    filtered: Filtered
    evidence: Evidence


def refit_windows(regressors: Regressors, windows: Sequence[Window]) -> Iterator[Refit]:
    """Filter each window with the parameters learnt before it. Older rows are discounted."""
    features = regressors.features
    means, deviations = make_prior(features.quantity, regressors.n_indicators)
    evidence = Evidence(np.zeros(len(means)), np.zeros((len(means), len(means))))
    for first, end in windows:
        z = evidence.find_mode()
        chain = VolatilityChain(means + deviations * z, regressors)
        filtered = chain.filter(first, end)
        has_changed = features.returns[first:end] != 0  # or a state's variance would collapse
        gradients = filtered.gradients[has_changed] * deviations
        information = gradients.T @ gradients
        discount = _YEARLY_DISCOUNT ** ((end - first) / TRADING_DAYS_PER_YEAR)
        evidence = Evidence(
            discount * evidence.gradient + gradients.sum(axis=0) + information @ z,
            discount * evidence.information + information,
        )
        yield Refit(chain, filtered, evidence)


def fit_parameters(series: Sequence[Regressors]) -> Floats:
    """The parameters that all the rows of all the series support."""
    found = [
        [*refit_windows(each, split_windows(len(each.of_scale)))][-1].evidence for each in series
    ]
    means, deviations = make_prior(series[0].features.quantity, series[0].n_indicators)
    total = Evidence(*(np.sum(parts, axis=0) for parts in zip(*found, strict=True)))
    return means + deviations * total.find_mode()
