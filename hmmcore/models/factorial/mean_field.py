"""Structured variational inference (Ghahramani and Jordan, 1997).

The posterior is approximated by independent chains. Each in turn is smoothed on the residual that
the others leave of the signal.
"""

from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.constraints import Constraint, Rules
from hmmcore.data.covariates import check_whole_steps
from hmmcore.data.rows import refuse_single_steps
from hmmcore.data.sequences import Batch, pack
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.models.factorial.base import BaseFactorialHMM
from hmmcore.models.factorial.jumps import guess_states
from hmmcore.transitions.base import TransitionRules

Model = TypeVar("Model", bound=BaseFactorialHMM)

_ANNEALING_PASSES = 12
_TRIAL_PASSES = 5


def check_signal(x: Any, model: BaseFactorialHMM) -> Batch:
    batch = pack(x, "x", model.feature_names)
    if not len(batch.values):
        raise InputError("x has no observations")
    refuse_single_steps(batch)
    batch = batch.encode(model.emissions)
    check_whole_steps(batch, "variational inference")
    return batch


class MeanField(Generic[Model]):
    """The variational posterior of one batch, which starts from `guess` or else uniform."""

    def __init__(self, model: Model, batch: Batch, guess: list[Floats] | None = None) -> None:
        self.model, self.batch, self.is_observed = model, batch, batch.is_observed(batch.values)
        self.signal = batch.values.astype(np.float64).reshape(len(batch.values), -1)
        self.smoothed = guess or [
            np.full((len(self.signal), n), 1 / n) for n in model.emissions.sizes
        ]
        self.counts: list[Counts] = []
        self.history: list[float] = []

    @classmethod
    def from_best_start(cls, model: Model, x: Any) -> Self:
        """Return the better of two starts: from the signal's jumps, and from annealing."""
        batch = check_signal(x, model)
        annealed = cls(model, batch)
        annealed.anneal()
        fields = [annealed, cls(model, batch, guess_states(annealed.signal, model.emissions))]
        for field in fields:
            field.run(_TRIAL_PASSES, None, learning=False)
        return max(fields, key=lambda field: field.history[-1])

    def anneal(self) -> None:
        """Run passes with the noise inflated, by less each time (deterministic annealing)."""
        emissions = self.model.emissions
        spread = sum(np.var(w, axis=0).sum() for w in emissions.contributions)
        hottest = 1 + spread / np.atleast_2d(emissions.covariance).trace()
        for temperature in np.geomspace(hottest, 1, _ANNEALING_PASSES):
            self._e_step(Additive(emissions.contributions, emissions.covariance * temperature))

    def run(self, passes: int, tol: float | None, learning: bool) -> bool:
        """Iterate, with M-steps if `learning`. Return whether a pass gained at most `tol`."""
        for _ in range(passes):
            if learning:
                self._m_step()
            self.history.append(self._e_step(self.model.emissions))
            if (
                tol is not None
                and len(self.history) > 1
                and self.history[-1] - self.history[-2] <= tol
            ):
                return True
        return False

    def residuals(self) -> Floats:
        left = self.signal.copy()
        for posterior, table in zip(self.smoothed, self.model.emissions.contributions, strict=True):
            left -= posterior @ table.reshape(len(table), -1)
        return left

    def _e_step(self, emissions: Additive) -> float:
        """Update the posterior of every chain, and return the lower bound."""
        tables = [w.reshape(len(w), -1) for w in emissions.contributions]
        precision = np.linalg.inv(np.atleast_2d(emissions.covariance))
        residuals, bound, self.counts = self.residuals(), 0.0, []
        for k, (table, posterior) in enumerate(zip(tables, self.smoothed, strict=True)):
            left = residuals + posterior @ table
            alone = emissions.centre_noise(emissions.contributions[k])
            inference = Inference(self.model.chains[k], alone, replace(self.batch, values=left))
            self.counts.append(Expectation(inference, False, None, posterior).compute_counts())
            residuals = left - posterior @ table
            # The chain's posterior variance costs the bound what it cost the chain's likelihood.
            bound += self.counts[-1].log_likelihood + _half_mahalanobis(residuals, precision)
        peak = float(emissions.noise.log_density(emissions.noise.means)[0, 0])
        peaks = (len(tables) - 1) * peak * int(self.is_observed.sum())
        return bound - _half_mahalanobis(residuals, precision) - peaks

    def _m_step(self) -> None:
        model, seen = self.model, self.is_observed if self.batch.has_missing else slice(None)
        if not self.is_observed.any():
            raise InputError("x has no observations that are not missing")
        tables = [w.reshape(len(w), -1) for w in model.emissions.contributions]
        posterior = np.vstack([own.T for own in self.smoothed]).T[seen]
        residuals, products = self.residuals()[seen], posterior.T @ posterior
        chains = np.repeat(np.arange(len(tables)), model.emissions.sizes)
        covariance = (np.diag(posterior.sum(axis=0)) - products) * (chains[:, None] == chains)
        weighted = covariance @ np.vstack(tables)
        scatter = residuals.T @ residuals + np.vstack(tables).T @ weighted
        rules = Rules({}, lambda: self.signal[seen][:4096])
        emissions = model.emissions.regress(
            products + covariance, posterior.T @ residuals - weighted, scatter, rules
        )
        starts, transitions = list(model.starts), list(model.transitions)
        for k, counts in enumerate(self.counts):
            part = model.chains[k].part
            starts[k] = Constraint().distributions(counts.start, starts[k])
            transitions[k] = part.updated(counts.transitions, TransitionRules()).public_form
        self.model = type(model)(starts, transitions, emissions, self.batch.feature_names)


def _half_mahalanobis(residuals: Floats, precision: Floats) -> float:
    return float(np.nansum(residuals @ precision * residuals)) / 2
