"""Anderson's extrapolation: where the last few updates are heading."""

from collections import deque

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.em.parameters import Parameters, vector_of
from hmmcore.errors import InputError
from hmmcore.models.hmm import HMM

MOST_NUMBERS = 20_000
"""In a larger model, a few updates say too little about where it is heading."""

_REMEMBERED = 8
_STEEPEST_FALL = 0.1  # Zeros stay zero, so a probability must not be sent there.


class Leaps:
    def __init__(self, model: HMM) -> None:
        self.layout = Parameters(model)
        # Each parameter in its own units, so that rescaled data gives the same fit.
        largest = [np.abs(table.values).max() or 1.0 for table in self.layout.tables]
        self.units = np.repeat(largest, self.layout.sizes)
        self.updates: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED)
        self._is_share = self.layout.rows >= 0
        self._rows = self.layout.rows[self._is_share]

    def beyond(self, before: HMM, after: HMM) -> HMM | None:
        """Note an update, and return a model that is probably better still."""
        point = vector_of(after)
        step = (point - vector_of(before)) / self.units
        self.updates.append((point, step))
        if len(self.updates) < 3:
            return None
        updates = np.array(self.updates)
        points, steps = (updates[1:] - updates[:-1]).swapaxes(0, 1)
        mix = np.linalg.lstsq(steps.T, step, rcond=1e-6)[0]
        target = np.where(step == 0, point, point - mix @ points)
        is_share, rows = self._is_share, self._rows
        shares = np.maximum(target[is_share], _STEEPEST_FALL * point[is_share])
        target[is_share] = shares / np.bincount(rows, shares)[rows]
        try:
            return self.layout.model_at(target)
        except InputError:
            return None

    def forget(self) -> None:
        self.updates = deque([self.updates[-1]], maxlen=_REMEMBERED)
