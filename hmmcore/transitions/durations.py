"""Hidden semi-Markov models: each state has an explicit distribution of durations."""

from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.arrays import Floats, Ints, safe_log
from hmmcore.constraints import Constraint
from hmmcore.errors import InputError
from hmmcore.transitions.base import GraphTransitions, TransitionRules
from hmmcore.transitions.graph import Graph
from hmmcore.validation import (
    check_distributions,
    check_edge_count,
    check_entries,
    check_per_state,
    check_whole_number,
)

_TINY = 1e-300
# An unseen duration stays possible, and within the range of scaled arithmetic.
_MIN_PROBABILITY = 1e-30
_SHAPE_RANGE = (1e-2, 1e4)  # From far more spread than a geometric, to all but Poisson.
_EXCESS_RANGE = (1e-6, 1e9)  # Of a mean duration over the shortest.
_LARGEST = 1e12


class SemiMarkov(GraphTransitions):
    """Each state is expanded into one state for each *age*, the steps spent in it so far.

    From each age, a visit either goes on to the next or ends. All visits to a state end in one
    silent node, whose edges to the next states are that state's row of the jump matrix.

    Attributes:
        last_ages: (N,), the age that a state keeps if its visit goes on past the table.
        hazards: (N, ages, 2), the probabilities of staying and of leaving.
    """

    fewest_states = 2

    def __init__(self, jumps: Floats, durations: Floats, tails: Floats) -> None:
        n, width = durations.shape
        self.last_ages = width - 1 - (durations[:, ::-1] > 0).argmax(axis=1)
        self.hazards = _compute_hazards(durations, tails, self.last_ages)
        self._jumps, self._durations, self._tails = jumps, durations, tails
        graph = _build_graph(width, tuple(self.last_ages.tolist()))
        super().__init__(graph, np.append(self.hazards, jumps), n, width)

    def mean_stays(self) -> Floats:
        """Return each state's mean duration in steps, (N,)."""
        last = self._durations[np.arange(self.n_states), self.last_ages]
        with np.errstate(divide="ignore"):
            beyond = last * self._tails / (1 - self._tails)
        return np.asarray(self._durations @ np.arange(1, self.block + 1) + beyond)

    def mixing_time(self) -> float:
        return min(float(np.sort(self.mean_stays())[-2]), 1e9)

    def prior_counts(self, pairs: Floats, sticky: Floats) -> Floats:
        """Spread each state's mean pseudo-count evenly over its possible durations."""
        is_possible = self._durations > 0
        counts = pairs.mean(axis=1)[:, None] * is_possible / is_possible.sum(axis=1)[:, None]
        ages = np.stack([_sum_tails(counts) - counts, counts], axis=2)
        states = np.arange(self.n_states)
        ages[states, self.last_ages, 0] = counts[states, self.last_ages] + sticky
        return np.append(ages, pairs)

    def _split_statistics(self, statistics: Floats) -> tuple[Floats, Floats]:
        """Return the counts of staying and leaving (N, ages, 2), and the new jump matrix."""
        ages, jumps = np.split(statistics, [self.hazards.size])
        return ages.reshape(self.hazards.shape), Constraint().distributions(jumps, self._jumps)


