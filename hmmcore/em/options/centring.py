"""Fitting about the middle of covariates that lie far from the model's origin, such as years.

At a far origin, the intercepts may not fit in a float, and rounding spoils the Newton steps.
"""

from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.data.sequences import Batch
from hmmcore.em.options.prior import Prior, read_counts
from hmmcore.em.options.restrictions import Frozen, Restrictions, Tied
from hmmcore.inference.model import BaseHMM, Model
from hmmcore.transitions.logit.origin import Origin

_FAR = 2.0  # In widths of the data. The choice changes how the optimum is reached, and not where.


class Origins(NamedTuple):
    """The origins of a model's transitions and start. None leaves that one as it is."""

    transitions: Origin | None = None
    start: Origin | None = None

    def apply(self, model: Model) -> Model:
        """Return the same model about these origins, wherever its intercepts can lie there."""
        return model._move_origins(*self) if any(self) else model


def get_origins(model: BaseHMM) -> Origins:
    return Origins(model.chain.part._get_origin(), model.start_origin)


def choose_origins(
    model: BaseHMM,
    batch: Batch,
    prior: Prior | None,
    frozen: Frozen,
    tied: Tied | None,
    stationary: bool,
) -> tuple[Origins, Origins]:
    """Return the origins to fit `model` about, and those to state the result about."""
    given, n = get_origins(model), model.n_states
    if batch.inputs is None or not any(given):
        return Origins(), Origins()
    prior = prior if isinstance(prior, Prior) else Prior()
    restrictions = Restrictions(model, frozen, tied, stationary)
    # A prior's counts lie at the origin, so moving it would change the objective.
    has_counts = (
        read_counts(prior, "transitions", (n, n)).any() or read_counts(prior, "sticky", (n,)).any(),
        read_counts(prior, "start", (n,)).any(),
    )
    is_learnt = restrictions.learns_transitions, restrictions.learns_start
    covariates = batch.inputs[:, : model.n_inputs]
    seen = covariates, covariates[np.unique(batch.bounds)[:-1]]
    working, final = [], []
    for origin, inputs, learns, is_held in zip(given, seen, is_learnt, has_counts, strict=True):
        may_move = origin is not None and learns and (prior.centred or not is_held)
        working.append(_find_centre(inputs, np.array(origin)) if may_move else None)
        final.append(None if is_held else origin)
    return Origins(*working), Origins(*final)


def _find_centre(inputs: Floats, origin: Floats) -> Origin:
    """Return `origin`, with the median for each covariate that lies far from it."""
    low, median, high = np.quantile(inputs, [0.01, 0.5, 0.99], axis=0, method="nearest")
    return tuple(np.where(np.abs(median - origin) > _FAR * (high - low), median, origin).tolist())
