"""Silent nodes: those that a move passes through without taking a step.

They are numbered after the `n` states, and a link between two of them leads to the higher.
"""

from hmmcore.arrays import Floats, Pointers
from hmmcore.kernels.jit import inlined, kernel
from hmmcore.kernels.simd import LANES, load, store
from hmmcore.kernels.sweep.arithmetic import LOG, SCALED, Links, best_of, log_sum_of, sum_of
from hmmcore.kernels.sweep.layout import pitch


@inlined
def pass_silent(
    arithmetic: int, backwards: bool, links: Links, n: int, nodes: Floats, origins: Floats
) -> None:
    """Fill the slots of `nodes` after the first `n` and, for `BEST`, those of `origins`."""
    count = len(links[0]) - 1
    for place in range(n, count):
        node = count - 1 + n - place if backwards else place
        if arithmetic == SCALED:
            store(nodes, node, sum_of(links, nodes, node))
        elif arithmetic == LOG:
            store(nodes, node, log_sum_of(links, nodes, node))
        else:
            best, origin = best_of(links, nodes, node)
            store(nodes, node, best)
            store(origins, node, origin)


@inlined
def point_past_silent(n: int, origins: Floats, pointers: Pointers, slot: int) -> None:
    """Make each pointer from `slot` onwards name the state that its move began in."""
    for place in range(slot * LANES, (slot + n) * LANES):
        while pointers[place] >= n:
            pointers[place] = int(origins[pointers[place] * LANES + place % LANES])


@kernel
def weigh_nodes(
    arithmetic: int,
    backwards: bool,
    links: Links,
    n: int,
    messages: Floats,
    evidence: Floats | None,
    nodes: Floats,
    scratch: Floats,
) -> None:
    """Fill the rows of `nodes` from those of `messages`, with any evidence, and the silent too."""
    count = len(links[0]) - 1
    for row in range(len(nodes) // (pitch(count) * LANES)):
        here = nodes[row * pitch(count) * LANES :]
        for state in range(n):
            value = load(messages, row * pitch(n) + state)
            if evidence is not None:
                seen = load(evidence, row * pitch(n) + state)
                value = value * seen if arithmetic == SCALED else value + seen
            store(here, state, value)
        pass_silent(arithmetic, backwards, links, n, here, scratch)
