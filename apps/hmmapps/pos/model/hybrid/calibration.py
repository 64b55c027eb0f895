"""Platt scaling of tag posteriors, fitted on held-out sentences."""

from typing import NamedTuple

import numpy as np

from hmmcore import Lattice
from hmmcore.arrays import Bools, Floats, Ints


class Calibration(NamedTuple):
    """The map: confidence = ceiling * sigmoid(slope * logit(posterior) + intercept).

    For a tag other than O of a span model, `span_shift` is added to the intercept.
    """

    slope: float = 1.0
    intercept: float = 0.0
    ceiling: float = 0.99
    """The accuracy on tokens with a single candidate, which is also their confidence."""
    span_shift: float = 0.0
    """Training favours spans over O, which makes their posteriors too high."""

    def apply(self, lattice: Lattice, posteriors: Floats, in_span: Bools | bool) -> Floats:
        odds = self.slope * _log_odds(posteriors) + self.intercept + self.span_shift * in_span
        return np.where(
            np.diff(lattice.offsets) > 1, self.ceiling / (1 + np.exp(-odds)), self.ceiling
        )


def fit_calibration(lattice: Lattice, gold: Ints, outside: int) -> Calibration:
    """Fit the map by damped Newton steps, with an L2 penalty towards the identity.

    `gold` has each token's tag, or -1 if it has none. `outside` is the id of O, or -1.
    """
    best = lattice.viterbi().states
    is_best = lattice.labels == np.repeat(best, np.diff(lattice.offsets))
    posteriors = lattice.posterior().candidates[is_best]
    is_correct, is_scored = best == gold, gold >= 0
    has_choice = np.diff(lattice.offsets) > 1
    unambiguous = is_correct[is_scored & ~has_choice]
    ceiling = (unambiguous.sum() + 9.9) / (len(unambiguous) + 10)
    used = is_scored & has_choice
    in_span = (best != outside) & (outside >= 0)
    inputs = np.stack([_log_odds(posteriors[used]), np.ones(used.sum()), in_span[used]])
    identity, penalty = np.array([1.0, 0.0, 0.0]), 5.0
    coefficients = identity
    for _ in range(40):
        sigmoid = 1 / (1 + np.exp(-(coefficients[:, None] * inputs).sum(axis=0)))
        errors = (is_correct[used] - ceiling * sigmoid) * (1 - sigmoid) / (1 - ceiling * sigmoid)
        gradient = (inputs * errors).sum(axis=1) - penalty * (coefficients - identity)
        hessian = np.einsum("in,jn,n->ij", inputs, inputs, sigmoid * (1 - sigmoid))
        step = np.linalg.solve(hessian + penalty * np.eye(3), gradient)
        coefficients = np.clip(coefficients + step.clip(-0.2, 0.2), (0.2, -4, -4), (3, 4, 4))
    slope, intercept, span_shift = coefficients.tolist()
    return Calibration(slope, intercept, float(ceiling), span_shift)


def _log_odds(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(bounded / (1 - bounded)))
