"""Transitions that depend on inputs."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, distributions, finite_array, require
from hmmcore.constraints import Constraint
from hmmcore.data.covariates import checked_inputs
from hmmcore.errors import InputError
from hmmcore.inference.tiling.tiles import Tile
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import LOG, SCALED, Links
from hmmcore.kernels.sweep.logistic import weigh_links
from hmmcore.transitions.base import Transitions
from hmmcore.transitions.graph import Graph, complete_graph

_STEEPEST = 1e100
_LARGEST_CHANGE = 1.5
"""A Newton step that changes no log odds by more than 1.79 cannot lower the likelihood."""


class Logistic(Transitions):
    """Transitions that depend on inputs.

    `base` (N, N) holds where all inputs are zero, and `slopes` (N, N, inputs) tilt it.

    Given a step's inputs `u`, state `j` follows `i` in proportion to `base[i, j] * exp(slopes[i, j]
    @ u)`. With one input, `slopes` may be (N, N).
    """

    distributions = ("base",)

    def __init__(self, base: ArrayLike, slopes: ArrayLike) -> None:
        self.base, self.slopes = (
            distributions("base", base, 2),
            finite_array("slopes", slopes, (2, 3)),
        )
        n = len(self.base)
        if not self.base.shape == self.slopes.shape[:2] == (n, n):
            raise InputError(
                f"base has shape {self.base.shape} and slopes {self.slopes.shape}, "
                "but they must be (N, N) and (N, N, inputs)"
            )
        require("slopes", self.slopes, np.abs(self.slopes) < _STEEPEST, f"under {_STEEPEST}")
        is_link = self.base > 0
        graph = complete_graph(n) if is_link.all() else Graph(n, *is_link.nonzero())
        super().__init__(graph, self.base[is_link], n)
        self._coefficients = np.column_stack([np.log(self.probabilities), self.slopes[is_link]])
        self.n_inputs = self._coefficients.shape[1] - 1

    @classmethod
    def grown(cls, matrix: Floats, n_inputs: int = 1) -> Self:
        return cls(matrix, np.zeros((*matrix.shape, n_inputs)))

    def selected(self, order: Ints) -> Self:
        """Each row's first link is still the one that the others' slopes are measured from."""
        base, slopes = self.base[order][:, order], self.slopes[order][:, order]
        shifts = self.slopes[_first_links(self.base)][order] - slopes[_first_links(base)]
        slopes[base > 0] += shifts[base.nonzero()[0]]
        return type(self)(base, slopes)

    def variables(self, name: str, values: Floats) -> Ints:
        numbers = super().variables(name, values)
        if name == "slopes":  # Only differences within a row matter, so its first link is held.
            numbers[self.base == 0] = -1
            numbers[_first_links(self.base)] = -1
        return numbers

    def at(self, inputs: ArrayLike) -> Floats:
        """The transition matrix of each step, (steps, N, N)."""
        weights = self.by_step(checked_inputs(np.asarray(inputs), self.n_inputs))
        matrices = np.zeros((len(weights), self.n_states, self.n_states))
        matrices[:, self.graph.sources, self.graph.targets] = weights
        return matrices

    def by_step(self, inputs: Floats | None) -> Floats:
        assert inputs is not None
        weights, tile = np.empty((len(inputs), len(self.probabilities))), Tile.whole(len(inputs))
        if len(inputs):
            tile.unfold(InTile(self, tile.fold(inputs)).probabilities(), weights)
        return weights

    def in_tile(self, inputs: Floats | None, tile: Tile) -> "InTile":
        assert inputs is not None
        return InTile(self, tile.fold(inputs[tile.begin : tile.end]))

    def table(self, logarithms: bool, by_source: bool, inputs: Floats) -> Floats:
        """Weights (1 + rows, links, lanes): those that lead to each lane's first row come first."""
        places = np.arange(len(self.probabilities)) if by_source else self._places_by_target
        table = np.empty((inputs.shape[1] // LANES + 1, len(places), LANES))
        given = (self.graph.source_offsets, places, self._coefficients, inputs)
        weigh_links(LOG if logarithms else SCALED, *given, table[1:])
        table[0, :, 0], table[0, :, 1:] = table[-1, :, -1], table[-1, :, :-1]
        return table

    @cached_property
    def _places_by_target(self) -> Any:
        return np.argsort(self.graph.by_target)

    def no_statistics(self) -> Floats:
        """For each link and coefficient: the slope, and then the curvature with each rival's."""
        width, rivals = self.n_inputs + 1, np.diff(self.graph.source_offsets).max()
        return np.zeros((len(self.probabilities), width, 1 + rivals * width))

    def slopes_and_curvatures(self, taken: Floats, inputs: Floats, probabilities: Floats) -> Floats:
        """From how often each link is `taken` at each place. All three are (rows, places)."""
        statistics, terms = self.no_statistics(), np.vstack([np.ones(inputs.shape[1]), inputs])
        for links in self._links_of_sources():
            chances, visits = probabilities[links], taken[links].sum(axis=0)
            statistics[links, :, 0] = (taken[links] - visits * chances) @ terms.T
            spread = chances[:, None] * terms
            within = (spread * visits) @ terms.T
            flat = spread.reshape(-1, len(visits))
            curvature = -((flat * visits) @ flat.T).reshape(*spread.shape[:2] * 2)
            curvature[np.arange(len(chances)), :, np.arange(len(chances))] += within
            statistics[links, :, 1 : 1 + len(flat)] = curvature.reshape(*spread.shape[:2], -1)
        return statistics

    def pseudo_statistics(self, counts: Floats) -> Floats:
        """Of links that were taken so often while all inputs were zero."""
        return self.slopes_and_curvatures(
            counts[:, None], np.zeros((self.n_inputs, 1)), self.probabilities[:, None]
        )

    def carried(self, statistics: Floats) -> Floats:
        """A step has used up the slopes, and the curvatures remain."""
        return np.concatenate([0 * statistics[..., :1], statistics[..., 1:]], axis=2)

    def updated(self, statistics: Floats, rule: Constraint, reach: Floats) -> Self:
        """A step of Newton's method."""
        middle, half = reach.mean(axis=0), np.ptp(reach, axis=0) / 2
        # In these units each input runs from -1 to 1.
        units = np.diag(np.append(1.0, 1 / np.where(half > 0, half, np.inf)))
        units[0, 1:] = -middle * units.diagonal()[1:]
        coefficients = self._coefficients.copy()
        for links in self._links_of_sources():
            turn = np.kron(np.eye(links.stop - links.start), units)
            system = turn.T @ statistics[links].reshape(len(turn), -1)[:, : 1 + len(turn)]
            step = np.linalg.lstsq(system[:, 1:] @ turn, system[:, 0], rcond=1e-12)[0]
            step = step.reshape(-1, len(units))
            change = np.abs(step[:, None] - step).sum(axis=2).max()
            coefficients[links] += (step - step[0]) @ units.T / max(change / _LARGEST_CHANGE, 1.0)
            coefficients[links, 0] -= coefficients[links, 0].max()
        base, slopes = np.zeros(self.base.shape), self.slopes.copy()
        links_at = (self.graph.sources, self.graph.targets)
        base[links_at] = np.exp(coefficients[:, 0].clip(min=-600))
        slopes[links_at] = coefficients[:, 1:].reshape(slopes[links_at].shape)
        return type(self)(base / base.sum(axis=1, keepdims=True), slopes)

    def _links_of_sources(self) -> list[slice]:
        offsets = self.graph.source_offsets.tolist()
        return list(map(slice, offsets[:-1], offsets[1:]))


def _first_links(base: Floats) -> tuple[Ints, Ints]:
    return np.arange(len(base)), (base > 0).argmax(axis=1)


class InTile:
    """The links of one tile, whose weights have a row for each of its rows."""

    def __init__(self, transitions: Logistic, inputs: Floats) -> None:
        self.transitions, self.inputs = transitions, inputs
        self._tables: dict[tuple[bool, bool], Floats] = {}

    def links(self, logarithms: bool, by_source: bool, arriving: bool = False) -> Links:
        if (key := (logarithms, by_source)) not in self._tables:
            self._tables[key] = self.transitions.table(*key, self.inputs)
        table = self._tables[key]
        return *self.transitions.graph.layout(by_source), table[:-1] if arriving else table[1:]

    def statistics(self, taken: Floats) -> Floats:
        return self.transitions.slopes_and_curvatures(taken, self.inputs, self.probabilities())

    def probabilities(self) -> Floats:
        """(links, places)"""
        table = self.links(logarithms=False, by_source=True)[2]
        return table.swapaxes(0, 1).reshape(table.shape[1], -1)
