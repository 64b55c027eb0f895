"""Buffers for the kernels, kept between calls because fresh memory is slow to touch."""

from collections import deque
from types import TracebackType
from typing import Self

import numpy as np

from hmmcore.inference.tiling.overlaps import OverlapCheck
from hmmcore.kernels.fused.passes import Buffers
from hmmcore.kernels.jit import uncompiled
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.kernels.sweep.layout import row_stride

row_slots = uncompiled(row_stride)

_idle: deque["Workspace"] = deque()


class Workspace:
    """The buffers of one job at a time: `with Workspace.borrow() as workspace`."""

    def __init__(self) -> None:
        self._slots = self._rows = self._nodes = self._cells = 0
        self.strict = False
        """Whether the job's tiles may pass on only messages that are free of underflow."""
        self.overlap_check = OverlapCheck()

    @classmethod
    def borrow(cls) -> "Workspace":
        try:
            return _idle.pop()
        except IndexError:
            return cls()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if error is None:  # An interrupt may have come while it was growing.
            _idle.append(self)

    def reserve(self, rows: int, n_states: int, n_nodes: int, n_features: int = 0) -> None:
        """Grow the buffers to hold a tile of this size; `SweepTask` and `Job` give their shapes."""
        slots = (rows + 2) * row_slots(n_states)
        if slots > self._slots:
            self._slots = slots = slots + slots // 8  # The next tile may be a little longer.
            self.emission_probs, self.forward, self.backward, self.states = map(
                allocate_aligned, [slots] * 4
            )
            self.error_bounds = allocate_aligned(slots)
            self.pointers = allocate_aligned(slots // 2 + 1).view(np.int32)
        if rows > self._rows:
            self._rows = rows = rows + rows // 8
            self.max_scores, self.normalisers, self.step_scores = map(allocate_aligned, [rows] * 3)
            self.cuts, self.path = np.empty(rows + 1, np.uint8), np.empty(rows * LANES, np.int32)
        if n_nodes > self._nodes:
            self._nodes = n_nodes
            self.scratch = allocate_aligned(5 * n_nodes + 5)
            self.origins = allocate_aligned(n_nodes)
        if rows * n_features > self._cells:
            self._cells = rows * n_features
            self.columns = allocate_aligned(self._cells)

    def get_buffers(self) -> Buffers:
        messages = (self.forward, self.backward, self.normalisers)
        return Buffers(self.emission_probs, self.max_scores, *messages, self.scratch, self.pointers)
