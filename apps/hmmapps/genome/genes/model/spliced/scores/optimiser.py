"""L-BFGS with a progress bar. Only training waits for scipy to be imported."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from hmmapps.console.progress import show_progress
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from scipy import optimize


@contextmanager
def use_one_blas_thread_in_scipy() -> Iterator[None]:
    """scipy has a BLAS of its own, whose idle threads spin. It can be limited once it is loaded."""
    optimize.minimize  # noqa: B018
    with threadpool_limits(1, "blas"):
        yield


def minimise(
    loss: Callable[[Array], tuple[float, Array]], start: Array, max_iterations: int
) -> Array:
    """Minimise a `loss` that returns its value and its gradient."""
    iterates: list[Array] = []
    with show_progress("fitting weights", iterates.__len__, max_iterations):
        best = optimize.minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            callback=lambda point: iterates.append(point),
            options={"maxiter": max_iterations, "ftol": 1e-5},
        )
    return np.asarray(best.x)
