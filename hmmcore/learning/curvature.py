"""Standard errors, from the curvature of the objective at its peak."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..model import HMM
from ..parameters import Parameters, vector_of

if TYPE_CHECKING:
    from .baum_welch import Learner

MOST_PARAMETERS = 400
"""The curvature takes the square of this many passes over the data."""

_EDGE = 0.05  # A probability that is expected to show less often than this lies at its edge.
_FLAT = 1e-6


def standard_errors(learner: "Learner", model: HMM) -> Floats:
    """For each entry of the model's vector: zero if it is not learnt, NaN if it has none."""
    is_learnt = Parameters(learner.structure).variables(learner.restrictions) >= 0
    layout, centre = Parameters(model), vector_of(model)
    chances = np.full(len(centre), float(learner.n_observations))
    sequences = len(learner.batch.bounds) - 1
    chances[layout.spans["start"]] = sequences * (sequences > 1)
    at_edge = (layout.rows >= 0) & (centre * chances < _EDGE)
    variables = layout.variables(learner.restrictions, held=at_edge)
    if (count := layout.count(variables)) > MOST_PARAMETERS:
        raise InputError(
            f"{count} parameters are more than the {MOST_PARAMETERS} of standard errors"
        )

    def objective(move: Floats) -> float:
        try:
            moved = learner.conformed(layout.model_at(centre + move))
        except InputError:
            return math.nan
        return learner.log_likelihood(moved) + learner.log_prior(moved)

    peak = objective(0 * centre)
    aim = max(1e-4, 1e-9 * abs(peak))

    def fall(move: Floats) -> float:
        return 2 * peak - objective(move) - objective(-move)

    directions = _directions(layout, variables, centre)
    moves = np.array([_scaled(way, fall, aim) for way in directions]).reshape(-1, len(centre))
    falls = np.array([fall(move) for move in moves])
    curvature = np.diag(falls)
    for i, j in zip(*np.tril_indices(len(moves), -1), strict=True):
        curvature[i, j] = (fall(moves[i] + moves[j]) - falls[i] - falls[j]) / 2
    sizes, axes = np.linalg.eigh(np.nan_to_num(curvature))
    loadings, is_curved = (axes.T @ moves) ** 2, sizes > _FLAT * aim
    errors = np.sqrt((loadings[is_curved] / sizes[is_curved, None]).sum(axis=0))
    errors[loadings[~is_curved].sum(axis=0) > 0.01 * loadings.sum(axis=0)] = np.nan
    errors[directions[~moves.any(axis=1)].any(axis=0)] = np.nan
    errors[(errors == 0) & is_learnt] = np.nan
    return np.asarray(errors)


def _directions(layout: Parameters, variables: Ints, centre: Floats) -> Floats:
    """A small move for each degree of freedom."""
    from scipy.linalg import null_space

    members = variables == np.arange(variables.max() + 1)[:, None]
    values, sums = centre[members.argmax(axis=1)], layout.sums(variables).toarray()
    is_share = sums.any(axis=0)
    ways = np.diag(np.where(values == 0, 1.0, np.abs(values)))[~is_share] @ members
    if is_share.any():
        roots = np.sqrt(values[is_share])
        ways = np.vstack(
            [ways, null_space(sums[:, is_share] * roots).T * roots @ members[is_share]]
        )
    return np.asarray(1e-4 * np.where(np.abs(ways) > 1e-12 * np.abs(centre), ways, 0.0))


def _scaled(move: Floats, fall: Callable[[Floats], float], aim: float) -> Floats:
    """The move at the length where the objective falls by about `aim`; zero if it never does."""
    for _ in range(20):
        found = fall(2 * move) / 4  # Twice as far, so that the sum of two moves is valid too.
        if not math.isfinite(found):
            move = move / 10
        elif aim / 100 < found < aim * 10:
            return move
        else:
            move = move * math.sqrt(aim / max(found, aim * 1e-4))
    return 0 * move
