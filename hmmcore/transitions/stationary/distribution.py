"""The long-run distribution of any chain, which may be periodic or reducible."""

from typing import TYPE_CHECKING

import numpy as np

from hmmcore.arrays import Floats, Ints
from hmmcore.transitions.graph import Graph
from hmmcore.transitions.stationary.sparse import Rates, list_edges, solve_irreducible

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def list_rates(graph: Graph, probabilities: Floats) -> Rates:
    """Return the possible transitions between different nodes."""
    kept = (probabilities > 0) & (graph.sources != graph.targets)
    edges = (graph.sources[kept], graph.targets[kept], np.log(probabilities[kept]))
    return Rates(graph.n_nodes, *edges)


def find_closed_classes(rates: Rates) -> list[Ints]:
    """Return each set of nodes that all lead to one another, and to no other node."""
    n, sources, targets, _ = rates
    if len(sources) == n * (n - 1):
        return [np.arange(n)]
    from scipy.sparse.csgraph import connected_components

    count, classes = connected_components(_to_adjacency(rates), connection="strong")
    is_closed = np.ones(count, bool)
    is_closed[classes[sources[classes[sources] != classes[targets]]]] = False
    members = np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])
    return [members[number] for number in np.flatnonzero(is_closed)]


def solve_long_run(rates: Rates, start: Floats) -> Floats:
    """Return the log of the long-run fraction of time in each state, beginning at `start`.

    The nodes after the first `len(start)` are silent, and take no time.
    """
    classes, offsets = find_closed_classes(rates), rates.offsets()
    masses = _solve_absorption(rates, classes, start) if len(classes) > 1 else np.zeros(1)
    logs = np.full(len(start), -np.inf)
    for nodes, mass in zip(classes, masses, strict=True):
        if mass > -np.inf:
            states = nodes[nodes < len(start)]
            weights = solve_irreducible(_restrict(rates, offsets, nodes))[: len(states)]
            logs[states] = mass + _normalise(weights)
    return logs


def _solve_absorption(rates: Rates, classes: list[Ints], start: Floats) -> Floats:
    """Return the log probability of ending in each closed class.

    Each class becomes one node, which leads back to the start at a rate of 1. The stationary
    weights of those nodes are then in proportion to how often they are reached.
    """
    from scipy.sparse.csgraph import breadth_first_order

    origin, merged, begins = rates.n, np.arange(rates.n), np.flatnonzero(start)
    for nodes in classes:
        merged[nodes] = nodes[0]
    ends = np.array([nodes[0] for nodes in classes])
    cycle = Rates.merge(
        origin + 1,
        np.concatenate([merged[rates.sources], ends, np.full(len(begins), origin)]),
        np.concatenate([merged[rates.targets], np.full(len(ends), origin), merged[begins]]),
        np.concatenate([rates.logs, np.zeros(len(ends)), np.log(start[begins])]),
    )
    reached = np.sort(breadth_first_order(_to_adjacency(cycle), origin)[0]).astype(np.int64)
    weights = np.full(cycle.n, -np.inf)
    weights[reached] = solve_irreducible(_restrict(cycle, cycle.offsets(), reached))
    return _normalise(weights[ends])


def _restrict(rates: Rates, offsets: Ints, nodes: Ints) -> Rates:
    """Return the chain on some sorted nodes, which no edge leaves."""
    if len(nodes) == rates.n:
        return rates
    edges, counts = list_edges(offsets, nodes)
    sources = np.arange(len(nodes)).repeat(counts)
    targets = nodes.searchsorted(rates.targets[edges])
    return Rates(len(nodes), sources, targets, rates.logs[edges])


def _to_adjacency(rates: Rates) -> "csr_array[np.float64]":
    from scipy.sparse import csr_array

    entries = (np.ones(len(rates.targets)), rates.targets, rates.offsets())
    return csr_array(entries, shape=(rates.n, rates.n))


def _normalise(logs: Floats) -> Floats:
    shifted = logs - logs.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
