"""Variational Bayes: a posterior in which the parameters and the path are independent."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, overload

import numpy as np

from hmmcore.arrays import Array, Floats, make_read_only
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.expectation import Counts, Expectation
from hmmcore.em.information import standard_errors
from hmmcore.em.options.prior import Prior
from hmmcore.em.parameters import Parameters, to_vector
from hmmcore.em.run import check_limits, run_em
from hmmcore.emissions.base import DiagonalGaussians, Emissions, Statistics
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import Family
from hmmcore.learning.bayes.priors import (
    WEAK_PRIOR,
    ParameterDistribution,
    central_interval,
    fit_point_estimate,
    split_intervals,
)
from hmmcore.models.hmm import HMM, MAX_ITER, TOL, F, Seed
from hmmcore.transitions.base import GraphTransitions
from hmmcore.transitions.chain import Chain
from hmmcore.validation import check_whole_number, make_rng

_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class VariationalFit(Generic[Family]):
    """A variational posterior.

    Attributes:
        model: The posterior mean.
        history: The lower bound on the log marginal likelihood (ELBO) after each iteration.
        converged: Whether an iteration gained no more than `tol`.
    """

    model: HMM[Family, Any]
    history: list[float] = field(repr=False)
    converged: bool
    _posterior: ParameterDistribution = field(repr=False)
    _learner: BaumWelch = field(repr=False)

    def draws(self, n: int, seed: Seed = 0) -> list[HMM[Family, Any]]:
        """Draw `n` models from the variational posterior."""
        rng = make_rng(seed)
        return [self._posterior.draw(rng) for _ in range(check_whole_number("n", n, 1))]

    def intervals(
        self, level: float = 0.95, widened: bool = True
    ) -> dict[str, tuple[Array, Array]]:
        """Compute central credible intervals.

        Args:
            level: The probability inside each interval.
            widened: Stretch them to the standard errors from the observed information. The
                variational posterior itself is as narrow as if the path were known.

        Returns:
            For each parameter's name, its low and high ends as arrays of its shape.
        """
        vectors, layout = self._vectors, Parameters(self.model)
        ends = central_interval(vectors, level)
        middle = np.median(vectors, axis=0)
        spread = vectors.std(0)
        if widened:
            errors = self._standard_errors
            is_drawn = np.ptp(vectors, axis=0) > 0
            stretch = np.fmax(np.divide(errors, spread, out=0 * spread, where=is_drawn), 1.0)
            # What the posterior holds fixed, such as Student's dof, has no interval.
            ends = np.where(is_drawn | (errors == 0), middle + (ends - middle) * stretch, np.nan)
            ends = np.where(layout.rows >= 0, ends.clip(0, 1), ends)
        return split_intervals(self.model, ends)

    @cached_property
    def _vectors(self) -> Floats:
        return np.array(list(map(to_vector, self.draws(_DRAWS))))

    @cached_property
    def _standard_errors(self) -> Floats:
        options = self._learner.options._replace(prior=WEAK_PRIOR)
        learner = BaumWelch(self.model, self._learner.batch, options)
        peak = run_em(learner, self.model, MAX_ITER, TOL).model
        try:
            return standard_errors(learner, peak)
        except InputError as error:
            raise InputError(f"{error}; use `fit_gibbs`, or pass widened=False") from None


@overload
def fit_variational(
    x: Any, start: type[F], n_states: int | None = ..., **options: Any
) -> VariationalFit[F]: ...
@overload
def fit_variational(
    x: Any,
    start: HMM[F, Any],
    n_states: int | None = ...,
    *,
    seed: Seed = ...,
    max_iter: int = ...,
    tol: float | None = ...,
    prior: Prior | None = ...,
    **options: Any,
) -> VariationalFit[F]: ...
def fit_variational(
    x: Any,
    start: type[F] | HMM[F, Any],
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    max_iter: int = MAX_ITER,
    tol: float | None = TOL,
    prior: Prior | None = None,
    **options: Any,
) -> VariationalFit[F]:
    """Approximate the posterior by mean-field variational Bayes.

    Args:
        x: The observations: one sequence, a list of sequences, or `Sequences`.
        start: An emission family's class, or a model whose zeros are kept.
        n_states: The number of states, if `start` is a family.
        seed: An integer or a numpy `Generator`.
        max_iter: The most iterations.
        tol: Stop when an iteration gains no more than this. None never stops.
        prior: Dirichlet concentrations, and the strength of the emissions' conjugate prior.
        **options: Those of `fit`.

    Returns:
        The posterior, with its mean as `model`.
    """
    max_iter = check_whole_number("max_iter", check_limits(max_iter, tol), 1)
    learner, model = fit_point_estimate(x, start, n_states, make_rng(seed), options)
    priors = posterior = ParameterDistribution.from_prior(learner, model, prior)
    counts, family = learner.e_step(model), model.emissions
    history: list[float] = []
    converged = False
    while len(history) < max_iter and not converged:
        assert counts.emissions is not None
        if history:
            emissions = priors.emissions.update_variational(
                counts.emissions, family, posterior.emissions
            )
        else:
            emissions = priors.emissions.given(counts.emissions, family)
        posterior = ParameterDistribution(
            model,
            priors.start.given(counts.start),
            priors.transitions.given(counts.transitions),
            emissions,
        )
        family, offsets = emissions.expected()
        counts = _expected_counts(learner, posterior, _OffsetEmissions(family, offsets))
        history.append(counts.log_likelihood - posterior.divergence(priors))
        converged = tol is not None and len(history) > 1 and history[-1] - history[-2] <= tol
    return VariationalFit(posterior.mean(), history, converged, posterior, learner)


def _expected_counts(
    learner: BaumWelch, posterior: ParameterDistribution, emissions: Emissions
) -> Counts:
    """Run the usual E-step on exp(E[log p]), which are weights that sum to less than one."""
    part = posterior.like.chain.part
    weights = np.exp(posterior.transitions.expected_logs)
    transitions = GraphTransitions(part.graph, weights, part.n_states, part.block)
    chain = Chain(np.exp(posterior.start.expected_logs), transitions)
    return Expectation(Inference(chain, emissions, learner.batch), True, None).compute_counts()


class _OffsetEmissions(Emissions):
    """A family's log densities plus a constant for each state, which gives their expectation."""

    def __init__(self, family: Emissions, offsets: Floats) -> None:
        self.family, self.offsets, self.n_states = family, offsets, family.n_states

    def log_density(self, x: Floats) -> Floats:
        scores = self.family.log_density(x)
        if isinstance(self.family, Categorical):  # An unseen symbol says nothing.
            return np.asarray(scores + self.offsets * scores.any(axis=1, keepdims=True))
        return scores + self.offsets

    @property
    def _diagonal_gaussians(self) -> DiagonalGaussians | None:
        gaussians = self.family._diagonal_gaussians
        return gaussians and (
            gaussians[0],
            gaussians[1],
            make_read_only(gaussians[2] + self.offsets),
        )

    @property
    def _compiled_form(self) -> DiagonalGaussians | None:
        return self._diagonal_gaussians if isinstance(self.family._compiled_form, tuple) else None

    def add_statistics(self, total: Statistics | None, x: Floats, weights: Floats) -> Statistics:
        return self.family.add_statistics(total, x, weights)
