"""Buffers for the kernels, kept between calls because fresh memory is slow to touch."""

from collections import deque
from collections.abc import Callable
from types import TracebackType
from typing import Self

import numpy as np

from hmmcore.arrays import Floats
from hmmcore.inference.tiling.seams import Seams
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.layout import pitch

row_slots: Callable[[int], int] = getattr(pitch, "py_func", pitch)

_idle: deque["Workspace"] = deque()


def aligned(slots: int) -> Floats:
    """Room for so many vectors, none of which straddles a cache line."""
    buffer = np.empty((slots + 1) * LANES)
    return buffer[-buffer.ctypes.data // 8 % LANES :][: slots * LANES]


class Workspace:
    """Used as `with Workspace.borrow() as space`, by one job at a time."""

    def __init__(self) -> None:
        self._slots = self._rows = self._nodes = 0
        self.strict = False
        """Whether the job's tiles may hand on only messages that have lost nothing."""
        self.seams = Seams()

    @classmethod
    def borrow(cls) -> "Workspace":
        try:
            return _idle.pop()
        except IndexError:
            return cls()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if error is None:  # An interrupt may have come while it was growing.
            _idle.append(self)

    def reserve(self, rows: int, n_states: int, n_nodes: int) -> None:
        slots = (rows + 2) * row_slots(n_states)
        if slots > self._slots:
            self._slots = slots = slots + slots // 8  # The next tile may be a little longer.
            self.evidence, self.forward, self.backward, self.states = map(aligned, [slots] * 4)
            self.doubts = aligned(slots)
            self.pointers = aligned(slots // 2 + 1).view(np.int32)
        if rows > self._rows:
            self._rows = rows = rows + rows // 8
            self.peaks, self.totals, self.back_totals, self.step_scores = map(aligned, [rows] * 4)
        if n_nodes > self._nodes:
            self._nodes = n_nodes
            self.scratch, self.origins = aligned(5 * n_nodes + 5), aligned(n_nodes)
