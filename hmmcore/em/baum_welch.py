"""The E-step and the M-step, on data that is unlabelled, partly labelled or fully labelled."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Array, Floats, Ints
from hmmcore.constraints import Rules
from hmmcore.data.sequences import Batch
from hmmcore.em.expectation import Counts, Expectation, sum_counts
from hmmcore.em.options.prior import Prior, PseudoCounts
from hmmcore.em.options.restrictions import Frozen, Restrictions, Tied
from hmmcore.em.options.stationary_start import StationaryStart
from hmmcore.em.parameters import Parameters
from hmmcore.em.shards import map_shards
from hmmcore.em.words.compression import Text
from hmmcore.em.words.distinct_rows import DistinctRows, RowScores, find_distinct_rows
from hmmcore.em.words.expectation import compress_if_quicker, count_words
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import BaseHMM, Model
from hmmcore.transitions.base import TransitionRules
from hmmcore.transitions.chain import Chain
from hmmcore.transitions.logit.start import StartRegression
from hmmcore.transitions.matrix import Matrix

_SAMPLE_STEPS = 4096  # Enough to judge the scale of the data.


class FitOptions(NamedTuple):
    """The options of `HMM.fit` that define the objective and its constraints."""

    prior: Prior | None = None
    frozen: Frozen = ()
    tied: Tied | None = None
    stationary: bool = False


class BaumWelch:
    """The E-step and the M-step for one set of data and options.

    They take any model with the same states, family and kind of transitions as `model`.
    """

    def __init__(self, model: BaseHMM, batch: Batch, options: FitOptions) -> None:
        if not isinstance(options.prior, Prior | None):
            raise InputError("prior must be a Prior, such as Prior(transitions=1)")
        self.structure, self.batch, self.options = model, batch, options
        self.restrictions = Restrictions(model, options.frozen, options.tied, options.stationary)
        self.rules = Rules(self.restrictions.constraints, self.observations)
        self.stationary = StationaryStart(model.chain.part, batch) if options.stationary else None
        self.prior = None
        if options.prior is not None:
            given = (self.observations(), self.restrictions.emission_groups)
            self.prior = PseudoCounts(
                options.prior, model, *given, lambda: self.e_step(model).transitions
            )
        steps = np.diff(batch.bounds) if batch.weights is not None else None
        self.mean_weight = 1.0 if steps is None else float(np.average(batch.weights, weights=steps))  # type: ignore[arg-type]

    def observations(self) -> Array:
        """Return a sample of the observed steps."""
        return self.batch.sample_observed(_SAMPLE_STEPS)

    @cached_property
    def n_observations(self) -> float:
        """The weighted number of steps that are not missing."""
        batch, observed = self.batch, self.batch.is_observed(self.batch.values)
        if batch.weights is None:
            return float(observed.sum())
        return float(np.repeat(batch.weights, np.diff(batch.bounds)) @ observed)

    @property
    def pass_cost(self) -> int:
        """About the number of steps that take as long as an E-step, which compression lowers."""
        return len(self.batch.values) if self._text is None else self._text.cost

    @cached_property
    def n_parameters(self) -> int:
        layout = Parameters(self.structure)
        return layout.count(layout.variables(self.restrictions))

    def conform(self, model: Model) -> Model:
        """Return the model with its tied emissions equal, and its start stationary if asked."""
        groups = self.restrictions.emission_groups
        if groups is None and self.stationary is None:
            return model
        start = model.start if self.stationary is None else self.stationary.start(model.chain.part)
        emissions = model.emissions if groups is None else model.emissions.select_states(groups)
        return model.with_parts(start, model.chain.part, emissions)

    def e_step(self, model: BaseHMM) -> Counts:
        """Return the log-likelihood and the expected sufficient statistics under `model`."""
        learns, groups = self.restrictions.learns_emissions, self.restrictions.emission_groups
        emissions, batch = self._tabulate(model.emissions)
        counts = self._count_words(model.chain, emissions)
        if counts is None:
            count = partial(_expected_counts, model, emissions, learns, groups)
            counts = sum_counts(map_shards(count, batch))
        if self._distinct is not None and counts.emissions is not None:
            counts.emissions = model.emissions.statistics(self._distinct.x, *counts.emissions)
        return counts

    def log_likelihood(self, model: BaseHMM) -> float:
        if self.batch.is_fully_labelled():
            return self.e_step(model).log_likelihood
        emissions, batch = self._tabulate(model.emissions)
        return sum(map_shards(partial(_log_likelihood, model, emissions), batch))

    @cached_property
    def _distinct(self) -> DistinctRows | None:
        return find_distinct_rows(self.batch, self.structure.emissions)

    @cached_property
    def _text(self) -> Text | None:
        is_free = self.restrictions.learns_emissions and self.restrictions.emission_groups is None
        if self._distinct is None or not is_free:
            return None
        rows, batch = self._distinct
        return compress_if_quicker(batch, len(rows) + 1, self.structure.n_states)

    def _count_words(self, chain: Chain, emissions: Emissions) -> Counts | None:
        """Do the E-step on compressed rows, if the data and the model allow it."""
        if isinstance(chain.part, Matrix) and isinstance(emissions, RowScores) and self._text:
            return count_words(self._text, self.batch.weights, chain, emissions.scores)
        return None

    def _tabulate(self, emissions: Emissions) -> tuple[Emissions, Batch]:
        """Return what a pass runs on: scores by distinct row, if there are few of them."""
        if self._distinct is None:
            return emissions, self.batch
        return RowScores(emissions.log_density(self._distinct.x)), self._distinct.batch

    def log_prior(self, model: BaseHMM) -> float:
        return 0.0 if self.prior is None else self.prior.log_density(model)

    def m_step(self, model: Model, counts: Counts) -> Model:
        """Return the re-estimated model. The prior may be added to `counts.emissions` in place."""
        part, emissions = model.chain.part, model.emissions
        starts, transitions = counts.start, counts.transitions
        if self.prior is not None:
            starts = starts + self.prior.start
            transitions = transitions + part.edge_statistics(self.prior.transitions)
        if self.restrictions.learns_emissions:
            statistics = counts.emissions
            if self.prior is not None:
                statistics = self.prior.add_statistics(model, statistics)
            if statistics is not None:
                emissions = emissions.updated(statistics, self.rules)
        if self.restrictions.learns_transitions:
            if self.stationary is not None:
                transitions = self.stationary.adjust_statistics(part, transitions, starts)
            part = part.updated(transitions, self._transition_rules)
        if model.chain.start_regression:
            found = self._update_start(model.chain.start_regression, counts)
            return model.with_parts(found.base, part, emissions, found.slopes)
        if self.stationary is None:
            start = self.rules["start"].distributions(part.start_counts(starts), model.start)
        else:
            start = self.stationary.start(part)
        return model.with_parts(start, part, emissions)

    def _update_start(self, regression: StartRegression, counts: Counts) -> StartRegression:
        if not self.restrictions.learns_start:
            return regression
        statistics = np.asarray(counts.start_derivatives)
        if self.prior is not None:
            baseline = np.array([regression.origin])
            statistics = statistics + regression.statistics(self.prior.start[:, None], baseline)
        return regression.updated(statistics, self._start_range)

    @cached_property
    def _start_range(self) -> Floats:
        firsts = np.unique(self.batch.bounds)[:-1]
        return self._find_input_range(firsts, self.structure.start_origin or 0.0)

    @cached_property
    def _transition_rules(self) -> TransitionRules:
        if not (part := self.structure.chain.part).n_inputs:
            return TransitionRules(self.rules["transitions"])
        ends = self._find_input_range(slice(None), part.baseline_inputs)
        return TransitionRules(self.rules["transitions"], ends)

    def _find_input_range(self, steps: Ints | slice, baseline: ArrayLike) -> Floats:
        """Return the covariates' extremes, at these steps and where a prior's counts lie."""
        assert self.batch.inputs is not None
        inputs = self.batch.inputs[steps, : self.structure.n_inputs]
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        if self.prior is not None:
            low, high = np.minimum(low, baseline), np.maximum(high, baseline)
        return np.array([low, high])


def _expected_counts(
    model: BaseHMM, emissions: Emissions, wants_emissions: bool, groups: Ints | None, batch: Batch
) -> Counts:
    inference = Inference(model.chain, emissions, batch)
    return Expectation(inference, wants_emissions, groups).compute_counts()


def _log_likelihood(model: BaseHMM, emissions: Emissions, batch: Batch) -> float:
    return Inference(model.chain, emissions, batch).log_likelihood()
