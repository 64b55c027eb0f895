"""The likelihood and the best path of one short array, in a single call of a kernel."""

from collections import deque
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Floats, Ints, Pointers, make_read_only
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.inference.tiling.dispatch import is_small_and_dense
from hmmcore.inference.tiling.workspace import row_slots
from hmmcore.kernels.fused import callees
from hmmcore.kernels.fused.short import N_SECTIONS, SECTION, solve_short
from hmmcore.kernels.simd import LANES, allocate_aligned
from hmmcore.kernels.sweep.arithmetic import HUGE_LOG_GAP, VITERBI
from hmmcore.transitions.chain import Chain

_MAX_PARAMETERS = 1 << 16  # Packing a larger model would cost more than it saves.

_idle: deque[tuple[Array, Array, Array]] = deque()


class ShortSequenceSolver:
    """A model packed for `solve_short`: a fast path with the same results as `Inference`."""

    def __init__(self, chain: Chain, emissions: Emissions) -> None:
        self.max_steps, self.n_features, transitions = 0, emissions.n_features, chain.transitions
        if transitions.n_columns or transitions.graph.n_nodes > transitions.n_states:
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
        self.chain, self.n_symbols = chain, n_symbols
        self.family = make_read_only(np.concatenate(tables, axis=None))
        self._packed: dict[int, tuple[Ints, Floats]] = {}

    def _pack(self, arithmetic: int) -> tuple[Ints, Floats] | None:
        """Return the `indices` and `probabilities`, and have only the kernels in use compiled."""
        transitions, logs = self.chain.transitions, arithmetic == VITERBI
        n, is_small = transitions.n_states, is_small_and_dense(transitions)
        needed = [callees.fold, callees.mark_cuts, callees.score_steps]
        needed += [callees.sweep_small if is_small else callees.sweep]
        needed += [callees.look_up] * bool(self.n_symbols) + [callees.trace_back] * logs
        if (addresses := callees.locate(n, *needed)) is None:
            return None
        offsets, neighbours, weights = transitions.edges(logs, by_source=False)
        sizes = (n, self.n_features, self.n_symbols, len(weights), is_small)
        least = [transitions.min_probability if is_small else 0.0]
        return (
            np.concatenate([sizes, offsets, neighbours, addresses]),
            np.concatenate([weights, least, self.chain.get_start_message(logs)]),
        )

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
        if (packed := self._packed.get(arithmetic)) is None:
            if (packed := self._pack(arithmetic)) is None:
                return None
            self._packed[arithmetic] = packed
        try:
            buffer, pointers, cuts = buffers = _idle.pop()
        except IndexError:
            floats = allocate_aligned(N_SECTIONS * SECTION // LANES)
            pointers, cuts = np.empty(2 * SECTION, np.int32), np.empty(SECTION, "u1")
            buffer, pointers, cuts = buffers = floats, pointers, cuts
        buffer[: x.size], steps = x if x.ndim == 1 else x.ravel(), len(x)
        indices, probabilities = packed
        score = solve_short(
            arithmetic, steps, indices, probabilities, self.family, buffer, pointers, cuts
        )
        path = pointers[SECTION : SECTION + steps].copy() if arithmetic == VITERBI else None
        _idle.append(buffers)
        return (score, path) if score > -HUGE_LOG_GAP else None
