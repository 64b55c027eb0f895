"""Transitions laid out for the kernels, with the facts by which the engine tunes its sweeps."""

from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from hmmcore.arrays import Array, Floats, Ints, as_writable, fast_min, make_read_only, safe_log
from hmmcore.errors import InputError
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import LOG, SCALED, Edges
from hmmcore.kernels.sweep.logistic import compute_transition_weights
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import Graph, complete_graph
from hmmcore.validation import check_edge_count

_SLOWEST = 1e9


class Stretch(Protocol):
    """The steps from `begin` to `end` of a batch, as a tile holds them."""

    begin: int
    end: int

    def fold(self, values: Array) -> Floats:
        """Rearrange (steps, columns) as (columns, rows * LANES)."""


class TileWeights(Protocol):
    """The edge weights for one tile."""

    def edges(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Edges:
        """Return the edges, grouped by source or by target, with their weights.

        Weights that vary with time are (rows, edges, LANES). They are those of leaving each row
        or, with `arriving`, of reaching it.
        """

    def statistics(self, counts: Floats) -> Floats:
        """Reduce expected counts to statistics: (edges,), or (edges, steps) if weights vary."""


class PreparedTransitions:
    """The kernels' view of any `Transitions`. With constant weights, it is its own `TileWeights`.

    Args:
        part: The transitions.
        memory: How many earlier states the emissions depend on. The digits of an expanded state
            are then the state and those before it, latest first.
    """

    def __init__(self, part: Transitions, memory: int = 0) -> None:
        self.part, self.n_states, self.n_columns = part, part.n_states, part.n_columns
        self.graph, self.probabilities, self.block = part.graph, part.probabilities, part.block
        self.originals: Ints | None = None
        """With `memory`, the edge of `part` that each edge is a copy of."""
        if memory:
            if part.graph.n_nodes != part.n_states:
                raise InputError(
                    f"emissions that depend on earlier states cannot have {type(part).__name__} "
                    "transitions"
                )
            self.graph, self.originals = _add_memory(part.graph, memory)
            self.probabilities = part.probabilities[self.originals]
            self.block = part.n_states**memory
        self.n_expanded = self.n_states * self.block
        """The number of expanded states."""
        self.has_silent = self.graph.n_nodes > self.n_expanded
        self._layouts: dict[tuple[bool, bool], Edges] = {}

    @cached_property
    def mixing_time(self) -> float:
        """A proxy for the mixing time: the mean duration of the second most persistent state."""
        if (stated := self.part.mixing_time()) is not None:
            return min(float(stated), _SLOWEST) if stated >= 0 else _SLOWEST  # Margins rest on it.
        loops = self.probabilities[self.graph.loops]
        return 1 / max(1 - float(np.sort(loops)[-2]), 1 / _SLOWEST) if len(loops) > 1 else 1.0

    @cached_property
    def has_no_absorbing_state(self) -> bool:
        """A chain with an absorbing state never forgets its start, so its tiles cannot overlap."""
        return self.n_expanded == 1 or not (self.probabilities[self.graph.loops] == 1).any()

    @cached_property
    def min_probability(self) -> float | None:
        """The smallest probability of a constant, complete matrix; None for any other graph."""
        if self.n_columns or self.has_silent or len(self.probabilities) != self.n_expanded**2:
            return None
        return fast_min(self.probabilities)

    @cached_property
    def band(self) -> tuple[int, Edges] | None:
        """The band's width and the log matrix by target, if the chain is left-to-right.

        It is None if a transition leads back, or skips more than one state.
        """
        graph, n = self.graph, self.n_expanded
        strides = (graph.targets - graph.sources)[self.probabilities > 0]
        if self.n_columns or self.has_silent or strides.min() < 0 or strides.max() > 2:
            return None
        log_matrix = safe_log(graph.as_dense(self.probabilities).T.ravel())
        return int(strides.max()) + 1, (*complete_graph(n).layout(False), log_matrix)

    def edge_probabilities(self, inputs: Floats | None) -> Floats:
        """Return (steps, edges) if they depend on the covariates `inputs`, or else (edges,)."""
        found = self.part.edge_probabilities(inputs)
        return found if self.originals is None else np.take(found, self.originals, axis=-1)

    def prepare_tile(self, inputs: Floats | None, tile: Stretch) -> TileWeights:
        """Return the weights for one tile, given the covariates of the whole batch."""
        if not self.n_columns:
            return self
        assert inputs is not None
        return _VaryingWeights(self, tile.fold(inputs[tile.begin : tile.end, -self.n_columns :]))

    def edges(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Edges:
        key = (logarithms, by_source)
        if key not in self._layouts:
            graph = self.graph
            weights = safe_log(self.probabilities) if logarithms else self.probabilities
            ordered = as_writable(weights) if by_source else weights[graph.by_target]
            self._layouts[key] = (*graph.layout(by_source), ordered)
        return self._layouts[key]

    def statistics(self, counts: Floats) -> Floats:
        return self.part.edge_statistics(self.sum_copies(counts))

    def sum_copies(self, counts: Floats) -> Floats:
        """Sum the rows of the edges that are copies of one edge of `part`."""
        if self.originals is None:
            return counts
        order = np.argsort(self.originals, kind="stable")
        return np.asarray(counts[order].reshape(-1, self.block, *counts.shape[1:]).sum(axis=1))


class _VaryingWeights:
    """The `TileWeights` of transitions that depend on covariates (n_columns, rows * LANES)."""

    def __init__(self, prepared: PreparedTransitions, inputs: Floats) -> None:
        self.prepared, self.part, self.inputs = prepared, prepared.part, inputs
        self._tables: dict[tuple[bool, bool], Floats] = {}

    def edges(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Edges:
        graph, originals = self.prepared.graph, self.prepared.originals
        table = self._table(logarithms, by_source or originals is not None)
        weights = table[:-1] if arriving else table[1:]
        if originals is not None:
            weights = weights.take(originals if by_source else originals[graph.by_target], axis=1)
        return *graph.layout(by_source), weights

    def statistics(self, counts: Floats) -> Floats:
        table = self._table(logarithms=False, by_source=True)[1:]
        probabilities = table.swapaxes(0, 1).reshape(table.shape[1], -1)
        counts = self.prepared.sum_copies(counts)
        return self.part.step_statistics(counts, self.inputs, probabilities)

    def _table(self, logarithms: bool, by_source: bool) -> Floats:
        """Return (1 + rows, edges, LANES). Row 0 has the weights that lead into each lane."""
        if (key := (logarithms, by_source)) in self._tables:
            return self._tables[key]
        graph, coefficients = self.part.graph, self.part.softmax_coefficients
        positions = np.arange(len(graph.sources)) if by_source else graph.positions_by_target
        table = np.empty((self.inputs.shape[1] // LANES + 1, len(positions), LANES))
        if coefficients is None:
            table[1:, positions] = safe_log(self._stated) if logarithms else self._stated
        else:
            given = (graph.source_offsets, positions, coefficients, self.inputs)
            compute_transition_weights(LOG if logarithms else SCALED, *given, table[1:])
        table[0, :, 0], table[0, :, 1:] = table[-1, :, -1], table[-1, :, :-1]
        self._tables[key] = table
        return table

    @cached_property
    def _stated(self) -> Floats:
        """The probabilities as (rows, edges, LANES), for which `at` is called only once."""
        by_step = self.part.edge_probabilities(make_read_only(self.inputs.T))
        return by_step.reshape(-1, LANES, by_step.shape[1]).swapaxes(1, 2)


@lru_cache(maxsize=4)
def _add_memory(graph: Graph, memory: int) -> tuple[Graph, Ints]:
    """Return the graph of expanded states, and the original of each of its edges."""
    n, block = graph.n_nodes, graph.n_nodes**memory
    check_edge_count(len(graph.sources) * block, f"a memory of {memory} states")
    sources = (graph.sources[:, None] * block + np.arange(block)).ravel()
    order = np.argsort(sources, kind="stable")
    sources, originals = sources[order], order // block
    return Graph(n * block, sources, graph.targets[originals] * block + sources // n), originals
