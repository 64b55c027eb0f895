"""Anderson acceleration: extrapolating EM's fixed-point iteration from its last few steps."""

from collections import deque
from typing import Generic

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.em.parameters import Parameters, to_vector
from hmmcore.errors import InputError
from hmmcore.inference.model import Model

MAX_ACCELERATED_SIZE = 20_000
"""In a larger model, a few iterations say too little about where EM is heading."""

_DEPTH = 8
# An extrapolated probability keeps at least this fraction of its value, as EM never raises a zero.
_MIN_RATIO = 0.1


class Anderson(Generic[Model]):
    def __init__(self, model: Model) -> None:
        self.layout = Parameters(model)
        # Each parameter in its own units, so that rescaled data gives the same fit.
        largest = [np.abs(table.array.values).max() or 1.0 for table in self.layout.tables]
        self.units = np.repeat(largest, self.layout.sizes)
        self.iterates: deque[tuple[Floats, Floats]] = deque(maxlen=_DEPTH)
        self._is_probability = self.layout.rows >= 0
        flags = [
            t.part is not None and t.array.argument in t.part._bernoulli for t in self.layout.tables
        ]
        self._is_bernoulli = np.repeat(flags, self.layout.sizes)
        # From beyond a ceiling, the next EM step would lose.
        ceilings = [
            np.inf if t.part is None else dict(t.part._ceilings).get(t.array.argument, np.inf)
            for t in self.layout.tables
        ]
        self._ceilings = np.repeat(ceilings, self.layout.sizes)
        self._rows = self.layout.rows[self._is_probability]

    def extrapolate(self, before: Model, after: Model) -> Model | None:
        """Record one EM iteration, and return a model that is probably better still, or None."""
        point = to_vector(after)
        step = (point - to_vector(before)) / self.units
        self.iterates.append((point, step))
        if len(self.iterates) < 3:
            return None
        iterates = np.array(self.iterates)
        points, steps = (iterates[1:] - iterates[:-1]).swapaxes(0, 1)
        coefficients = np.linalg.lstsq(steps.T, step, rcond=1e-6)[0]
        target = np.where(
            step == 0, point, np.minimum(point - coefficients @ points, self._ceilings)
        )
        is_probability, rows = self._is_probability, self._rows
        probabilities = np.maximum(target[is_probability], _MIN_RATIO * point[is_probability])
        target[is_probability] = probabilities / np.bincount(rows, probabilities)[rows]
        old = point[self._is_bernoulli]
        target[self._is_bernoulli] = target[self._is_bernoulli].clip(
            _MIN_RATIO * old, 1 - _MIN_RATIO * (1 - old)
        )
        try:
            return self.layout.from_vector(target)
        except InputError:
            return None

    def restart(self) -> None:
        self.iterates = deque([self.iterates[-1]], maxlen=_DEPTH)
