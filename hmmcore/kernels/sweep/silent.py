"""Silent (non-emitting) nodes, which a transition passes through without taking a time step.

They are numbered after the `n` states, and an edge between two of them leads to the higher.
"""

from hmmcore.arrays import Floats, Pointers
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.simd import LANES, load, store
from hmmcore.kernels.sweep.arithmetic import LOG, SCALED, Edges, log_sum_edges, max_edges, sum_edges
from hmmcore.kernels.sweep.layout import row_stride


@inlined
def propagate_silent(
    arithmetic: int, backwards: bool, edges: Edges, n: int, nodes: Floats, origins: Floats
) -> None:
    """w(s) = sum_i w(i) a_is for each silent node s, in topological order, in any arithmetic.

    `nodes` is w as (nodes, LANES). For `VITERBI`, `origins` (nodes, LANES) gets the back pointers.
    """
    count = len(edges[0]) - 1
    for index in range(n, count):
        node = count - 1 + n - index if backwards else index
        if arithmetic == SCALED:
            store(nodes, node, sum_edges(edges, nodes, node))
        elif arithmetic == LOG:
            store(nodes, node, log_sum_edges(edges, nodes, node))
        else:
            best, origin = max_edges(edges, nodes, node)
            store(nodes, node, best)
            store(origins, node, origin)


@inlined
def skip_silent_pointers(n: int, origins: Floats, pointers: Pointers, slot: int) -> None:
    """Follow each back pointer from `slot` on through the silent nodes, to an emitting state."""
    for index in range(slot * LANES, (slot + n) * LANES):
        while pointers[index] >= n:
            pointers[index] = int(origins[pointers[index] * LANES + index % LANES])


@kernel
def fill_nodes(
    arithmetic: int,
    backwards: bool,
    edges: Edges,
    n: int,
    messages: Floats,
    emission_probs: Floats | None,
    nodes: Floats,
    scratch: Floats,
) -> None:
    """Extend stored messages to the silent nodes, at every step.

        nodes[t, i] = messages[t, i] * b_i(t)      for a state; without b if it is None
        nodes[t, s] = sum_i nodes[t, i] a_is       for a silent node

    `messages` and `emission_probs` are (rows, row_stride(n), LANES), and `nodes` is
    (rows, row_stride(nodes), LANES).
    """
    count = len(edges[0]) - 1
    for row in range(len(nodes) // (row_stride(count) * LANES)):
        here = nodes[row * row_stride(count) * LANES :]
        for state in range(n):
            value = load(messages, row * row_stride(n) + state)
            if emission_probs is not None:
                emitted = load(emission_probs, row * row_stride(n) + state)
                value = value * emitted if arithmetic == SCALED else value + emitted
            store(here, state, value)
        propagate_silent(arithmetic, backwards, edges, n, here, scratch)
