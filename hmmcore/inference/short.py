"""The likelihood and the best path of one short array, in a single call of a kernel."""

from collections import deque
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Pointers, make_read_only
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.inference.tiling.workspace import row_slots
from hmmcore.kernels.fused.short import N_SECTIONS, SECTION, solve_short
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.kernels.sweep.arithmetic import HUGE_LOG_GAP, SCALED, VITERBI
from hmmcore.transitions.chain import Chain

_MAX_PARAMETERS = 1 << 16  # Packing a larger model would cost more than it saves.

_idle: deque[tuple[Array, Array, Array]] = deque()


class ShortSequenceSolver:
    """A model packed for `solve_short`: a fast path with the same results as `Inference`."""

    def __init__(self, chain: Chain, emissions: Emissions) -> None:
        self.max_steps, self.n_features, transitions = 0, emissions.n_features, chain.transitions
        if transitions.n_inputs or transitions.graph.n_nodes > transitions.n_states:
            return
        if chain.start_regression:
            return
        if type(emissions) is Gaussian and (gaussians := emissions._diagonal_gaussians):
            tables, n_symbols = [*gaussians], 0
        elif type(emissions) is Categorical and emissions.symbols is None:
            tables, n_symbols = [emissions.log_table], emissions.n_symbols
        else:
            return
        n = transitions.n_states
        if len(transitions.probabilities) + tables[0].size > _MAX_PARAMETERS:
            return
        self.max_steps = (SECTION // LANES // max(row_slots(n), self.n_features) - 5) * LANES
        self.shape = (self.n_features,) if self.n_features > 1 else ()
        self.indices = np.concatenate(
            [(n, self.n_features, n_symbols), *transitions.graph.layout(False)]
        )
        self.family = make_read_only(np.concatenate(tables, axis=None))
        self.probabilities = {
            arithmetic: np.concatenate(
                [transitions.edges(logs, False)[2], chain.get_start_message(logs)]
            )
            for arithmetic, logs in ((SCALED, False), (VITERBI, True))
        }

    def solve(self, arithmetic: int, x: Any) -> tuple[float, Pointers | None] | None:
        """Return the log probability and the Viterbi path, if any; None if `Inference` must."""
        if type(x) is list and len(x) <= self.max_steps and {*map(type, x)} <= {float, int}:
            x = np.array(x)
        if type(x) is not np.ndarray or not 0 < x.size <= self.max_steps * self.n_features:
            return None
        if (
            x.dtype.kind not in "fiu"
            or not x.ndim
            or x.shape[1:] not in (self.shape, (self.n_features,))
        ):
            return None
        try:
            buffer, pointers, cuts = buffers = _idle.pop()
        except IndexError:
            floats = allocate_aligned(N_SECTIONS * SECTION // LANES)
            pointers, cuts = np.empty(2 * SECTION, np.int32), np.empty(SECTION, "u1")
            buffer, pointers, cuts = buffers = floats, pointers, cuts
        buffer[: x.size], steps = x if x.ndim == 1 else x.ravel(), len(x)
        probabilities, family = self.probabilities[arithmetic], self.family
        score = solve_short(
            arithmetic, steps, self.indices, probabilities, family, buffer, pointers, cuts
        )
        path = pointers[SECTION : SECTION + steps].copy() if arithmetic == VITERBI else None
        _idle.append(buffers)
        return (score, path) if score > -HUGE_LOG_GAP else None
