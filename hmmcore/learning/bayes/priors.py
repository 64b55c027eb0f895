"""Where the Bayesian learners begin: a point fit, and a distribution over each of its parts."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from hmmcore.arrays import Array, Floats
from hmmcore.data.covariates import require_whole_steps
from hmmcore.em.baum_welch import Learner
from hmmcore.em.parameters import Parameters
from hmmcore.em.prior import Prior, counts_of
from hmmcore.emissions.beliefs import Belief
from hmmcore.emissions.conjugate import Dirichlet
from hmmcore.errors import InputError
from hmmcore.learning.fitting import RESTARTS, solved
from hmmcore.learning.problem import posed
from hmmcore.models.hmm import HMM

# No probability reaches zero, and no state collapses onto one value.
STEADYING = Prior(start=0.01, transitions=0.01, emissions=0.01)

_ROUGH_UPDATES = 50
_ROUGH_TOL = 0.1


class Beliefs(NamedTuple):
    like: HMM
    start: Dirichlet
    links: Dirichlet
    emissions: Belief

    @classmethod
    def prior(cls, learner: Learner, model: HMM, prior: Prior | None) -> Self:
        """The prior's numbers are concentrations, and those left at zero are 1."""
        part, n = model.chain.part, model.n_states
        if not isinstance(prior, Prior | None):
            raise InputError("prior must be a Prior, such as Prior(transitions=1)")
        if not part.is_countable:
            raise InputError(f"{type(part).__name__} transitions have no Bayesian learner")
        unset = [
            k for k in ("start", "transitions", "emissions") if not np.any(getattr(prior, k, 0))
        ]
        prior = replace(prior or Prior(), **dict.fromkeys(unset, 1.0))
        start = counts_of(prior, "start", (n,)).clip(min=1e-6) * (model.start > 0)
        moves = counts_of(prior, "transitions", (n, n)), counts_of(prior, "sticky", (n,))
        links = part.prior_counts(*moves).clip(min=1e-6) * (part.probabilities > 0)
        strength = float(counts_of(prior, "emissions", ()))
        emissions = model.emissions.belief(np.asarray(learner.observations(), float), strength)
        require_whole_steps(learner.batch, "Bayesian learning")
        return cls(model, Dirichlet.by_rows(start), Dirichlet(links, part.graph.sources), emissions)

    def model(self, start: Floats, links: Floats, emissions: Any) -> HMM:
        return HMM(
            start, self.like.chain.part.with_probabilities(links), emissions, self.like.states
        )

    def divergence(self, prior: Self) -> float:
        chain = self.start.divergence(prior.start) + self.links.divergence(prior.links)
        return chain + self.emissions.divergence(prior.emissions)

    def mean(self) -> HMM:
        return self.model(self.start.mean(), self.links.mean(), self.emissions.mean())

    def draw(self, rng: np.random.Generator) -> HMM:
        return self.model(self.start.draw(rng), self.links.draw(rng), self.emissions.draw(rng))


def point_fit(
    x: Any, start: Any, n_states: int | None, rng: np.random.Generator, options: dict[str, Any]
) -> tuple[Learner, HMM]:
    """The checked data, and `start` if it is a model, or else a rough fit of that family."""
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
        return learner, start
    restarts = options.pop("restarts", RESTARTS)
    task = posed(x, start, n_states, prior=STEADYING, **options)
    model = solved(task, rng, restarts, _ROUGH_UPDATES, _ROUGH_TOL).model
    return Learner(model, task.batch, task.terms._replace(prior=None)), model


def central(vectors: Floats, level: float) -> Floats:
    """The low and the high end of each entry's central interval."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"level is {level!r}, but must be between 0 and 1")
    return np.asarray(np.quantile(vectors, [(1 - level) / 2, (1 + level) / 2], axis=0))


def named_intervals(model: HMM, ends: Floats) -> dict[str, tuple[Array, Array]]:
    low, high = map(Parameters(model).named, ends)
    return {name: (low[name], high[name]) for name in low}
