"""Expectation-maximisation, from data that is unlabelled, partly labelled or fully labelled."""

import math
from functools import cached_property
from numbers import Real

import numpy as np

from ..arrays import Array, Floats, whole_number
from ..constraints import Rules
from ..errors import InputError
from ..inference import Inference
from ..logistic import Logistic
from ..model import HMM
from ..results import Fit
from ..sequences import Batch
from ..transitions import Transitions
from .expectation import Counts, Expectation
from .prior import Prior, PseudoData
from .restrictions import Frozen, Restrictions, Tied

_SAMPLE_STEPS = 4096  # Enough to judge the scale of the data.
_ROUNDING = 1e-6  # The most that rounding can take from the objective, for each step.


class Learner:
    """The data, prior and restrictions of a fit, for models with the structure of `model`."""

    def __init__(
        self, model: HMM, batch: Batch, prior: Prior | None, frozen: Frozen, tied: Tied | None
    ) -> None:
        if not isinstance(prior, Prior | None):
            raise InputError("prior must be a Prior, such as Prior(transitions=1)")
        self.batch = batch
        self.restrictions = Restrictions(model, frozen, tied)
        self.rules = Rules(self.restrictions.constraints, lambda: self.observations)
        groups = self.restrictions.emission_groups
        self.pseudo = None if prior is None else PseudoData(prior, model, self.observations, groups)
        steps = np.diff(batch.bounds) if batch.weights is not None else None
        self.mean_weight = 1.0 if steps is None else float(np.average(batch.weights, weights=steps))  # type: ignore[arg-type]

    @cached_property
    def observations(self) -> Array:
        return self.batch.observed_sample(_SAMPLE_STEPS)

    def run(self, model: HMM, max_iter: int, tol: float | None) -> Fit:
        climb = Climb(self, model, max_iter, tol)
        climb.advance(max_iter)
        return climb.result()

    def counts(self, model: HMM) -> Counts:
        inference = Inference(model.chain, model.emissions, self.batch)
        limits = self.restrictions
        return Expectation(inference, limits.learns_emissions, limits.emission_groups).counts()

    def log_likelihood(self, model: HMM) -> float:
        if self.batch.is_fully_labelled():
            return self.counts(model).log_likelihood
        return Inference(model.chain, model.emissions, self.batch).log_likelihood()

    def log_prior(self, model: HMM) -> float:
        return 0.0 if self.pseudo is None else self.pseudo.log_density(model)

    def updated(self, model: HMM, counts: Counts) -> HMM:
        links, emissions = model.chain.transitions, model.emissions
        if self.pseudo is not None:
            counts.start += self.pseudo.start
            counts.links += links.pseudo_statistics(self.pseudo.links)
        start = self.rules["start"].distributions(counts.start, model.start)
        if self.restrictions.learns_emissions:
            statistics = counts.emissions
            if self.pseudo is not None:
                statistics = self.pseudo.add_statistics(model, statistics)
            if statistics is not None:
                emissions = emissions.updated(statistics, self.rules)
        return HMM(start, self._updated_links(links, counts.links), emissions, model.states)

    def _updated_links(self, links: Transitions, statistics: Floats) -> Transitions:
        rule = self.rules["transitions"]
        if not isinstance(links, Logistic):
            offsets = links.graph.source_offsets
            return links.with_probabilities(
                rule.distributions(statistics, links.probabilities, offsets)
            )
        if rule.frozen is not None and rule.frozen.all():
            return links
        if rule.frozen is not None or rule.groups is not None:
            raise InputError("Logistic transitions can be frozen only whole, and cannot be tied")
        return links.updated(statistics, self._reach)

    @cached_property
    def _reach(self) -> Floats:
        assert self.batch.inputs is not None
        return np.asarray(np.abs(self.batch.inputs).max(axis=0))


class Climb:
    """One run of updates, which can be paused and compared with others."""

    def __init__(self, learner: Learner, model: HMM, max_iter: int, tol: float | None) -> None:
        if tol is not None and not (isinstance(tol, Real) and 0 <= tol < math.inf):
            raise InputError(f"tol is {tol!r}, but must be None, or a number, zero or more")
        self.learner, self.max_iter = learner, whole_number("max_iter", max_iter, 0)
        self.tol = None if tol is None else tol * min(1.0, learner.mean_weight)
        if (groups := learner.restrictions.emission_groups) is not None:
            emissions = model.emissions.selected(groups)
            model = HMM(model.start, model.chain.transitions, emissions, model.states)
        self.model = model
        self._counts: Counts | None = learner.counts(model)
        self.log_likelihood = self._counts.log_likelihood
        self.objective = self.log_likelihood + learner.log_prior(model)
        self.history: list[float] = []
        self.converged = False
        self._stop_reason: str | None = None

    def advance(self, until: int) -> None:
        """Update until there have been so many updates in all, or there is a reason to stop."""
        while (
            self._counts and not self._stop_reason and len(self.history) < min(until, self.max_iter)
        ):
            self._update(self._counts)

    def _update(self, counts: Counts) -> None:
        learner = self.learner
        model = learner.updated(self.model, counts)
        is_last = len(self.history) + 1 == self.max_iter
        self._counts = None if is_last else learner.counts(model)
        likelihood = self._counts.log_likelihood if self._counts else learner.log_likelihood(model)
        objective = likelihood + learner.log_prior(model)
        gain = objective - self.objective
        # The first update may lose, if it has to bring the given values within ties and floors.
        if self.history and gain < -_ROUNDING * len(learner.batch.values) * learner.mean_weight:
            self._stop_reason = f"the next update would have lowered the objective by {-gain:.3g}"
            return
        if self.tol is not None and (gain if self.history else abs(gain)) <= self.tol:
            self.converged = True
            self._stop_reason = f"converged: the last update gained {max(gain, 0):.3g}"
            if self.history and gain < 0:
                return
        self.model, self.log_likelihood, self.objective = model, likelihood, objective
        self.history.append(objective)

    def result(self) -> Fit:
        reason = self._stop_reason or f"stopped at max_iter={self.max_iter}, without converging"
        return Fit(self.model, self.history, self.log_likelihood, self.converged, reason)
