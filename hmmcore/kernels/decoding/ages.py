"""Forward-backward for a semi-Markov chain, whose expanded states are the ages of each state.

The lanes of a vector hold ages here, and not steps, so growing older is a shift by one lane. A
message is (n, width), with a spare vector after the oldest age. Only the messages of one block of
steps are kept, and those of the others are computed again from checkpoints.
"""

from typing import NamedTuple

from hmmcore.arrays import Bools, Floats, Ints
from hmmcore.kernels.jit import inlined, kernel, unsigned
from hmmcore.kernels.simd import (
    LANES,
    Vector,
    fma,
    if_greater,
    load,
    maximum,
    shift_up,
    splat,
    store,
    sum_lanes,
)

# Each backward message is raised by `_FLOOR`, which within these limits is more than it can have
# lost to underflow. So it bounds what a forward entry below `_NEGLIGIBLE` could have come to.
_LEAST_NORMALISER, _LARGEST_BETA, _FLOOR, _NEGLIGIBLE = 1e-40, 1e45, 1e-220, 1e-280
_LAST_LANE = LANES - 1
AGEING, LOOPING, LEAVING = range(3)


class AgeChain(NamedTuple):
    """The probabilities of a semi-Markov chain."""

    start: Floats
    """The message at the start of a sequence."""
    last_ages: Ints
    """(n,)"""
    hazards: Floats
    """(slots of a message, 3, LANES): `AGEING`, `LOOPING` at the last age, and `LEAVING`."""
    jumps: Floats
    """(n, n)"""


@inlined
def _advance(
    chain: AgeChain, table: Floats, exits: Floats, step: int, state: int, now: Floats, after: Floats
) -> tuple[Vector, Vector]:
    """Predict a state's ages `after` a step, given b_j / c_t in `table`.

    Returns vectors whose sums are the probabilities of being in the state then, and of leaving it.
    """
    _, last_ages, hazards, jumps = chain
    first, column, entering = state * (now.shape[1] // LANES), unsigned(step), 0.0
    for source in range(len(jumps)):
        entering += exits[source, column] * jumps[source, unsigned(state)] * table[source, column]
    own = table[unsigned(state), column]
    younger, mass, left = splat(entering), splat(0.0), splat(0.0)
    for slot in range(first, first + last_ages[unsigned(state)] // LANES + 1):
        alpha = load(now, slot) * own
        ageing = alpha * load(hazards, 3 * slot + AGEING)
        new = fma(alpha, load(hazards, 3 * slot + LOOPING), shift_up(younger, ageing, 1))
        store(after, slot, if_greater(new, _NEGLIGIBLE, new, 0.0))
        younger, mass = ageing, mass + new
        left = fma(new, load(hazards, 3 * slot + LEAVING), left)
    return mass, left


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for slot in range(source.size // LANES):
        store(target, slot, load(source, slot))


@inlined
def _retreat(
    chain: AgeChain,
    table: Floats,
    exits: Floats,
    step: int,
    predicted: Floats,
    later: Floats,
    weight: float,
    by_age: Floats,
    by_jump: Floats,
) -> bool:
    """Take `later`, which is b_j beta(j, age) / c, back a step; and put its gamma in `table`.

    The transitions from the step are counted with `weight`. Returns False if beta is too large.
    """
    _, last_ages, hazards, jumps = chain
    n, size, column, largest = len(jumps), later.shape[1] // LANES, unsigned(step), splat(0.0)
    for state in range(n):
        exit_beta, ended = 0.0, weight * exits[state, column] * table[state, column]
        for target in range(n):
            onward = jumps[state, target] * later[target, 0]
            by_jump[state, target] += ended * onward
            exit_beta += onward
        exits[state, column] = exit_beta
    for state in range(n):
        exit_beta, own, mass = exits[state, column], table[state, column], splat(0.0)
        for slot in range(state * size, state * size + last_ages[state] // LANES + 1):
            message, same = load(predicted, slot), load(later, slot)
            older = shift_up(same, load(later, slot + 1), _LAST_LANE)
            staying = load(hazards, 3 * slot + AGEING) * older
            staying = fma(load(hazards, 3 * slot + LOOPING), same, staying)
            leaving = load(hazards, 3 * slot + LEAVING) * exit_beta
            beta, alpha = staying + leaving, message * (own * weight)
            store(by_age, 2 * slot, fma(alpha, staying, load(by_age, 2 * slot)))
            store(by_age, 2 * slot + 1, fma(alpha, leaving, load(by_age, 2 * slot + 1)))
            store(later, slot, fma(beta, own, _FLOOR))
            mass, largest = fma(message, beta, mass), maximum(beta, largest)
        table[state, column] = sum_lanes(mass) * own
    return not largest > _LARGEST_BETA


@kernel
def smooth_ages(
    chain: AgeChain,
    is_first: Bools,
    weights: Floats,
    table: Floats,
    normalisers: Floats,
    buffers: tuple[Floats, Floats, Floats, Floats],
    by_age: Floats,
    by_jump: Floats,
) -> bool:
    """Replace b_j(t), which is at most one, by gamma in `table` (n, steps), and count transitions.

    `is_first` (steps + 1,) marks the start of each sequence, and the end of the last. Each step has
    one of `weights`, and gets its c_t in `normalisers`. Three `buffers` are messages full of zeros:
    one for each block, one for each step of a block, and a backward one. The last, (n, steps + 1),
    is for the predicted probabilities of leaving. The expected stays and exits are added to
    `by_age` (slots of a message, 2, LANES), and the jumps to `by_jump` (n, n).

    Returns False if a step is impossible, or underflow could change a result.
    """
    checkpoints, messages, later, exits = buffers
    (n, steps), block, size, normaliser = table.shape, len(messages), later.shape[1] // LANES, 0.0
    for first in range(0, steps, block):
        for step in range(first, min(first + block, steps)):
            now, after = messages[step & 1], messages[1 - (step & 1)]
            column, following = unsigned(step), unsigned(min(step + 1, steps - 1))
            if is_first[column]:
                _copy(chain.start, now)
                normaliser = 0.0
                for state in range(n):
                    exits[state, column] = now[state, 0] * chain.hazards[state * size, LEAVING, 0]
                    normaliser += now[state, 0] * table[state, column]
            if step == first:
                _copy(now, checkpoints[first // block])
            if not normaliser > _LEAST_NORMALISER:
                return False
            for state in range(n):
                table[state, column] *= 1 / normaliser
            normalisers[column], normaliser = normaliser, 0.0
            for state in range(n):
                mass, left = _advance(chain, table, exits, step, state, now, after)
                exits[state, unsigned(step + 1)] = sum_lanes(left)
                normaliser += sum_lanes(mass) * table[state, following]

    for first in range((steps - 1) // block * block, -1, -block):
        end = min(first + block, steps)
        _copy(checkpoints[first // block], messages[0])
        for step in range(first + 1, end):
            before, now = messages[unsigned(step - first - 1)], messages[unsigned(step - first)]
            for state in range(n):
                _advance(chain, table, exits, step - 1, state, before, now)
            if is_first[step]:
                _copy(chain.start, now)
        for step in range(end - 1, first - 1, -1):
            if is_first[step + 1]:
                for slot in range(later.size // LANES):
                    store(later, slot, splat(1.0))
            weight, predicted = 0.0 if is_first[step + 1] else weights[step], messages[step - first]
            if not _retreat(chain, table, exits, step, predicted, later, weight, by_age, by_jump):
                return False
    return True
