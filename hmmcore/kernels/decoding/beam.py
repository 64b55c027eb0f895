"""Viterbi that follows only the paths near the best, so that its cost is theirs."""

import math

from hmmcore.arrays import Floats, Ints, Pointers
from hmmcore.kernels.jit import kernel, unsigned
from hmmcore.kernels.sweep.arithmetic import Links

Front = tuple[Floats, Ints, Pointers]
"""For each state its best arriving score and the token that it came from; the states reached."""

Tokens = tuple[Pointers, Ints]
"""For each path that was kept: its last state, and the token before, or -1."""


@kernel
def extend_paths(
    links: Links,
    scores: Floats,
    beam: float,
    front: Front,
    tokens: Tokens,
    kept: Floats,
    counts: Ints,
) -> int:
    """Take the steps of `scores` (steps, states), until `tokens` may be full. Returns how many.

    Links are by source, in logarithms. `counts` holds the number of states reached, of tokens,
    and of tokens before the latest step, whose own scores are in `kept`.
    """
    offsets, targets, weights = links
    (arriving, origins, reached), (states, earlier) = front, tokens
    for step in range(len(scores)):
        if counts[0] + counts[1] > len(states):
            return step
        best, first, used = -math.inf, counts[1], counts[1]
        for place in range(counts[0]):
            state = unsigned(reached[place])
            arriving[state] += scores[step, state]
            best = max(best, arriving[state])
        for place in range(counts[0]):
            state = unsigned(reached[place])
            if arriving[state] > -math.inf and arriving[state] >= best - beam:
                states[used], earlier[used] = state, origins[state]
                kept[used - first] = arriving[state]
                used += 1
            arriving[state] = -math.inf
        count = 0
        for token in range(first, used):
            for link in range(offsets[states[token]], offsets[states[token] + 1]):
                target = unsigned(targets[unsigned(link)])
                score = kept[unsigned(token - first)] + weights[unsigned(link)]
                if score > arriving[target]:
                    if arriving[target] == -math.inf:
                        reached[count] = target
                        count += 1
                    arriving[target], origins[target] = score, token
        counts[0], counts[1], counts[2] = count, used, first
    return len(scores)


@kernel
def trace_tokens(tokens: Tokens, token: int, path: Pointers) -> None:
    for step in range(len(path) - 1, -1, -1):
        path[step], token = tokens[0][token], tokens[1][token]
