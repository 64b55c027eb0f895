"""What the engine asks of transitions."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from hmmcore.arrays import Floats, Ints, Pointers, log_of, smallest
from hmmcore.constraints import Constraint
from hmmcore.errors import InputError
from hmmcore.kernels.sweep.arithmetic import Links
from hmmcore.parts import Part
from hmmcore.transitions.graph import Graph, complete_graph

if TYPE_CHECKING:
    from hmmcore.inference.tiling.tiles import Tile

KINDS: dict[str, type["Transitions"]] = {}
"""By the name that model files know them by."""


class Moves(Protocol):
    """The links of one tile."""

    def links(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Links:
        """Weights that change have a row for each of the tile's: those of leaving it or, with
        `arriving`, of reaching it."""

    def statistics(self, taken: Floats) -> Floats:
        """From how often each link is taken: in all or, if weights change, at each place."""


class Transitions(Part):
    """The probability of each link of a graph.

    Each state has `block` *inner* states, numbered together, which say what else the chain
    remembers. A sequence begins in the first of a block. Nodes after the inner states are
    *silent*: a move passes through them, in rising order, without taking a step.
    """

    n_inputs = 0
    fewest_states: ClassVar[int] = 1
    is_countable: ClassVar[bool] = False
    """Whether each link is a parameter of its own, and a path of states shows which are taken."""

    def __init_subclass__(cls) -> None:
        if cls.__name__ not in ("Matrix", "Remembering"):  # These are made by the engine alone.
            KINDS[cls.__name__] = cls

    def __init__(self, graph: Graph, probabilities: Floats, n_states: int, block: int = 1) -> None:
        self.graph, self.probabilities = graph, np.array(probabilities).ravel()
        self.n_states, self.block, self.n_inner = n_states, block, n_states * block
        self.has_silent = graph.n_nodes > self.n_inner
        self._links: dict[tuple[bool, bool], Links] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.parameters().values())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_states} states>"

    @classmethod
    def grown(cls, matrix: Floats) -> Self:
        """Starting values that behave much as a plain matrix without zeros does."""
        raise InputError(f"{cls.__name__} cannot be fitted without starting values")

    @property
    def shown(self) -> Any:
        """What `HMM.transitions` gives."""
        return self

    def selected(self, order: Ints) -> Self:
        """The transitions whose state `k` is this one's `order[k]`."""
        raise InputError(f"the states of {type(self).__name__} transitions cannot be reordered")

    def as_sparse(self, values: Floats | None = None) -> Any:
        """The links' probabilities, or these values, from node to node."""
        from scipy.sparse import csr_array

        graph = self.graph
        parts = (
            self.probabilities if values is None else values,
            graph.targets,
            graph.source_offsets,
        )
        matrix = csr_array(parts, shape=(graph.n_nodes, graph.n_nodes), copy=True)
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def dwell(self) -> float:
        """The mean stay in the second most persistent state: the time scale of forgetting."""
        stays = self.probabilities[self.graph.loops]
        return 1 / max(1 - float(np.sort(stays)[-2]), 1e-9) if len(stays) > 1 else 1.0

    @cached_property
    def may_forget(self) -> bool:
        """Not if a state is never left, as at the end of a left-to-right chain."""
        return self.n_inner == 1 or not (self.probabilities[self.graph.loops] == 1).any()

    @cached_property
    def weakest(self) -> float | None:
        """The least probability of a link, if they are a complete matrix that does not change."""
        if self.n_inputs or self.has_silent or len(self.probabilities) != self.n_inner**2:
            return None
        return smallest(self.probabilities)

    @cached_property
    def band(self) -> tuple[int, Links] | None:
        """If no move leads back or skips more than a state: how many lead to each at most, and
        the complete matrix's links by target, in logarithms."""
        graph, n = self.graph, self.n_inner
        strides = (graph.targets - graph.sources)[self.probabilities > 0]
        if self.n_inputs or self.has_silent or strides.min() < 0 or strides.max() > 2:
            return None
        matrix = np.zeros((n, n))
        matrix[graph.targets, graph.sources] = self.probabilities
        return int(strides.max()) + 1, (*complete_graph(n).layout(False), log_of(matrix.ravel()))

    def by_step(self, inputs: Floats | None) -> Floats:
        """The probability of each link, with a row for each step if it changes."""
        return self.probabilities

    def in_tile(self, inputs: Floats | None, tile: "Tile") -> Moves:
        return self

    def links(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Links:
        key = (logarithms, by_source)
        if key not in self._links:
            graph = self.graph
            weights = log_of(self.probabilities) if logarithms else self.probabilities
            ordered = weights if by_source else weights[graph.by_target]
            self._links[key] = (*graph.layout(by_source), ordered)
        return self._links[key]

    def inner_path(self, path: Pointers, bounds: Ints) -> Pointers:
        """For countable transitions: the inner states along sequences of states."""
        return path

    def with_probabilities(self, probabilities: Floats) -> Self:
        """For countable transitions: the same links with other probabilities."""
        raise NotImplementedError

    def statistics(self, taken: Floats) -> Floats:
        return taken

    def no_statistics(self) -> Floats:
        return np.zeros(len(self.probabilities))

    def prior_counts(self, moves: Floats, stays: Floats) -> Floats:
        """A count for each link, from those for each pair of states and for staying in each."""
        sources, targets = self.graph.sources // self.block, self.graph.targets // self.block
        return np.asarray(moves[sources, targets] + stays[sources] * (sources == targets))

    def pseudo_statistics(self, counts: Floats) -> Floats:
        return counts

    def start_counts(self, counts: Floats) -> Floats:
        """The counts that the start probabilities are learnt from."""
        return counts

    def carried(self, statistics: Floats) -> Floats:
        """What statistics say about the transitions that they have led to."""
        return statistics

    def updated(self, statistics: Floats, rule: Constraint, reach: Floats) -> Self:
        """No less likely given the statistics. `reach` has each input's least and most."""
        offsets = self.graph.source_offsets
        return self.with_probabilities(rule.distributions(statistics, self.probabilities, offsets))
