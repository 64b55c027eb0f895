"""The one call to scipy, which only training waits for."""

from collections.abc import Callable

import numpy as np

from hmmapps.console.progress import working
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array

_MOST_STEPS = 30


def minimum(loss: Callable[[Array], tuple[float, Array]], size: int) -> Array:
    """From zeros, given the loss and its slopes."""
    from scipy.optimize import minimize

    steps: list[Array] = []
    with working("weighing", steps.__len__, _MOST_STEPS):
        best = minimize(
            loss,
            np.zeros(size),
            jac=True,
            method="L-BFGS-B",
            callback=lambda point: steps.append(point),
            options={"maxiter": _MOST_STEPS, "ftol": 1e-5},
        )
    return np.asarray(best.x)
