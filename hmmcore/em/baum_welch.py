"""Expectation-maximisation, from data that is unlabelled, partly labelled or fully labelled."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Array, Floats, Ints
from hmmcore.constraints import Rules
from hmmcore.data.sequences import Batch
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.em.parameters import Parameters
from hmmcore.em.prior import Prior, PseudoData
from hmmcore.em.restrictions import Frozen, Restrictions, Tied
from hmmcore.em.run import Climb
from hmmcore.em.shards import over_shards
from hmmcore.em.stationary_start import SteadyStart
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.results import Fit
from hmmcore.models.hmm import HMM

_SAMPLE_STEPS = 4096  # Enough to judge the scale of the data.


class Terms(NamedTuple):
    """What a fit must respect, besides the data."""

    prior: Prior | None = None
    frozen: Frozen = ()
    tied: Tied | None = None
    stationary: bool = False


class Learner:
    """The data and terms of a fit, for models with the structure of `model`."""

    def __init__(self, model: HMM, batch: Batch, terms: Terms) -> None:
        if not isinstance(terms.prior, Prior | None):
            raise InputError("prior must be a Prior, such as Prior(transitions=1)")
        self.structure, self.batch, self.terms = model, batch, terms
        self.restrictions = Restrictions(model, terms.frozen, terms.tied, terms.stationary)
        self.rules = Rules(self.restrictions.constraints, self.observations)
        self.steady = SteadyStart(model.chain.part, batch) if terms.stationary else None
        self.pseudo = None
        if terms.prior is not None:
            given = (self.observations(), self.restrictions.emission_groups)
            self.pseudo = PseudoData(terms.prior, model, *given, lambda: self.counts(model).links)
        steps = np.diff(batch.bounds) if batch.weights is not None else None
        self.mean_weight = 1.0 if steps is None else float(np.average(batch.weights, weights=steps))  # type: ignore[arg-type]

    def observations(self) -> Array:
        return self.batch.observed_sample(_SAMPLE_STEPS)

    @cached_property
    def n_observations(self) -> float:
        """The steps that are not missing, by their weights."""
        batch, observed = self.batch, self.batch.observed(self.batch.values)
        if batch.weights is None:
            return float(observed.sum())
        return float(np.repeat(batch.weights, np.diff(batch.bounds)) @ observed)

    @cached_property
    def n_parameters(self) -> int:
        layout = Parameters(self.structure)
        return layout.count(layout.variables(self.restrictions))

    def run(self, model: HMM, max_iter: int, tol: float | None) -> Fit:
        climb = Climb(self, model, max_iter, tol)
        climb.advance(max_iter)
        return climb.result()

    def conformed(self, model: HMM) -> HMM:
        """With the values that the terms derive from others."""
        groups = self.restrictions.emission_groups
        if groups is None and self.steady is None:
            return model
        start = model.start if self.steady is None else self.steady.start(model.chain.part)
        emissions = model.emissions if groups is None else model.emissions.selected(groups)
        return HMM(start, model.chain.part, emissions, model.states)

    def counts(self, model: HMM) -> Counts:
        limits = self.restrictions
        count = partial(_counts, model, limits.learns_emissions, limits.emission_groups)
        shares = over_shards(count, self.batch)
        total = next(shares)
        for more in shares:
            total.add(more)
        return total

    def log_likelihood(self, model: HMM) -> float:
        if self.batch.is_fully_labelled():
            return self.counts(model).log_likelihood
        return sum(over_shards(partial(_log_likelihood, model), self.batch))

    def log_prior(self, model: HMM) -> float:
        return 0.0 if self.pseudo is None else self.pseudo.log_density(model)

    def updated(self, model: HMM, counts: Counts) -> HMM:
        """It may add to the statistics of the emissions in place."""
        part, emissions, starts, links = (
            model.chain.part,
            model.emissions,
            counts.start,
            counts.links,
        )
        if self.pseudo is not None:
            starts = starts + self.pseudo.start
            links = links + part.pseudo_statistics(self.pseudo.links)
        if self.restrictions.learns_emissions:
            statistics = counts.emissions
            if self.pseudo is not None:
                statistics = self.pseudo.add_statistics(model, statistics)
            if statistics is not None:
                emissions = emissions.updated(statistics, self.rules)
        if self.restrictions.learns_transitions:
            links = links if self.steady is None else self.steady.pull(part, links, starts)
            part = part.updated(links, self.rules["transitions"], self._reach)
        if self.steady is None:
            start = self.rules["start"].distributions(part.start_counts(starts), model.start)
        else:
            start = self.steady.start(part)
        return HMM(start, part, emissions, model.states)

    @cached_property
    def _reach(self) -> Floats:
        if (inputs := self.batch.inputs) is None:
            return np.zeros((2, 0))
        ends = np.array([inputs.min(axis=0), inputs.max(axis=0)])
        if self.pseudo is None:
            return ends
        return np.array([ends[0].clip(max=0), ends[1].clip(min=0)])  # A prior's inputs are zero.


def _counts(model: HMM, wants_emissions: bool, groups: Ints | None, batch: Batch) -> Counts:
    inference = Inference(model.chain, model.emissions, batch)
    return Expectation(inference, wants_emissions, groups).counts()


def _log_likelihood(model: HMM, batch: Batch) -> float:
    return Inference(model.chain, model.emissions, batch).log_likelihood()
