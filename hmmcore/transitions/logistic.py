"""Time-varying transitions: a multinomial logistic regression on covariates."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints
from hmmcore.data.covariates import check_covariates
from hmmcore.errors import InputError
from hmmcore.kernels.simd import LANES
from hmmcore.kernels.sweep.arithmetic import SCALED
from hmmcore.kernels.sweep.logistic import compute_transition_weights
from hmmcore.transitions.base import GraphTransitions, TransitionRules
from hmmcore.transitions.graph import Graph, complete_graph
from hmmcore.transitions.logit import newton
from hmmcore.transitions.logit.limits import (
    LOG_ODDS,
    is_at_limit,
    sharpen,
    subtract_pairs,
    to_probabilities,
)
from hmmcore.transitions.logit.origin import Origin, check_origin, shift_intercepts
from hmmcore.validation import check_distributions, check_entries, check_finite_array


class Logistic(GraphTransitions):
    """Transitions that depend on covariates, which every method then takes as `inputs`.

    Given a step's covariates `u`, state `j` follows `i` with a probability proportional to
    `base[i, j] * exp(slopes[i, j] @ (u - origin))`.

    Args:
        base: (N, N), the transition matrix when the covariates are at `origin`.
        slopes: (N, N, n_inputs), or (N, N) for one covariate.
        origin: One number, or (n_inputs,). A fit moves it to the middle of the covariates if
            they lie so far away that `base` could not hold the result.
    """

    distributions = ("base",)
    starts_from_plain_fit = False
    softmax_coefficients: Floats

    def __init__(self, base: ArrayLike, slopes: ArrayLike, origin: ArrayLike = 0.0) -> None:
        self.base = check_distributions("base", base, 2)
        self.slopes = check_finite_array("slopes", slopes, (2, 3))
        n = len(self.base)
        if not self.base.shape == self.slopes.shape[:2] == (n, n):
            raise InputError(
                f"base has shape {self.base.shape} and slopes {self.slopes.shape}, "
                "but they must be (N, N) and (N, N, inputs)"
            )
        check_entries(
            "slopes",
            self.slopes,
            np.abs(self.slopes) < newton.MAX_SLOPE,
            f"under {newton.MAX_SLOPE}",
        )
        is_edge = self.base > 0
        graph = complete_graph(n) if is_edge.all() else Graph(n, *is_edge.nonzero())
        super().__init__(graph, self.base[is_edge], n)
        log_base = np.log(self.probabilities)
        self._coefficients = np.column_stack([log_base, self.slopes[is_edge]])
        self.n_inputs = self._coefficients.shape[1] - 1
        self.baseline_inputs = self.origin = check_origin("origin", origin, self.n_inputs)
        self.softmax_coefficients = shift_intercepts(self._coefficients, np.negative(self.origin))

    @classmethod
    def from_matrix(cls, matrix: Floats, n_inputs: int = 1) -> Self:
        """Return starting values with slopes of zero."""
        return cls(matrix, np.zeros((*matrix.shape, n_inputs)))

    @classmethod
    def clip_inputs(cls, inputs: Floats) -> Floats:
        return newton.clip_outliers(inputs)

    def select_states(self, order: Ints) -> Self:
        """Reorder the states, keeping each row's first edge as the reference category."""
        base, slopes = self.base[order][:, order], self.slopes[order][:, order]
        shifts = self.slopes[_first_edges(self.base)][order] - slopes[_first_edges(base)]
        slopes[base > 0] += shifts[base.nonzero()[0]]
        return self._replace(base=base, slopes=slopes)

    def variables(self, name: str, values: Floats) -> Ints:
        numbers = super().variables(name, values)
        if name == "slopes":  # Only differences within a row matter, so its first edge is held.
            numbers[self.base == 0] = -1
            numbers[_first_edges(self.base)] = -1
        return numbers

    def at(self, inputs: ArrayLike) -> Floats:
        """Return each step's transition matrix (steps, N, N), from `inputs` (steps, n_inputs)."""
        rows = check_covariates(np.asarray(inputs), self.n_inputs)
        return self.graph.as_dense(self.edge_probabilities(rows))

    def edge_probabilities(self, inputs: Floats | None) -> Floats:
        if inputs is None:
            return self.probabilities
        rows, positions = -(-len(inputs) // LANES), np.arange(len(self.probabilities))
        padded = np.zeros((self.n_inputs, rows * LANES))
        padded[:, : len(inputs)] = inputs.T
        table = np.empty((rows, len(positions), LANES))
        offsets = self.graph.source_offsets
        compute_transition_weights(
            SCALED, offsets, positions, self.softmax_coefficients, padded, table
        )
        return np.ascontiguousarray(table.swapaxes(1, 2)).reshape(-1, len(positions))[: len(inputs)]

    def step_statistics(self, counts: Floats, inputs: Floats, probabilities: Floats) -> Floats:
        """Return the derivatives for each source's edges, padded to the same width."""
        width, degree = self.n_inputs + 1, np.diff(self.graph.source_offsets).max()
        statistics = np.zeros((len(self.probabilities), width, 1 + degree * width))
        inputs = inputs - np.array(self.origin)[:, None]
        for edges in self._edges_by_source():
            own = newton.compute_derivatives(counts[edges], inputs, probabilities[edges])
            statistics[edges, :, : own.shape[2]] = own
        return statistics

    def carry_over(self, statistics: Floats) -> Floats:
        return newton.drop_gradient(statistics)

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Take one Newton step, short enough that the likelihood cannot fall."""
        n = self.n_states
        base, slopes = np.zeros((n, n)), self.slopes.reshape(n, n, -1).copy()
        for edges in self._edges_by_source():
            entries = (self.graph.sources[edges], self.graph.targets[edges])
            given = (self._coefficients[edges], statistics[edges], rules.input_range - self.origin)
            base[entries], slopes[entries] = newton.take_step(*given)
        return self._replace(base=base, slopes=slopes.reshape(self.slopes.shape))

    def _is_at_limit(self, inputs: Floats) -> bool:
        rows = (subtract_pairs(self._coefficients[edges]) for edges in self._edges_by_source())
        return any(is_at_limit(row, inputs - self.origin, LOG_ODDS) for row in rows)

    def _list_sharper(self, inputs: Floats) -> Iterator[Self]:
        n, inputs = self.n_states, inputs - self.origin
        for edges in self._edges_by_source():
            if (sharper := sharpen(self._coefficients[edges], inputs)) is not None:
                base, slopes = self.base.copy(), self.slopes.reshape(n, n, -1).copy()
                entries = (self.graph.sources[edges], self.graph.targets[edges])
                base[entries], slopes[entries] = to_probabilities(sharper[:, 0]), sharper[:, 1:]
                yield self._replace(base=base, slopes=slopes.reshape(self.slopes.shape))

    def _get_origin(self) -> Origin | None:
        return self.origin if "origin" in self.parameters() else None  # A subclass may take none.

    def _move_origin(self, origin: Origin) -> Self:
        shift, base = np.subtract(origin, self.origin), np.zeros(self.base.shape)
        for edges in self._edges_by_source():
            moved = shift_intercepts(self._coefficients[edges], shift)
            if is_at_limit(subtract_pairs(moved), shift[None], LOG_ODDS):
                return self
            entries = (self.graph.sources[edges], self.graph.targets[edges])
            base[entries] = to_probabilities(moved[:, 0])
        return self._replace(base=base, origin=origin)

    def _edges_by_source(self) -> list[slice]:
        offsets = self.graph.source_offsets.tolist()
        return list(map(slice, offsets[:-1], offsets[1:]))


def _first_edges(base: Floats) -> tuple[Ints, Ints]:
    return np.arange(len(base)), (base > 0).argmax(axis=1)
