"""The likelihood and the best path of one short array, in a single call of a kernel."""

from collections import deque
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Pointers, read_only
from hmmcore.emissions.base import Emissions
from hmmcore.emissions.continuous.gaussian import Gaussian
from hmmcore.emissions.discrete.categorical import Categorical
from hmmcore.inference.tiling.workspace import aligned, row_slots
from hmmcore.kernels.decoding.short import PART, PARTS, solve_short
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import BEST, FAR, SCALED
from hmmcore.transitions.chain import Chain

_MOST_NUMBERS = 1 << 16  # Packing a larger model would cost more than it saves.

_idle: deque[tuple[Array, Array, Array]] = deque()


class ShortCut:
    """Its results are those of `Inference`. It gives None for what it cannot do."""

    def __init__(self, chain: Chain, emissions: Emissions) -> None:
        self.most_steps, self.d, links = 0, emissions.n_features, chain.transitions
        if links.n_inputs or links.graph.n_nodes > links.n_states:
            return
        if type(emissions) is Gaussian and (bells := emissions._bells):
            tables, symbols = [*bells], 0
        elif type(emissions) is Categorical and emissions.symbols is None:
            tables, symbols = [emissions.log_table], emissions.n_symbols
        else:
            return
        n = links.n_states
        if len(links.probabilities) + tables[0].size > _MOST_NUMBERS:
            return
        self.most_steps = (PART // LANES // max(row_slots(n), self.d) - 5) * LANES
        self.shape = (self.d,) if self.d > 1 else ()
        self.indices = np.concatenate([(n, self.d, symbols), *links.graph.layout(False)])
        self.family = read_only(np.concatenate(tables, axis=None))
        self.numbers = {
            arithmetic: np.concatenate([links.links(logs, False)[2], chain.restart(logs)])
            for arithmetic, logs in ((SCALED, False), (BEST, True))
        }

    def solve(self, arithmetic: int, x: Any) -> tuple[float, Pointers | None] | None:
        if type(x) is list and len(x) <= self.most_steps and {*map(type, x)} <= {float, int}:
            x = np.array(x)
        if type(x) is not np.ndarray or not 0 < x.size <= self.most_steps * self.d:
            return None
        if x.dtype.kind not in "fiu" or not x.ndim or x.shape[1:] not in (self.shape, (self.d,)):
            return None
        try:
            room, pointers, cuts = rooms = _idle.pop()
        except IndexError:
            floats = aligned(PARTS * PART // LANES)
            room, pointers, cuts = rooms = (
                floats,
                np.empty(2 * PART, np.int32),
                np.empty(PART, "u1"),
            )
        room[: x.size], steps = x if x.ndim == 1 else x.ravel(), len(x)
        numbers, family = self.numbers[arithmetic], self.family
        score = solve_short(arithmetic, steps, self.indices, numbers, family, room, pointers, cuts)
        path = pointers[PART : PART + steps].copy() if arithmetic == BEST else None
        _idle.append(rooms)
        return (score, path) if score > -FAR else None
