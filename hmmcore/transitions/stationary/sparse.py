"""The stationary distribution of an irreducible chain that is given as a list of edges.

States with few neighbours are eliminated as in GTH, many at a time, which uses up a chain that is
shaped like a band or a path. One whose edges only multiply is well connected, and is iterated.
Whatever remains is solved as a dense matrix.
"""

from typing import NamedTuple, Self

import numpy as np

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.transitions.stationary.dense import MIN_FLOW, solve_in_floats, solve_in_logs

_FEW_STATES = 100
_EDGE_COST = 2000  # Of an edge in a round of elimination, counted in updates of a dense entry.
_STEP_COST = 400  # Of an edge in a step of iteration, raised so that a failure wastes little.
_CHECK_EVERY = 16
_ROUNDING = 4e-15


class Rates(NamedTuple):
    """The log rates of the transitions among `n` states, sorted by source, without self-loops."""

    n: int
    sources: Ints
    targets: Ints
    logs: Floats

    @classmethod
    def merge(cls, n: int, sources: Ints, targets: Ints, logs: Floats) -> Self:
        """Sort any edges, add up parallel ones, and drop self-loops."""
        keys = sources * n + targets
        order = np.flatnonzero(sources != targets)
        order = order[np.argsort(keys[order], kind="stable")]
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        kept = order[firsts]
        return cls(n, sources[kept], targets[kept], np.logaddexp.reduceat(logs[order], firsts))

    def offsets(self) -> Ints:
        """Return where each state's edges begin, and then their number."""
        return self.sources.searchsorted(np.arange(self.n + 1))

    def as_dense(self, values: Floats, fill: float) -> Floats:
        matrix = np.full((self.n, self.n), fill)
        matrix[self.sources, self.targets] = values
        return matrix


def list_edges(offsets: Ints, nodes: Ints) -> tuple[Ints, Ints]:
    """Return the edges that leave each of `nodes` in turn, and how many each has."""
    counts = offsets[nodes + 1] - offsets[nodes]
    return np.repeat(offsets[nodes + 1] - counts.cumsum(), counts) + np.arange(counts.sum()), counts


class _Round(NamedTuple):
    """What gives the weights of the states that one round eliminated, from those of the others."""

    is_kept: Bools
    entering: Rates
    """The edges into the eliminated states, each over its target's total rate of leaving."""

    def restore(self, kept: Floats) -> Floats:
        weights, edges = np.full(len(self.is_kept), -np.inf), self.entering
        weights[self.is_kept] = kept
        np.logaddexp.at(weights, edges.targets, weights[edges.sources] + edges.logs)
        return weights


def solve_irreducible(rates: Rates) -> Floats:
    """Return the logarithms of the stationary distribution, up to a constant."""
    if rates.n <= _FEW_STATES:
        return _solve_dense(rates)
    rounds, weights, rng = [], None, np.random.default_rng(0)
    iterate_above: float = 1.5 * len(rates.logs)
    while weights is None:
        chosen = _choose_states(rates, rng) if rates.n > _FEW_STATES else None
        if len(rates.logs) > iterate_above:
            weights, iterate_above = _iterate(rates), np.inf
        elif chosen is None or chosen.sum() * rates.n**2 < _EDGE_COST * len(rates.logs):
            weights = _solve_dense(rates)
        else:
            rates, done = _eliminate(rates, chosen)
            rounds.append(done)
    for done in reversed(rounds):
        weights = done.restore(weights)
    return weights


def _choose_states(rates: Rates, rng: np.random.Generator) -> Bools:
    """Choose states of which no two are neighbours, and whose elimination adds few edges."""
    n, sources, targets, _ = rates
    costs = np.bincount(sources, minlength=n) * np.bincount(targets, minlength=n)
    chosen = costs <= np.median(costs)
    ranks = costs * (1 + rng.random(n))  # Or along a path, only the first would beat its neighbour.
    chosen[np.where(ranks[sources] > ranks[targets], sources, targets)] = False
    return np.asarray(chosen)


def _eliminate(rates: Rates, chosen: Bools) -> tuple[Rates, _Round]:
    """Replace each path through a chosen state by one edge."""
    n, sources, targets, logs = rates
    offsets, enters = rates.offsets(), chosen[targets]
    leaving, via = np.logaddexp.reduceat(logs, offsets[:-1]), targets[enters]
    entering = Rates(n, sources[enters], via, logs[enters] - leaving[via])
    onward, counts = list_edges(offsets, via)
    bypasses, numbers = ~enters & ~chosen[sources], np.cumsum(~chosen) - 1
    reduced = Rates.merge(
        n - int(chosen.sum()),
        numbers[np.append(sources[bypasses], entering.sources.repeat(counts))],
        numbers[np.append(targets[bypasses], targets[onward])],
        np.append(logs[bypasses], entering.logs.repeat(counts) + logs[onward]),
    )
    return reduced, _Round(~chosen, entering)


def _to_jump_chain(rates: Rates) -> tuple[Floats, Floats]:
    """Return each edge's probability given that its source is left, and the log rates of that."""
    leaving = np.logaddexp.reduceat(rates.logs, rates.offsets()[:-1])
    return np.exp(rates.logs - leaving[rates.sources]), leaving


def _solve_dense(rates: Rates) -> Floats:
    if rates.n == 1:
        return np.zeros(1)
    jumps, leaving = _to_jump_chain(rates)
    if (visits := solve_in_floats(rates.as_dense(jumps, 0.0))) is not None:
        return visits - leaving
    return solve_in_logs(rates.as_dense(rates.logs, -np.inf))


def _iterate(rates: Rates) -> Floats | None:
    """Run the chain from one state. Return None unless it settles sooner than GTH would end.

    If k steps from state r give `x`, and a further step changes no entry by a fraction above `e`,
    then the reversed chain is at r after k steps with probability about `x[r]`, from anywhere. So
    no entry is off by a fraction above about `k * e / x[r]`. A weak link cannot pass that test,
    since the states beyond it keep gaining.
    """
    from scipy.sparse import csr_array

    n, (jumps, leaving) = rates.n, _to_jump_chain(rates)
    step = csr_array((jumps, (rates.targets, rates.sources)), shape=(n, n))
    origin = int(step.sum(axis=1).argmax())
    visits = np.eye(1, n, origin)[0]
    for _ in range(n**3 // (_STEP_COST * len(jumps) * _CHECK_EVERY)):
        for _ in range(_CHECK_EVERY):
            before, visits = visits, 0.75 * (step @ visits) + 0.25 * visits  # Never periodic.
        if visits.min() > MIN_FLOW and np.ptp(before / visits) < _ROUNDING:
            if visits[origin] > 0.1 / n:
                return np.asarray(np.log(visits) - leaving)
            origin = int(visits.argmax())
            visits = np.eye(1, n, origin)[0]
    return None
