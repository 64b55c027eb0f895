"""The linear algebra that regression families share."""

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.constraints import MIN_COUNT
from hmmcore.errors import InputError


def make_design(regressors: Floats) -> Floats:
    """Return the transposed design matrix (1 + K, T) of `regressors` (T, K), with ones first."""
    return np.vstack([np.ones(len(regressors)), regressors.T])


def solve_normal_equations(gram: Floats, right: Floats) -> Floats:
    """Return the minimum-norm solution, scaled so that the regressors' units do not matter."""
    units = np.sqrt(gram.diagonal(axis1=-2, axis2=-1))[..., None]
    units = np.where(units**2 > MIN_COUNT, units, np.inf)
    if not np.isfinite(gram).all():
        raise InputError("x or inputs are too large for their squares to fit in a float")
    inverse = np.linalg.pinv(gram / units / units.swapaxes(-1, -2), 1e-14, hermitian=True)
    return np.asarray(inverse @ (right / units) / units)


def solve_constrained(
    old: Floats, gradient: Floats, information: Floats, numbers: Ints
) -> tuple[Floats, Floats]:
    """Maximise a quadratic about `old`, keeping entries with the same number equal, and -1 fixed.

    Args:
        old: The coefficients, (N, ...), like `gradient` and `numbers`.
        gradient: The quadratic's gradient there.
        information: Its negative Hessian, as a matrix for each state.
        numbers: The number of each coefficient.

    Returns:
        The nearest coefficients that keep to the ties, and the step from those to the maximum.
    """
    from scipy.linalg import block_diag

    members = numbers.reshape(-1, 1) == np.unique(numbers[numbers >= 0])
    hessian, flat = block_diag(*information), old.ravel()
    feasible = np.where(numbers.ravel() < 0, flat, members @ (flat @ members / members.sum(axis=0)))
    slope = (gradient.ravel() - hessian @ (feasible - flat)) @ members
    step = members @ solve_normal_equations(members.T @ hessian @ members, slope[:, None])
    return feasible.reshape(old.shape), step.reshape(old.shape)


def compute_scores(design: Floats, y: Floats) -> Floats:
    """Return each step's residual times its first few regressors, in one regression on all steps.

    `design` is (P, T) with ones in its first row, and `y` is (T, D).
    """
    residuals = y - design.T @ solve_normal_equations(design @ design.T, design @ y)
    terms = [design[0], *(term - term.mean() for term in design[1:4])]
    return np.hstack([residuals * term[:, None] for term in terms])
