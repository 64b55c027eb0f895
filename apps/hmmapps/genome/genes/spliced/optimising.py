"""The one call to scipy, which only training waits for."""

from collections.abc import Callable

import numpy as np

from hmmapps.genome.genes.spliced.kernels.words import Array

_MOST_STEPS = 30


def minimum(loss: Callable[[Array], tuple[float, Array]], size: int) -> Array:
    """From zeros, given the loss and its slopes."""
    from scipy.optimize import minimize

    best = minimize(
        loss,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _MOST_STEPS, "ftol": 1e-5},
    )
    return np.asarray(best.x)
