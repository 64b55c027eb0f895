"""The candidate labels of each gap, by a quick logistic regression on its nearest characters.

Most gaps are left with one candidate, and need no further features.
"""

import math

import numba

from hmmapps.pos.model.splitting.kernels.reading import (
    N_LABELS,
    N_PADS,
    PAD,
    SPACE,
    TOKEN,
    Characters,
)
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

CONTEXT_BITS = 16
N_CONTEXTS = 3 << CONTEXT_BITS

_MIXER = 0x1E3779B97F4A7C15


@inlined
def _find_contexts(chars: Characters, gap: int) -> tuple[int, ...]:
    """Return the rows of a gap's contexts: its run, its classes, and its characters."""
    codes, classes, _, run_of, _, _ = chars

    def hash_codes(seed: int, start: int, end: int) -> int:
        packed = unsigned(seed)
        for at in range(start, end):
            packed = packed << unsigned(15) ^ unsigned(codes[unsigned(at)])
        return (packed * unsigned(_MIXER) >> unsigned(63 - CONTEXT_BITS)) + unsigned(
            1 << CONTEXT_BITS
        )

    window = unsigned(0)
    for at in range(gap - 2, gap + 2):
        window = window << unsigned(4) | unsigned(classes[unsigned(at)])
    has_space = classes[unsigned(gap - 1)] == SPACE
    # Windows with a pad or a space after the gap are no gap's, so their rows are free.
    return (
        unsigned(1 if has_space else 2 * (run_of[unsigned(gap - 1)] == run_of[unsigned(gap)])),
        (window & unsigned(0x0FF0)) << unsigned(4) | unsigned(SPACE << 4),
        window,
        hash_codes(1, gap - 2, gap + 2),
        hash_codes(16 + classes[unsigned(gap)], gap - 3, gap),
        hash_codes(32 + classes[unsigned(gap - 1)], gap, gap + 3),
    )


@inlined
def _sum_weights(weights: Array, rows: tuple[int, ...]) -> tuple[float, ...]:
    s0 = s1 = s2 = s3 = weights[0, 0] * 0
    for row in rows:
        s0, s1 = s0 + weights[row, 0], s1 + weights[row, 1]
        s2, s3 = s2 + weights[row, 2], s3 + weights[row, 3]
    return s0, s1, s2, s3


@inlined
def _choose_labels(scores: tuple[float, ...], margin: float, added: int, allowed: int) -> int:
    """Return the set of the allowed labels that are added, or within `margin` of the best."""
    s0, s1, s2, s3 = scores
    least, legal = max(max(s0, s1), max(s2, s3)) - margin, numba.int64(allowed)
    likely = (s0 >= least) + 2 * (s1 >= least) + 4 * (s2 >= least) + 8 * (s3 >= least)
    return legal & (likely | numba.int64(added)) or legal & 1 << TOKEN or legal  # type: ignore[no-any-return]


@kernel
def choose_candidates(chars: Characters, weights: Array, margin: int, choices: Array) -> None:
    """Add its likely labels to each gap's set in `choices`, (n_characters,), and keep the allowed.

        score(i, y) = sum over the contexts k of gap i of weights[k, y]

    `weights` is (N_CONTEXTS, N_LABELS). A label is likely within `margin` of the best score.
    """
    allowed = chars[4]
    for gap in range(N_PADS, len(choices) - N_PADS):
        at = unsigned(gap)
        scores = _sum_weights(weights, _find_contexts(chars, gap))
        choices[at] = _choose_labels(scores, margin, choices[at], allowed[at])


@kernel
def learn_candidates(
    chars: Characters,
    gold: Array,
    margin: float,
    rate: float,
    weights: Array,
    squares: Array,
    choices: Array,
) -> None:
    """Do as `choose_candidates` does, but take an AdaGrad step after each gap.

        g(y) = [y = gold[i]] - softmax(score(i, .))(y)

    So each gap's candidates are chosen before its own label is seen, as they will be in new text.
    """
    classes, allowed = chars[1], chars[4]
    for gap in range(N_PADS, len(choices) - N_PADS):
        rows = _find_contexts(chars, gap)
        scores = _sum_weights(weights, rows)
        choices[gap] = _choose_labels(scores, margin, 0, allowed[gap])
        if classes[gap - 1] == PAD or not allowed[gap] >> gold[gap] & 1:
            continue
        s0, s1, s2, s3 = scores
        best = max(max(s0, s1), max(s2, s3))
        odds = math.exp(s0 - best), math.exp(s1 - best), math.exp(s2 - best), math.exp(s3 - best)
        for label in range(N_LABELS):
            gradient = (label == gold[gap]) - odds[label] / (odds[0] + odds[1] + odds[2] + odds[3])
            if abs(gradient) > 1e-4:
                for row in rows:
                    squares[row, label] += gradient * gradient
                    weights[row, label] += rate * gradient / math.sqrt(squares[row, label])


@kernel
def list_open_gaps(classes: Array, choices: Array, labels: Array, gaps: Array) -> int:
    """Label the gaps that have one candidate, list the others, and return their number.

    All the arrays are (n_characters,). The start of a paragraph is listed too, so that no pair of
    listed gaps spans two.
    """
    n = 0
    for gap in range(N_PADS, len(choices) - N_PADS):
        found = numba.int64(choices[unsigned(gap)])
        labels[unsigned(gap)] = (found > 1) + (found > 2) + (found > 4)
        gaps[unsigned(n)] = gap
        n += (found & (found - 1) != 0) | ((classes[unsigned(gap - 1)] == PAD) & (found != 0))
    return n