class Durations(SemiMarkov):
    """Semi-Markov transitions, with a table of state durations.

    Args:
        moves: (N, N), the jump matrix. `moves[j, k]` is the probability that state `k` comes
            after a visit to `j`, and is zero for `k == j`.
        table: (N, longest). State `j` lasts `d` steps with probability `table[j, d - 1]`.
        tails: One number or (N,). A visit that reaches its row's last possible duration goes on
            with probability `tails[j]` a step.
    """

    distributions = ("moves", "table")
    keeps_zeros = ("tails",)

    def __init__(self, moves: ArrayLike, table: ArrayLike, tails: ArrayLike = 0.0) -> None:
        self.moves, self.table = _check_jump_matrix(moves), check_distributions("table", table, 2)
        if len(self.table) != len(self.moves):
            raise InputError(f"table has {len(self.table)} states, but moves has {len(self.moves)}")
        self.tails = check_per_state("tails", tails, len(self.moves))
        check_entries("tails", self.tails, (self.tails >= 0) & (self.tails <= 1), "from 0 to 1")
        super().__init__(self.moves, self.table, self.tails)

    @classmethod
    def at_least(cls, shortest: ArrayLike, transitions: ArrayLike) -> Self:
        """Return transitions with a minimum duration, after which a plain matrix holds.

        Args:
            shortest: The minimum duration, as one number or (N,).
            transitions: (N, N), the plain transition matrix.
        """
        matrix = check_distributions("transitions", transitions, 2)
        jumps = _to_jump_matrix(matrix)
        least = check_per_state("shortest", shortest, len(matrix))
        check_entries(
            "shortest", least, (least >= 1) & (least % 1 == 0), "a whole number, 1 or more"
        )
        _check_size(len(matrix), int(least.max()))
        return cls(jumps, least[:, None] == np.arange(1, least.max() + 1), matrix.diagonal())

    @classmethod
    def from_matrix(cls, matrix: Floats, shortest: int = 1, longest: int | None = None) -> Self:
        """Return starting values with geometric durations, from `shortest` to `longest`."""
        smooth = SmoothDurations.from_matrix(matrix, shortest, longest)
        return cls(smooth.moves, smooth.table, smooth.tails)

    def select_states(self, order: Ints) -> Self:
        return type(self)(self.moves[order][:, order], self.table[order], self.tails[order])

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        counts, jumps = self._split_statistics(statistics)
        going, leaving = np.moveaxis(Constraint().distributions(counts, self.hazards), 2, 0)
        reached = np.cumprod(np.column_stack([np.ones(self.n_states), going[:, :-1]]), axis=1)
        table = reached * leaving
        last = (np.arange(self.n_states), self.last_ages)
        table[last] = reached[last]
        return type(self)(jumps, table.clip(min=_MIN_PROBABILITY) * (self.table > 0), going[last])


