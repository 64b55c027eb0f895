"""Variational Bayes: a posterior in which the parameters and the path are independent."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, generator, read_only, whole_number
from hmmcore.em.baum_welch import Learner
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.em.information import standard_errors
from hmmcore.em.parameters import Parameters, vector_of
from hmmcore.em.prior import Prior
from hmmcore.em.run import checked_limits
from hmmcore.emissions.base import Bells, Emissions, Statistics
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.learning.bayes.priors import STEADYING, Beliefs, central, named_intervals, point_fit
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, Seed
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.chain import Chain

_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class VariationalFit:
    model: HMM
    """The posterior mean."""
    history: list[float] = field(repr=False)
    """The lower bound on the log evidence, after each update."""
    converged: bool
    _beliefs: Beliefs = field(repr=False)
    _learner: Learner = field(repr=False)

    def draws(self, n: int, seed: Seed = 0) -> list[HMM]:
        """Models from the variational posterior."""
        rng = generator(seed)
        return [self._beliefs.draw(rng) for _ in range(whole_number("n", n, 1))]

    def intervals(
        self, level: float = 0.95, widened: bool = True
    ) -> dict[str, tuple[Array, Array]]:
        """Central credible intervals for each parameter, as its low and high ends.

        The variational posterior is as sure as if the path were known. `widened` stretches it to
        the spread that the likelihood's curvature gives, which includes the doubt about the path.
        """
        vectors, layout = self._vectors, Parameters(self.model)
        ends, middle, spread = central(vectors, level), np.median(vectors, axis=0), vectors.std(0)
        if widened:
            errors = self._standard_errors
            is_drawn = np.ptp(vectors, axis=0) > 0
            stretch = np.fmax(np.divide(errors, spread, out=0 * spread, where=is_drawn), 1.0)
            # What the posterior holds fixed, such as Student's dof, has no interval.
            ends = np.where(is_drawn | (errors == 0), middle + (ends - middle) * stretch, np.nan)
            ends = np.where(layout.rows >= 0, ends.clip(0, 1), ends)
        return named_intervals(self.model, ends)

    @cached_property
    def _vectors(self) -> Floats:
        return np.array(list(map(vector_of, self.draws(_DRAWS))))

    @cached_property
    def _standard_errors(self) -> Floats:
        terms = self._learner.terms._replace(prior=STEADYING)
        learner = Learner(self.model, self._learner.batch, terms)
        peak = learner.run(self.model, MAX_ITER, TOL).model
        try:
            return standard_errors(learner, peak)
        except InputError as error:
            raise InputError(f"{error}; use `fit_gibbs`, or pass widened=False") from None


def fit_variational(
    x: Any,
    start: type[Emissions] | HMM,
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    prior: Prior | None = None,
    **options: Any,
) -> VariationalFit:
    """Approximate the posterior by variational Bayes.

    `start` is a family, or a model whose zeros are kept. `options` are those of `fit`.
    """
    max_iter = whole_number("max_iter", checked_limits(max_iter, tol), 1)
    learner, model = point_fit(x, start, n_states, generator(seed), options)
    before = after = Beliefs.prior(learner, model, prior)
    counts, family = learner.counts(model), model.emissions
    history: list[float] = []
    converged = False
    while len(history) < max_iter and not converged:
        assert counts.emissions is not None
        if history:
            emissions = before.emissions.varied(counts.emissions, family, after.emissions)
        else:
            emissions = before.emissions.given(counts.emissions, family)
        after = Beliefs(
            model, before.start.given(counts.start), before.links.given(counts.links), emissions
        )
        family, offsets = emissions.expected()
        counts = _expected_counts(learner, after, _Offset(family, offsets))
        history.append(counts.log_likelihood - after.divergence(before))
        converged = tol is not None and len(history) > 1 and history[-1] - history[-2] <= tol
    return VariationalFit(after.mean(), history, converged, after, learner)


def _expected_counts(learner: Learner, beliefs: Beliefs, emissions: Emissions) -> Counts:
    """The usual pass, with weights that sum to less than one."""
    part = beliefs.like.chain.part
    links = Transitions(part.graph, np.exp(beliefs.links.expected_logs), part.n_states, part.block)
    chain = Chain(np.exp(beliefs.start.expected_logs), links)
    return Expectation(Inference(chain, emissions, learner.batch), True, None).counts()


class _Offset(Emissions):
    def __init__(self, family: Emissions, offsets: Floats) -> None:
        self.family, self.offsets, self.n_states = family, offsets, family.n_states

    def log_density(self, x: Floats) -> Floats:
        scores = self.family.log_density(x)
        if isinstance(self.family, Categorical):  # An unseen symbol says nothing.
            return np.asarray(scores + self.offsets * scores.any(axis=1, keepdims=True))
        return scores + self.offsets

    @property
    def _bells(self) -> Bells | None:
        bells = self.family._bells
        return bells and (bells[0], bells[1], read_only(bells[2] + self.offsets))

    def add_statistics(self, total: Statistics | None, x: Floats, weights: Floats) -> Statistics:
        return self.family.add_statistics(total, x, weights)
