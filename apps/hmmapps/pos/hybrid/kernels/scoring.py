"""Summing the weights of each choice, and learning them by AdaGrad.

A feature's weight for a label is at `(key + label) % size` of one table, so that a word's
candidates share a cache line. Collisions are left to cancel out. While learning, a cell of a table
is a weight and the sum of its squared gradients.
"""

import math

from hmmapps.pos.hybrid.kernels.features import (
    LABEL,
    N_FEATURES,
    N_PAIR_FEATURES,
    PLACE,
    ROW,
    Choices,
)
from hmmapps.pos.hybrid.kernels.guessing import (
    COUNT_CLASS,
    LOG_GUESS,
    LOG_SHARE,
    LOG_STEP,
    N_COUNT_CLASSES,
)
from hmmapps.pos.hybrid.kernels.hashing import Array, wide
from hmmcore import inlined, kernel

_SHARE_WEIGHT = 0.6  # Of a word's own tag probabilities, before any learning.
_LOG_UNIT = -0.3 * LOG_STEP  # Keeps the logarithms near the size of the other features.
_NEGLIGIBLE = 0.005


@inlined
def _add_weights(
    choices: Choices, n_features: int, weights: Array, unit: float, scores: Array
) -> None:
    keys, listed = choices
    mask = wide(len(weights) - 1)
    for number in range(len(listed)):
        row, label, total = listed[number, ROW], wide(listed[number, LABEL]), 0
        for feature in range(n_features):
            total += weights[(keys[row, feature] + label) & mask, 0]
        scores[listed[number, PLACE]] += total * unit


@inlined
def _evidence(evidence: Array, place: int) -> tuple[int, int, float, float]:
    """How far to believe counts and guesses is learnt for each frequency of word."""
    frequency, count = divmod(wide(evidence[place, COUNT_CLASS]), wide(N_COUNT_CLASSES))
    return (
        frequency,
        count,
        evidence[place, LOG_SHARE] * _LOG_UNIT,
        evidence[place, LOG_GUESS] * _LOG_UNIT,
    )


@kernel
def score(
    singles: Choices,
    pairs: Choices,
    evidence: Array,
    weights: Array,
    unit: float,
    trust: Array,
    scores: Array,
    pair_scores: Array,
) -> None:
    """Fill in the scores of the listed choices, which begin at zero; `weights` count in `unit`s."""
    for place in singles[1][:, PLACE]:
        frequency, count, share, guess = _evidence(evidence, place)
        scores[place] = (
            trust[frequency, count, 0]
            + trust[frequency, N_COUNT_CLASSES, 0] * share
            + trust[frequency, N_COUNT_CLASSES + 1, 0] * guess
            - _SHARE_WEIGHT * LOG_STEP * evidence[place, LOG_SHARE]
        )
    _add_weights(singles, N_FEATURES, weights, unit, scores)
    _add_weights(pairs, N_PAIR_FEATURES, weights, unit, pair_scores)


@inlined
def _nudge(cell: Array, gradient: float, rate: float) -> None:
    cell[1] += gradient * gradient
    cell[0] += rate * gradient / math.sqrt(cell[1])


@inlined
def _nudge_weights(choices: Choices, weights: Array, rate: float, errors: Array) -> None:
    keys, listed = choices
    mask = wide(len(weights) - 1)
    for number in range(len(listed)):
        error, label = errors[listed[number, PLACE]], wide(listed[number, LABEL])
        if abs(error) > _NEGLIGIBLE:
            for feature in keys[listed[number, ROW]]:
                _nudge(weights[(feature + label) & mask], error, rate)


@kernel
def learn(
    singles: Choices,
    pairs: Choices,
    evidence: Array,
    weights: Array,
    rate: float,
    trust: Array,
    errors: Array,
    pair_errors: Array,
) -> None:
    """Move the weights along the errors: true probabilities less the predicted ones."""
    for place in singles[1][:, PLACE]:
        if abs(errors[place]) > _NEGLIGIBLE:
            frequency, count, share, guess = _evidence(evidence, place)
            _nudge(trust[frequency, count], errors[place], rate / 2)
            _nudge(trust[frequency, N_COUNT_CLASSES], errors[place] * share, rate / 2)
            _nudge(trust[frequency, N_COUNT_CLASSES + 1], errors[place] * guess, rate / 2)
    _nudge_weights(singles, weights, rate, errors)
    _nudge_weights(pairs, weights, rate, pair_errors)


@kernel
def learn_moves(
    cells: Array, errors: Array, rate: float, table: Array, pending: Array, squares: Array
) -> None:
    """A step of AdaGrad on the trigram table, after summing the errors of each cell."""
    for use in range(len(cells)):
        pending[cells[use]] += errors[use]
    for cell in cells:
        if abs(pending[cell]) > _NEGLIGIBLE:
            squares[cell] += pending[cell] ** 2
            table[cell] += rate * pending[cell] / math.sqrt(squares[cell])
        pending[cell] = 0.0