class SmoothDurations(SemiMarkov):
    """Semi-Markov transitions, with negative binomial state durations.

    Args:
        moves: (N, N), the jump matrix, as in `Durations`.
        means: One number or (N,), the mean durations.
        shapes: One number or (N,). A shape of 1 gives a plain chain's geometric durations, and a
            large one gives Poisson durations.
        longest: Past this many steps, the tail is the geometric one that keeps the mean.
        shortest: The minimum duration, to which the negative binomial number is added.
    """

    distributions = ("moves",)

    def __init__(
        self, moves: ArrayLike, means: ArrayLike, shapes: ArrayLike, longest: int, shortest: int = 1
    ) -> None:
        self.moves = _check_jump_matrix(moves)
        self.shortest = check_whole_number("shortest", shortest, 1)
        self.longest = check_whole_number("longest", longest, self.shortest)
        _check_size(len(self.moves), self.longest)
        self.means = check_per_state("means", means, len(self.moves))
        self.shapes = check_per_state("shapes", shapes, len(self.moves))
        is_valid = (self.means > shortest) & (self.means < _LARGEST)
        check_entries("means", self.means, is_valid, f"above shortest, {shortest}, and under 1e12")
        is_valid = (self.shapes > 1e-3) & (self.shapes < _LARGEST)
        check_entries("shapes", self.shapes, is_valid, "above 0.001 and under 1e12")
        self.table, self.tails = self._tabulate(self.means - shortest, self.shapes)
        super().__init__(self.moves, self.table, self.tails)

    @classmethod
    def from_matrix(cls, matrix: Floats, shortest: int = 1, longest: int | None = None) -> Self:
        """Return starting values with the geometric durations of a plain matrix."""
        jumps, least = _to_jump_matrix(matrix), check_whole_number("shortest", shortest, 1)
        means = np.maximum(1 / (1 - matrix.diagonal()).clip(min=1 / _EXCESS_RANGE[1]), least + 1)
        enough = max(int(min(4 * means.max(), 400)), 2 * least)
        return cls(jumps, means, 1.0, enough if longest is None else longest, least)

    def select_states(self, order: Ints) -> Self:
        given = (self.moves[order][:, order], self.means[order], self.shapes[order])
        return type(self)(*given, self.longest, self.shortest)

    def updated(self, statistics: Floats, rules: TransitionRules) -> Self:
        """Take a few L-BFGS steps on the logarithms of the means and the shapes."""
        from scipy.optimize import minimize

        counts, jumps = self._split_statistics(statistics)
        # Each state's counts are divided by its number of visits, so one search suits them all.
        counts = counts / (counts[..., 1].sum(axis=1) + 1)[:, None, None]
        # The point itself, and two probes along each logarithm for central differences.
        offsets = 1e-5 * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])[..., None]

        def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
            excess, shapes = np.exp(logs.reshape(2, 1, -1) + offsets).reshape(2, -1)
            hazards = _compute_hazards(*self._tabulate(excess, shapes), np.tile(self.last_ages, 5))
            scores = safe_log(hazards.clip(min=_TINY)).reshape(5, *counts.shape)
            losses = -(scores * counts).sum(axis=(2, 3))
            return float(losses[0].sum()), (losses[1::2] - losses[2::2]).ravel() / 2e-5

        bounds = np.log(np.repeat([_EXCESS_RANGE, _SHAPE_RANGE], self.n_states, axis=0))
        now = np.log(np.append(self.means - self.shortest, self.shapes))
        best = minimize(loss_and_gradient, now, jac=True, bounds=bounds, options={"maxiter": 10})
        excess, shapes = np.exp(best.x).reshape(2, -1)
        return type(self)(jumps, excess + self.shortest, shapes, self.longest, self.shortest)

    def _tabulate(self, excess: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        """Return the table and the tails, given each mean's `excess` over `shortest`."""
        from scipy.special import betainc, gammaln

        more, r = np.arange(self.longest - self.shortest + 1), shapes[:, None]
        onward = (excess / (excess + shapes))[:, None]
        logs = gammaln(more + r) - gammaln(r) - gammaln(more + 1) + more * np.log(onward)
        table = np.exp(logs - r * np.log1p(excess[:, None] / r))
        beyond = betainc(len(more), shapes, onward[:, 0])
        table[:, -1] += beyond
        # The expected number of steps past `longest`.
        longer = betainc(more[-1], shapes + 1, onward[:, 0]) if more[-1] else 1.0
        overrun = (excess * longer - more[-1] * beyond).clip(min=0)
        table = np.column_stack([np.zeros((len(r), self.shortest - 1)), table.clip(min=_TINY)])
        return table / table.sum(axis=1, keepdims=True), overrun / (overrun + table[:, -1])


def _check_jump_matrix(moves: ArrayLike) -> Floats:
    matrix = check_distributions("moves", moves, 2)
    if len(matrix) != matrix.shape[1]:
        raise InputError(f"moves has shape {matrix.shape}, but must be square")
    check_entries(
        "moves", matrix, matrix * np.eye(len(matrix)) == 0, "0, as another state must follow"
    )
    return matrix


def _to_jump_matrix(matrix: Floats) -> Floats:
    if not 1 < len(matrix) == matrix.shape[1]:
        raise InputError("durations need two states or more, and a square matrix of transitions")
    others = 1 - np.eye(len(matrix))
    jumps = matrix * others
    jumps = np.where(jumps.any(axis=1, keepdims=True), jumps, others)
    return np.asarray(jumps / jumps.sum(axis=1, keepdims=True))


def _sum_tails(durations: Floats) -> Floats:
    return durations[:, ::-1].cumsum(axis=1)[:, ::-1]


def _compute_hazards(durations: Floats, tails: Floats, last_ages: Ints) -> Floats:
    """Return the probabilities of staying and of leaving at each age, (N, ages, 2)."""
    later = np.column_stack([_sum_tails(durations)[:, 1:], np.zeros(len(durations))])
    hazards = np.stack([later, np.where(durations + later > 0, durations, 1.0)], axis=2)
    hazards[np.arange(len(last_ages)), last_ages] = np.column_stack([tails, 1 - tails])
    return np.asarray(hazards / hazards.sum(axis=2, keepdims=True))


def _check_size(n: int, width: int) -> None:
    check_edge_count(2 * n * width + n * n, f"durations of up to {width} steps")


@lru_cache(maxsize=4)
def _build_graph(width: int, last_ages: tuple[int, ...]) -> Graph:
    n = len(last_ages)
    states, ages = np.divmod(np.arange(n * width), width)
    older = np.arange(n * width) + (ages < np.array(last_ages)[states])
    targets = np.append(
        np.column_stack([older, n * width + states]), np.tile(states[::width] * width, n)
    )
    sources = np.append(np.arange(2 * n * width) // 2, n * width + np.arange(n * n) // n)
    return Graph(n * width + n, sources, targets)
