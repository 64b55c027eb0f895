"""From a tag's posterior to how often such tags were right on held-out sentences."""

from typing import NamedTuple

import numpy as np

from hmmapps.pos.model.scorer import Bools, Floats
from hmmcore import Lattice


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    """These two act on the log odds."""
    certain: float = 0.99
    """How often a word's only candidate is right; no other tag is given more."""

    def apply(self, lattice: Lattice, posteriors: Floats) -> Floats:
        odds = self.slope * _log_odds(posteriors) + self.intercept
        return np.where(
            np.diff(lattice.offsets) > 1, self.certain / (1 + np.exp(-odds)), self.certain
        )


def calibrated(
    lattice: Lattice, posteriors: Floats, is_right: Bools, is_scored: Bools
) -> Calibration:
    """Logistic regression, drawn towards no change where there is little to go on."""
    has_choice = np.diff(lattice.offsets) > 1
    sure = is_right[is_scored & ~has_choice]
    certain = (sure.sum() + 9.9) / (len(sure) + 10)
    used = is_scored & has_choice
    inputs = np.stack([_log_odds(posteriors[used]), np.ones(used.sum())])
    neutral, stiffness = np.array([1.0, 0.0]), 5.0
    line = neutral
    for _ in range(40):
        plain = 1 / (1 + np.exp(-(line[:, None] * inputs).sum(axis=0)))
        errors = (is_right[used] - certain * plain) * (1 - plain) / (1 - certain * plain)
        gradient = (inputs * errors).sum(axis=1) - stiffness * (line - neutral)
        curvature = np.einsum("in,jn,n->ij", inputs, inputs, plain * (1 - plain))
        step = np.linalg.solve(curvature + stiffness * np.eye(2), gradient)
        line = np.clip(line + step.clip(-0.2, 0.2), (0.2, -4), (3, 4))
    return Calibration(float(line[0]), float(line[1]), float(certain))


def _log_odds(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(bounded / (1 - bounded)))
