"""Structured variational inference (Ghahramani and Jordan, 1997): each chain in turn explains
what the others leave of the signal."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.constraints import Constraint, Rules
from hmmcore.data.covariates import require_whole_steps
from hmmcore.data.sequences import Batch, pack
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.emissions.continuous.additive import Additive
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.learning.factorial.jumps import states_by_jumps

if TYPE_CHECKING:
    from hmmcore.models.factorial import FactorialHMM

_COOLING_ROUNDS = 12
_TRIAL_ROUNDS = 5


def checked_signal(x: Any, emissions: Additive) -> Batch:
    batch = pack(x)
    if not len(batch.values):
        raise InputError("x has no observations")
    batch = batch.encoded(emissions)
    require_whole_steps(batch, "variational inference")
    return batch


class MeanField:
    def __init__(
        self, model: "FactorialHMM", batch: Batch, guess: list[Floats] | None = None
    ) -> None:
        """It begins from a `guess` of what is `smoothed`, or else undecided."""
        self.model, self.batch, self.observed = model, batch, batch.observed(batch.values)
        self.signal = batch.values.astype(np.float64).reshape(len(batch.values), -1)
        self.smoothed = guess or [
            np.full((len(self.signal), n), 1 / n) for n in model.emissions.sizes
        ]
        self.counts: list[Counts] = []
        self.history: list[float] = []

    @classmethod
    def best_guess(cls, model: "FactorialHMM", x: Any) -> Self:
        """The better of two starts: from the signal's jumps, and from noise that cools down."""
        batch = checked_signal(x, model.emissions)
        cooled = cls(model, batch)
        cooled.cool()
        fields = [cooled, cls(model, batch, states_by_jumps(cooled.signal, model.emissions))]
        for field in fields:
            field.climb(_TRIAL_ROUNDS, None, learning=False)
        return max(fields, key=lambda field: field.history[-1])

    def cool(self) -> None:
        emissions = self.model.emissions
        spread = sum(np.var(w, axis=0).sum() for w in emissions.contributions)
        hottest = 1 + spread / np.atleast_2d(emissions.covariance).trace()
        for heat in np.geomspace(hottest, 1, _COOLING_ROUNDS):
            self._round(Additive(emissions.contributions, emissions.covariance * heat))

    def climb(self, rounds: int, tol: float | None, learning: bool) -> bool:
        """Returns whether a round gained no more than `tol`."""
        for _ in range(rounds):
            if learning:
                self.learn()
            self.history.append(self._round(self.model.emissions))
            if (
                tol is not None
                and len(self.history) > 1
                and self.history[-1] - self.history[-2] <= tol
            ):
                return True
        return False

    def residuals(self) -> Floats:
        left = self.signal.copy()
        for shares, table in zip(self.smoothed, self.model.emissions.contributions, strict=True):
            left -= shares @ table.reshape(len(table), -1)
        return left

    def _round(self, emissions: Additive) -> float:
        """Update every chain, and return the bound."""
        tables = [w.reshape(len(w), -1) for w in emissions.contributions]
        precision = np.linalg.inv(np.atleast_2d(emissions.covariance))
        residuals, bound, self.counts = self.residuals(), 0.0, []
        for k, (table, shares) in enumerate(zip(tables, self.smoothed, strict=True)):
            left, alone = residuals + shares @ table, emissions.about(emissions.contributions[k])
            inference = Inference(self.model.chains[k], alone, replace(self.batch, values=left))
            self.counts.append(Expectation(inference, False, None, shares).counts())
            residuals = left - shares @ table
            # The chain's doubt costs the bound as much as it cost the chain's own likelihood.
            bound += self.counts[-1].log_likelihood + _misfit(residuals, precision)
        peak = float(emissions.noise.log_density(emissions.noise.means)[0, 0])
        peaks = (len(tables) - 1) * peak * int(self.observed.sum())
        return bound - _misfit(residuals, precision) - peaks

    def learn(self) -> None:
        model, seen = self.model, self.observed if self.batch.has_missing else slice(None)
        if not self.observed.any():
            raise InputError("x has no observations that are not missing")
        tables = [w.reshape(len(w), -1) for w in model.emissions.contributions]
        shares = np.vstack([own.T for own in self.smoothed]).T[seen]
        residuals, together = self.residuals()[seen], shares.T @ shares
        chains = np.repeat(np.arange(len(tables)), model.emissions.sizes)
        doubt = (np.diag(shares.sum(axis=0)) - together) * (chains[:, None] == chains)
        pulled = doubt @ np.vstack(tables)
        scatter = residuals.T @ residuals + np.vstack(tables).T @ pulled
        rules = Rules({}, lambda: self.signal[seen][:4096])
        emissions = model.emissions.regressed(
            together + doubt, shares.T @ residuals - pulled, scatter, rules
        )
        starts, transitions = list(model.starts), list(model.transitions)
        for k, counts in enumerate(self.counts):
            part = model.chains[k].part
            starts[k] = Constraint().distributions(counts.start, starts[k])
            transitions[k] = part.updated(counts.links, Constraint(), np.zeros(0)).shown
        self.model = type(model)(starts, transitions, emissions)


def _misfit(residuals: Floats, precision: Floats) -> float:
    return float(np.nansum(residuals @ precision * residuals)) / 2
