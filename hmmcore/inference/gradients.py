"""The gradient of each step's log-likelihood, for models with parameters of their own."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats
from hmmcore.errors import InputError
from hmmcore.kernels.decoding.gradients import propagate_gradients
from hmmcore.validation import check_distributions, check_entries


class FilterGradients(NamedTuple):
    """The result of `differentiate_filter`.

    Attributes:
        log_likelihoods: (T,), log p(x[t] | x[:t]).
        predicted: (T, N), p(state[t + 1] | x[:t + 1]).
        gradients: (T, P + Q), the derivatives of `log_likelihoods`, those of the densities first.
    """

    log_likelihoods: Floats
    predicted: Floats
    gradients: Floats


def differentiate_filter(
    start: ArrayLike,
    edges: ArrayLike,
    moves: ArrayLike,
    log_densities: ArrayLike,
    move_gradients: ArrayLike,
    density_gradients: ArrayLike,
) -> FilterGradients:
    """Filter one sequence of T steps, and differentiate each step's log-likelihood, in one pass.

    The gradients add up to the score, and their outer products estimate the information.

    Args:
        start: (N,), the start probabilities, which are held fixed.
        edges: (2, E), the source and the target of each possible transition.
        moves: (T, E), the probability of each transition after each step.
        log_densities: (T, N), the log emission density of each step in each state.
        move_gradients: (Q, T, E), the derivatives of `log(moves)` by Q parameters.
        density_gradients: (P, T, N), the derivatives of `log_densities` by P other parameters.

    Returns:
        The `log_likelihoods`, the `predicted` states and the `gradients`.

    Raises:
        InputError: If the shapes disagree, or a step's likelihood is not above zero and finite.
    """
    first, pairs = check_distributions("start", start, 1), np.asarray(edges)
    given = moves, log_densities, move_gradients, density_gradients
    a, log_b, d_log_a, d_log_b = (np.ascontiguousarray(each, np.float64) for each in given)
    n, steps = len(first), len(log_b)
    if pairs.ndim != 2 or len(pairs) != 2 or pairs.dtype.kind not in "iu":
        raise InputError("edges must be two rows of state numbers")
    check_entries("edges", pairs, (pairs >= 0) & (pairs < n), f"from 0 to {n - 1}")
    for name, values, gradients, shape in (
        ("moves", a, d_log_a, (steps, pairs.shape[1])),
        ("log_densities", log_b, d_log_b, (steps, n)),
    ):
        if not values.shape == gradients.shape[1:] == shape:
            raise InputError(
                f"{name} has shape {values.shape} and its gradients {gradients.shape}, "
                f"but they must be {shape} and that for each parameter"
            )
    width = len(d_log_a) + len(d_log_b)
    log_c, predicted, d_log_c = np.zeros(steps), np.zeros((steps + 1, n)), np.zeros((steps, width))
    predicted[0] = first
    sources, targets = np.ascontiguousarray(pairs, np.int64)
    propagate_gradients(
        (sources, targets),
        (a, d_log_a),
        (log_b, d_log_b),
        (np.zeros((n, width)), np.zeros((n, width))),
        np.empty(n),
        (log_c, predicted, d_log_c),
    )
    check_entries("the log-likelihood of x", log_c, np.isfinite(log_c), "finite")
    return FilterGradients(log_c, predicted[1:], d_log_c)
