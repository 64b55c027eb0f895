"""Viterbi with beam pruning, by token passing. Its cost grows with the paths that survive."""

import math

from hmmcore.arrays import Floats, Ints, Pointers
from hmmcore.kernels.jit import kernel, unsigned
from hmmcore.kernels.sweep.arithmetic import Edges

Frontier = tuple[Floats, Ints, Pointers]
"""Three arrays (n,): each state's best incoming score, its source token, and the active states."""

Tokens = tuple[Pointers, Ints]
"""Two arrays (capacity,): each surviving path's last state, and the token before, or -1."""


@kernel
def extend_paths(
    edges: Edges,
    scores: Floats,
    beam: float,
    frontier: Frontier,
    tokens: Tokens,
    token_scores: Floats,
    counts: Ints,
) -> int:
    """Extend the surviving paths until `tokens` may be full, and return the steps taken.

        delta_t(j) = log b_j(t) + max over surviving i of (delta_t-1(i) + log a_ij)
        j survives if delta_t(j) >= max_k delta_t(k) - beam

    `scores` is log b as (steps, n), and `edges` are grouped by source, in logarithms. `counts` (3,)
    holds the numbers of active states, of tokens, and of tokens before the latest step, whose delta
    is in `token_scores` (n,).
    """
    offsets, targets, weights = edges
    (arriving, origins, reached), (states, previous) = frontier, tokens
    for step in range(len(scores)):
        if counts[0] + counts[1] > len(states):
            return step
        best, first, used = -math.inf, counts[1], counts[1]
        for index in range(counts[0]):
            state = unsigned(reached[index])
            arriving[state] += scores[step, state]
            best = max(best, arriving[state])
        for index in range(counts[0]):
            state = unsigned(reached[index])
            if arriving[state] > -math.inf and arriving[state] >= best - beam:
                states[used], previous[used] = state, origins[state]
                token_scores[used - first] = arriving[state]
                used += 1
            arriving[state] = -math.inf
        count = 0
        for token in range(first, used):
            for edge in range(offsets[states[token]], offsets[states[token] + 1]):
                target = unsigned(targets[unsigned(edge)])
                score = token_scores[unsigned(token - first)] + weights[unsigned(edge)]
                if score > arriving[target]:
                    if arriving[target] == -math.inf:
                        reached[count] = target
                        count += 1
                    arriving[target], origins[target] = score, token
        counts[0], counts[1], counts[2] = count, used, first
    return len(scores)


@kernel
def trace_tokens(tokens: Tokens, token: int, path: Pointers) -> None:
    """Fill `path` (steps,) from its end: path[t] = state(token), then token = previous(token)."""
    for step in range(len(path) - 1, -1, -1):
        path[step], token = tokens[0][token], tokens[1][token]
