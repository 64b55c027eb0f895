"""What one tile hands to its neighbour."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.kernels.sweep.underflow import LOST, MARGIN


class Message(NamedTuple):
    logs: Floats
    bound: float
    """How much underflow may have taken from an entry; see `kernels.underflow`."""

    def entering(self, arithmetic: int) -> Floats:
        if arithmetic != SCALED:
            if self.bound:
                raise LostPrecision
            return np.append(self.logs, 0.0)
        logs = self.logs - max(self.logs.max(), 0.0)
        has_tiny = ((logs < math.log(LOST * MARGIN)) & (logs > -np.inf)).any()
        return np.append(np.exp(logs), max(self.bound, LOST * has_tiny))


@lru_cache(maxsize=16)
def uniform(n: int, arithmetic: int) -> Floats:
    """The message that favours no state."""
    return Message(np.zeros(n), 0.0).entering(arithmetic)


class LostPrecision(Exception):
    """A tile needs entries that an earlier one let underflow."""
