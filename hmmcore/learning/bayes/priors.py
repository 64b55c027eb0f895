"""What the Bayesian learners share: conjugate priors, and a point estimate to start from."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from hmmcore.arrays import Array, Floats
from hmmcore.data.covariates import check_whole_steps
from hmmcore.em.baum_welch import BaumWelch
from hmmcore.em.options.prior import Prior, read_counts
from hmmcore.em.parameters import Parameters
from hmmcore.emissions.base import Belief
from hmmcore.emissions.conjugate import Dirichlet
from hmmcore.errors import InputError
from hmmcore.learning.fitting import solve_problem
from hmmcore.learning.problem import make_problem
from hmmcore.models.hmm import HMM

# No probability reaches zero, and no state collapses onto one value.
WEAK_PRIOR = Prior(start=0.01, transitions=0.01, emissions=0.01)

_ROUGH_ITERATIONS = 50
_ROUGH_TOL = 0.1


class ParameterDistribution(NamedTuple):
    """A conjugate prior or posterior: an independent distribution over each part of a model."""

    like: HMM
    """Any model with the same structure."""
    start: Dirichlet
    transitions: Dirichlet
    emissions: Belief

    @classmethod
    def from_prior(cls, learner: BaumWelch, model: HMM, prior: Prior | None) -> Self:
        """Read the prior's numbers as concentrations, with 1 for those left at zero."""
        part, n = model.chain.part, model.n_states
        if not isinstance(prior, Prior | None):
            raise InputError("prior must be a Prior, such as Prior(transitions=1)")
        if not part.is_countable:
            raise InputError(f"{type(part).__name__} transitions have no Bayesian learner")
        if model.start_slopes is not None:
            raise InputError("a start with covariates has no Bayesian learner")
        unset = [
            k for k in ("start", "transitions", "emissions") if not np.any(getattr(prior, k, 0))
        ]
        ones: dict[str, Any] = dict.fromkeys(unset, 1.0)
        prior = replace(prior or Prior(), **ones)
        start = read_counts(prior, "start", (n,)).clip(min=1e-6) * (model.start > 0)
        given = read_counts(prior, "transitions", (n, n)), read_counts(prior, "sticky", (n,))
        transitions = part.prior_counts(*given).clip(min=1e-6) * (part.probabilities > 0)
        strength = float(read_counts(prior, "emissions", ()))
        emissions = model.emissions.belief(np.asarray(learner.observations(), float), strength)
        check_whole_steps(learner.batch, "Bayesian learning")
        return cls(
            model, Dirichlet.from_rows(start), Dirichlet(transitions, part.graph.sources), emissions
        )

    def make_model(self, start: Floats, transitions: Floats, emissions: Any) -> HMM:
        part = self.like.chain.part.with_probabilities(transitions)
        return self.like.with_parts(start, part, emissions)

    def divergence(self, prior: Self) -> float:
        """Return the Kullback-Leibler divergence from `prior`."""
        chain = self.start.divergence(prior.start) + self.transitions.divergence(prior.transitions)
        return chain + self.emissions.divergence(prior.emissions)

    def mean(self) -> HMM:
        return self.make_model(self.start.mean(), self.transitions.mean(), self.emissions.mean())

    def draw(self, rng: np.random.Generator) -> HMM:
        return self.make_model(
            self.start.draw(rng), self.transitions.draw(rng), self.emissions.draw(rng)
        )


def fit_point_estimate(
    x: Any, start: Any, n_states: int | None, rng: np.random.Generator, options: dict[str, Any]
) -> tuple[BaumWelch, HMM]:
    """Return the checked data, and `start` if it is a model, or else a rough fit of that family."""
    for name in {"tied", "frozen", "stationary"} & set(options):
        raise InputError(f"the Bayesian learners do not take `{name}`")
    if isinstance(start, HMM):
        if n_states not in (None, start.n_states):
            raise InputError(f"n_states is {n_states}, but the model has {start.n_states}")
        for name in sorted(set(options) - {"labels", "inputs", "weights"}):
            raise InputError(f"`{name}` is for starting from a family, not from a model")
        learner = start.fit(x, max_iter=0, **options).learner
        if not learner.n_observations:
            raise InputError("x has no observations that are not missing")
        return learner, start.with_columns_of(learner.batch)
    restarts = options.pop("restarts", None)
    problem = make_problem(x, start, n_states, prior=WEAK_PRIOR, **options)
    model = solve_problem(problem, rng, restarts, _ROUGH_ITERATIONS, _ROUGH_TOL).model
    return BaumWelch(model, problem.batch, problem.options._replace(prior=None)), model


def central_interval(vectors: Floats, level: float) -> Floats:
    """Return the low and the high end for each column of `vectors` (draws, parameters)."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"level is {level!r}, but must be between 0 and 1")
    return np.asarray(np.quantile(vectors, [(1 - level) / 2, (1 + level) / 2], axis=0))


def split_intervals(model: HMM, ends: Floats) -> dict[str, tuple[Array, Array]]:
    low, high = map(Parameters(model).split, ends)
    return {name: (low[name], high[name]) for name in low}
