"""Gibbs sampling: a path given the parameters, and the parameters given the path, in turn."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, Ints, Pointers, generator, whole_number
from hmmcore.assessment.relabelling import best_order
from hmmcore.data.sequences import Batch
from hmmcore.em.parameters import Parameters, vector_of
from hmmcore.em.prior import Prior
from hmmcore.emissions.base import Emissions
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.learning.bayes.priors import Beliefs, central, named_intervals, point_fit
from hmmcore.models.hmm import HMM, Seed

_COMPARED_STEPS = 5000


@dataclass(frozen=True, eq=False)
class GibbsFit:
    model: HMM
    """The posterior mean."""
    draws: list[HMM] = field(repr=False)
    """In the order drawn, with their states aligned."""

    def intervals(self, level: float = 0.95) -> dict[str, tuple[Array, Array]]:
        """Central credible intervals for each parameter, as its low and high ends."""
        return named_intervals(
            self.model, central(np.array(list(map(vector_of, self.draws))), level)
        )


class Paths:
    """Draws paths through one batch, and counts along them."""

    def __init__(self, batch: Batch) -> None:
        if batch.weights is not None:
            raise InputError("Gibbs sampling does not take `weights`")
        self.batch, self.observed = batch, batch.observed(batch.values)
        self.x = np.asarray(batch.values[self.observed], np.float64)
        self.firsts = np.unique(batch.bounds)[:-1]

    def draw(self, model: HMM, rng: np.random.Generator) -> Pointers:
        return Inference(model.chain, model.emissions, self.batch).sample_posterior(rng)

    def counts(self, model: HMM, path: Pointers) -> tuple[Floats, Floats]:
        """Of the starts and of the links."""
        part = model.chain.part
        inner = part.inner_path(path, self.batch.bounds).astype(np.int64)
        links = np.delete(part.graph.find(inner[:-1], inner[1:]), self.firsts[1:] - 1)
        starts = np.bincount(path[self.firsts], minlength=model.n_states)
        moves = np.bincount(links, minlength=len(part.probabilities))
        return starts.astype(float), moves.astype(float)


def fit_gibbs(
    x: Any,
    start: type[Emissions] | HMM,
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    draws: int = 1000,
    warm_up: int = 200,
    prior: Prior | None = None,
    **options: Any,
) -> GibbsFit:
    """Draw models from the posterior.

    `start` is a family, or a model whose zeros are kept. `options` are those of `fit`.
    """
    rng = generator(seed)
    sweeps = whole_number("draws", draws, 1) + whole_number("warm_up", warm_up, 0)
    learner, model = point_fit(x, start, n_states, rng, options)
    beliefs, paths, kept = Beliefs.prior(learner, model, prior), Paths(learner.batch), []
    may_switch = learner.batch.labels is None and _treats_states_alike(model, prior)
    compared = slice(None, None, len(paths.observed) // _COMPARED_STEPS + 1)
    pivot = paths.draw(model, rng)[compared].astype(np.int64)
    for sweep in range(sweeps):
        path = paths.draw(model, rng)
        starts, links = paths.counts(model, path)
        emissions = beliefs.emissions.resampled(model.emissions, paths.x, path[paths.observed], rng)
        start_, moves = beliefs.start.given(starts).draw(rng), beliefs.links.given(links).draw(rng)
        model = beliefs.model(start_, moves, emissions)
        if sweep >= warm_up:
            kept.append(_canonical(_aligned(model, path[compared], pivot) if may_switch else model))
    return GibbsFit(Parameters(kept[0]).model_at(np.mean(list(map(vector_of, kept)), 0)), kept)


def _aligned(model: HMM, path: Pointers, pivot: Ints) -> HMM:
    n = model.n_states
    overlap = np.bincount(path * n + pivot, minlength=n * n).reshape(n, n)
    if (overlap.argmax(axis=1) == np.arange(n)).all():
        return model
    moved = model.reordered(best_order(overlap))
    return HMM(moved.start, moved.chain.part, moved.emissions, model.states)


def _canonical(model: HMM) -> HMM:
    if (emissions := model.emissions.canonical()) is model.emissions:
        return model
    return HMM(model.start, model.chain.part, emissions, model.states)


def _treats_states_alike(model: HMM, prior: Prior | None) -> bool:
    part = model.chain.part
    has_all_links = np.count_nonzero(part.probabilities) == part.n_inner * part.n_states
    layout = Parameters(model)
    has_zeros = not (has_all_links and vector_of(model)[layout.rows >= 0].all())
    return not has_zeros and (prior is None or prior.is_alike_for_all_states())
