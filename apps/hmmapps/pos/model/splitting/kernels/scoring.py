"""The lattice of the open gaps' labels from hashed weights, and the weights' AdaGrad steps.

A feature's weights for the labels are the row `key % size` of a table. Collisions are ignored.
"""

import math

from hmmapps.pos.model.splitting.kernels.features import N_FEATURES, N_PAIR_FEATURES
from hmmapps.pos.model.splitting.kernels.reading import N_LABELS
from hmmcore import kernel, unsigned
from hmmcore.arrays import Array
from hmmcore.kernels.jit import inlined_int64

LatticeArrays = tuple[Array, Array, Array, Array]
"""A `Lattice`'s `counts`, `labels`, `scores` and `pair_scores`."""

_MIN_GRADIENT = 0.003


@inlined_int64
def _find_row(weights: Array, key: int, shift: int) -> int:
    return (unsigned(key) + unsigned(shift)) & unsigned(len(weights) - 1)


@kernel
def score_gaps(
    keys: Array,
    choices: Array,
    weights: Array,
    unit: float,
    margin: float,
    totals: Array,
    lattice: LatticeArrays,
) -> tuple[int, int]:
    """Fill in the lattice, and return its numbers of candidates and of pairs.

        score(i, y)   = totals[i, y] + unit * sum over the features f of gap i of weights[f, y]
        pair(i, x, y) = unit * sum over its pair features f of weights[f + x, y]

    `totals`, (n_gaps, N_LABELS), holds any prior scores, and is left holding score(i, y). The
    candidates of gap i are the labels in choices[i] that score within `margin` of the best.
    """
    counts, labels, scores, pair_scores = lattice
    at = pair = 0
    for gap in range(len(choices)):
        s0 = s1 = s2 = s3 = weights[0, 0] * 0
        for column in range(N_FEATURES):
            row = _find_row(weights, keys[gap, column], 0)
            s0, s1 = s0 + weights[row, 0], s1 + weights[row, 1]
            s2, s3 = s2 + weights[row, 2], s3 + weights[row, 3]
        best = -math.inf
        for label, total in enumerate((s0, s1, s2, s3)):
            totals[gap, label] += unit * total
            if choices[gap] >> label & 1:
                best = max(best, totals[gap, label])
        first = at
        for label in range(N_LABELS):
            labels[at], scores[at] = label, totals[gap, label]
            at += choices[gap] >> label & (totals[gap, label] >= best - margin)
        counts[gap] = at - first
        n_before = counts[gap - 1] if gap else 1
        for before in range(first - n_before, first):
            for later in range(first, at):
                pair_scores[pair] = 0.0
                if keys[gap, N_FEATURES] and n_before * counts[gap] > 1:
                    for column in range(N_FEATURES, N_FEATURES + N_PAIR_FEATURES):
                        row = _find_row(weights, keys[gap, column], labels[before])
                        pair_scores[pair] += unit * weights[row, labels[later]]
                pair += 1
    return at, pair


@kernel
def update_weights(
    keys: Array, gradients: LatticeArrays, rate: float, weights: Array, squares: Array
) -> None:
    """Take an AdaGrad step on each weight that `score_gaps` uses, with its candidate's gradient g.

        squares += g**2
        weight += rate * g / sqrt(squares)

    `gradients` has the lattice's form, with a gradient in place of each score.
    """
    counts, labels, of_candidates, of_pairs = gradients

    def step(gap: int, first: int, last: int, shift: int, label: int, gradient: float) -> None:
        if abs(gradient) > _MIN_GRADIENT:
            for column in range(first, last):
                row = _find_row(weights, keys[gap, column], shift)
                squares[row, label] += gradient * gradient
                weights[row, label] += rate * gradient / math.sqrt(squares[row, label])

    at = pair = 0
    for gap in range(len(counts)):
        first, at = at, at + counts[gap]
        for later in range(first, at):
            step(gap, 0, N_FEATURES, 0, labels[later], of_candidates[later])
        for before in range(first - (counts[gap - 1] if gap else 1), first):
            for later in range(first, at):
                if keys[gap, N_FEATURES]:
                    last = N_FEATURES + N_PAIR_FEATURES
                    step(gap, N_FEATURES, last, labels[before], labels[later], of_pairs[pair])
                pair += 1
