"""Gibbs sampling: a path given the parameters, and the parameters given the path, in turn."""

from dataclasses import dataclass, field
from typing import Any, Generic, overload

import numpy as np

from hmmcore.arrays import Array, Floats, Ints, Pointers
from hmmcore.data.sequences import Batch
from hmmcore.em.options.prior import Prior
from hmmcore.em.parameters import Parameters, to_vector
from hmmcore.errors import InputError
from hmmcore.inference.batch import Inference
from hmmcore.inference.model import Family
from hmmcore.learning.bayes.priors import (
    ParameterDistribution,
    central_interval,
    fit_point_estimate,
    split_intervals,
)
from hmmcore.models.hmm import HMM, F, Seed
from hmmcore.validation import check_whole_number, make_rng

_COMPARED_STEPS = 5000


@dataclass(frozen=True, eq=False)
class GibbsFit(Generic[Family]):
    """Draws from the posterior.

    Attributes:
        model: The posterior mean.
        draws: The models in the order drawn, with their states aligned.
    """

    model: HMM[Family, Any]
    draws: list[HMM[Family, Any]] = field(repr=False)

    def intervals(self, level: float = 0.95) -> dict[str, tuple[Array, Array]]:
        """Compute central credible intervals from the draws.

        Args:
            level: The probability inside each interval.

        Returns:
            For each parameter's name, its low and high ends as arrays of its shape.
        """
        return split_intervals(
            self.model, central_interval(np.array(list(map(to_vector, self.draws))), level)
        )


class PathSampler:
    """Draws paths through one batch, and counts along them."""

    def __init__(self, batch: Batch) -> None:
        if batch.weights is not None:
            raise InputError("Gibbs sampling does not take `weights`")
        self.batch, self.is_observed = batch, batch.is_observed(batch.values)
        self.x = np.asarray(batch.values[self.is_observed], np.float64)
        self.firsts = np.unique(batch.bounds)[:-1]

    def draw(self, model: HMM, rng: np.random.Generator) -> Pointers:
        return Inference(model.chain, model.emissions, self.batch).sample_posterior(rng)

    def counts(self, model: HMM, path: Pointers) -> tuple[Floats, Floats]:
        """Count the starts and the edges along a path."""
        part = model.chain.part
        expanded = part.expand_path(path, self.batch.bounds).astype(np.int64)
        edges = np.delete(part.graph.find(expanded[:-1], expanded[1:]), self.firsts[1:] - 1)
        starts = np.bincount(path[self.firsts], minlength=model.n_states)
        taken = np.bincount(edges, minlength=len(part.probabilities))
        return starts.astype(float), taken.astype(float)


@overload
def fit_gibbs(
    x: Any, start: type[F], n_states: int | None = ..., **options: Any
) -> GibbsFit[F]: ...
@overload
def fit_gibbs(
    x: Any,
    start: HMM[F, Any],
    n_states: int | None = ...,
    *,
    seed: Seed = ...,
    draws: int = ...,
    warm_up: int = ...,
    prior: Prior | None = ...,
    **options: Any,
) -> GibbsFit[F]: ...
def fit_gibbs(
    x: Any,
    start: type[F] | HMM[F, Any],
    n_states: int | None = None,
    *,
    seed: Seed = 0,
    draws: int = 1000,
    warm_up: int = 200,
    prior: Prior | None = None,
    **options: Any,
) -> GibbsFit[F]:
    """Draw models from the posterior by blocked Gibbs sampling.

    Args:
        x: The observations: one sequence, a list of sequences, or `Sequences`.
        start: An emission family's class, or a model whose zeros are kept.
        n_states: The number of states, if `start` is a family.
        seed: An integer or a numpy `Generator`.
        draws: The number of models to keep.
        warm_up: The number of sweeps to discard first (burn-in).
        prior: Dirichlet concentrations, and the strength of the emissions' conjugate prior.
        **options: Those of `fit`.

    Returns:
        The `draws`, and their mean as `model`.
    """
    rng = make_rng(seed)
    sweeps = check_whole_number("draws", draws, 1) + check_whole_number("warm_up", warm_up, 0)
    learner, model = fit_point_estimate(x, start, n_states, rng, options)
    priors = ParameterDistribution.from_prior(learner, model, prior)
    paths = PathSampler(learner.batch)
    kept = []
    may_switch = learner.batch.labels is None and _treats_states_alike(model, prior)
    compared = slice(None, None, len(paths.is_observed) // _COMPARED_STEPS + 1)
    pivot = paths.draw(model, rng)[compared].astype(np.int64)
    for sweep in range(sweeps):
        path = paths.draw(model, rng)
        starts, transitions = paths.counts(model, path)
        emissions = priors.emissions.resample(
            model.emissions, paths.x, path[paths.is_observed], rng
        )
        model = priors.make_model(
            priors.start.given(starts).draw(rng),
            priors.transitions.given(transitions).draw(rng),
            emissions,
        )
        if sweep >= warm_up:
            aligned = _undo_label_switching(model, path[compared], pivot) if may_switch else model
            kept.append(_sort_components(aligned))
    return GibbsFit(Parameters(kept[0]).from_vector(np.mean(list(map(to_vector, kept)), 0)), kept)


def _undo_label_switching(model: HMM, path: Pointers, pivot: Ints) -> HMM:
    """Permute the states so that `path` agrees best with the reference path `pivot`."""
    n = model.n_states
    overlap = np.bincount(path * n + pivot, minlength=n * n).reshape(n, n)
    if (overlap.argmax(axis=1) == np.arange(n)).all():
        return model
    from scipy.optimize import linear_sum_assignment

    permuted = model.reordered(linear_sum_assignment(overlap.T, maximize=True)[1])
    return model.with_parts(permuted.start, permuted.chain.part, permuted.emissions)


def _sort_components(model: HMM) -> HMM:
    if (emissions := model.emissions.sort_components()) is model.emissions:
        return model
    return model.with_parts(model.start, model.chain.part, emissions)


def _treats_states_alike(model: HMM, prior: Prior | None) -> bool:
    part = model.chain.part
    has_all_edges = np.count_nonzero(part.probabilities) == len(model.chain.start) * part.n_states
    layout = Parameters(model)
    has_zeros = not (has_all_edges and to_vector(model)[layout.rows >= 0].all())
    return not has_zeros and (prior is None or prior.is_alike_for_all_states())
