"""Summing the weights of each choice, and learning them by AdaGrad.

A feature's weight for a label is at `(key + label) % size` of one table, so that a word's
candidates share a cache line. Collisions are left to cancel out. While learning, a cell of a table
is a weight and the sum of its squared gradients.
"""

import math

from hmmapps.pos.model.hybrid.kernels.features import features_of, pair_features_of
from hmmapps.pos.model.hybrid.kernels.guessing import (
    COUNT_CLASS,
    LOG_GUESS,
    LOG_SHARE,
    LOG_STEP,
    N_COUNT_CLASSES,
)
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.tokens import Tokens
from hmmcore import inlined, kernel, unsigned

Model = tuple[int, bool, Array, float, Array]
"""The number of tags, whether they mark spans, the weights, their unit, and the trust."""

Uses = tuple[Array, Array]
"""Cells of the trigram table, which repeat, and the probability of each use."""

_RATE = 0.06
_SHARE_WEIGHT = 0.6  # Of a word's own tag probabilities, before any learning.
_LOG_UNIT = -0.3 * LOG_STEP  # Keeps the logarithms near the size of the other features.
_NEGLIGIBLE = 0.005


@inlined
def _nudge(cell: Array, gradient: float, rate: float) -> None:
    cell[1] += gradient * gradient
    cell[0] += rate * gradient / math.sqrt(cell[1])


@inlined
def _by_features(
    learning: bool, model: Model, keys: tuple[int, ...], label: int, values: Array, place: int
) -> None:
    _, _, weights, unit, _ = model
    mask = unsigned(len(weights) - 1)
    if not learning:
        total = 0
        for key in keys:
            total += weights[(key + unsigned(label)) & mask, 0]
        values[place] += total * unit
    elif abs(values[place]) > _NEGLIGIBLE:
        for key in keys:
            _nudge(weights[(key + unsigned(label)) & mask], values[place], _RATE)


@inlined
def _by_evidence(learning: bool, trust: Array, evidence: Array, values: Array, place: int) -> None:
    """How far to believe counts and guesses is learnt for each frequency of word."""
    frequency, count = divmod(unsigned(evidence[place, COUNT_CLASS]), unsigned(N_COUNT_CLASSES))
    share, guess = evidence[place, LOG_SHARE] * _LOG_UNIT, evidence[place, LOG_GUESS] * _LOG_UNIT
    if not learning:
        values[place] = (
            trust[frequency, count, 0]
            + trust[frequency, N_COUNT_CLASSES, 0] * share
            + trust[frequency, N_COUNT_CLASSES + 1, 0] * guess
            - _SHARE_WEIGHT * LOG_STEP * evidence[place, LOG_SHARE]
        )
    elif abs(values[place]) > _NEGLIGIBLE:
        _nudge(trust[frequency, count], values[place], _RATE / 2)
        _nudge(trust[frequency, N_COUNT_CLASSES], values[place] * share, _RATE / 2)
        _nudge(trust[frequency, N_COUNT_CLASSES + 1], values[place] * guess, _RATE / 2)


@inlined
def _candidates(
    learning: bool, lengths: Array, tokens: Tokens, model: Model, values: Array
) -> None:
    """Add up each candidate's score in `values` or, if `learning`, follow its error there.

    A candidate without a rival is skipped, since its score cannot matter.
    """
    (traits, counts, labels, evidence), (_, of_spans, _, _, trust) = tokens, model
    end = first = 0
    for length in lengths:
        begin, end = end, end + length
        for token in range(begin, end):
            count = counts[unsigned(token)]
            if count > 1:
                keys = features_of(traits, token, begin, end, of_spans)
                for place in range(unsigned(first), unsigned(first + count)):
                    _by_evidence(learning, trust, evidence, values, place)
                    _by_features(learning, model, keys, labels[place], values, place)
            first += count


@inlined
def _pairs(learning: bool, lengths: Array, tokens: Tokens, model: Model, values: Array) -> None:
    """The same for each pair of neighbouring candidates."""
    (traits, counts, labels, _), n_tags = tokens, model[0]
    end = first = pair = 0
    for length in lengths:
        begin, end, n_before = end, end + length, 1
        for token in range(begin, end):
            count = counts[unsigned(token)]
            if count * n_before > 1:
                keys = pair_features_of(traits, token, begin)
                for before in range(n_before):
                    earlier = (
                        labels[unsigned(first - n_before + before)] if token > begin else n_tags
                    )
                    for later in range(count):
                        label = earlier * (n_tags + 1) + labels[unsigned(first + later)]
                        place = unsigned(pair + before * count + later)
                        _by_features(learning, model, keys, label, values, place)
            first, pair, n_before = first + count, pair + count * n_before, count


@kernel
def score(lengths: Array, tokens: Tokens, model: Model, scores: Array, pair_scores: Array) -> None:
    """Fill in the scores, which begin at zero."""
    _candidates(False, lengths, tokens, model, scores)
    _pairs(False, lengths, tokens, model, pair_scores)


@kernel
def learn(lengths: Array, tokens: Tokens, model: Model, errors: Array, pair_errors: Array) -> None:
    """Move the weights along the errors: true probabilities less the predicted ones."""
    _candidates(True, lengths, tokens, model, errors)
    _pairs(True, lengths, tokens, model, pair_errors)


@kernel
def learn_moves(
    true: Uses, predicted: Uses, rate: float, table: Array, pending: Array, squares: Array
) -> None:
    """A step of AdaGrad on the trigram table, after summing the errors of each cell."""
    for (cells, counts), sign in (true, 1.0), (predicted, -1.0):
        for use in range(len(cells)):
            pending[unsigned(cells[use])] += sign * counts[use]
    for cells, _ in true, predicted:
        for use in range(len(cells)):
            cell = unsigned(cells[use])
            if abs(pending[cell]) > _NEGLIGIBLE:
                squares[cell] += pending[cell] ** 2
                table[cell] += rate * pending[cell] / math.sqrt(squares[cell])
            pending[cell] = 0.0
