"""Emission and pair scores from hashed features, and their AdaGrad updates.

The weight of a feature for a label is at `(key + label) % size` of one table, so that a token's
candidates share a cache line. Hash collisions are ignored. In training, each cell of a table holds
a weight and the sum of its squared gradients.
"""

import math

from hmmapps.pos.model.hybrid.kernels.candidates import (
    COUNT_BIN,
    LOG_PRIOR,
    LOG_PROB,
    LOG_STEP,
    N_COUNT_BINS,
)
from hmmapps.pos.model.hybrid.kernels.context_features import pair_features, token_features
from hmmapps.pos.model.hybrid.kernels.tokens import Tokens
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

ModelArrays = tuple[int, bool, Array, float, Array]
"""The number of tags; a `ContextModel`'s `marks_spans`, `weights`, `unit`, `lexical_weights`."""

CellCounts = tuple[Array, Array]
"""Flat indices into the trigram table, which may repeat, and the expected count of each."""

_LEARNING_RATE = 0.06
_BASE_WEIGHT = 0.6  # The weight of log P(tag | word) before any training.
_LOG_UNIT = -0.3 * LOG_STEP  # Keeps the logarithms near the size of the other features.
_MIN_GRADIENT = 0.005


@inlined
def _adagrad_step(cell: Array, gradient: float, rate: float) -> None:
    cell[1] += gradient * gradient
    cell[0] += rate * gradient / math.sqrt(cell[1])


@inlined
def _apply_feature_weights(
    rate: float | None,
    model: ModelArrays,
    keys: tuple[int, ...],
    label: int,
    values: Array,
    index: int,
) -> None:
    _, _, weights, unit, _ = model
    mask = unsigned(len(weights) - 1)
    if rate is None:
        total = 0
        for hash_key in keys:
            total += weights[(hash_key + unsigned(label)) & mask, 0]
        values[index] += total * unit
    elif abs(values[index]) > _MIN_GRADIENT:
        for hash_key in keys:
            _adagrad_step(weights[(hash_key + unsigned(label)) & mask], values[index], rate)


@inlined
def _apply_lexical_weights(
    rate: float | None, lexical_weights: Array, tag_stats: Array, values: Array, index: int
) -> None:
    """Score a candidate's lexical statistics or, given a learning `rate`, update their weights."""
    frequency, count = divmod(unsigned(tag_stats[index, COUNT_BIN]), unsigned(N_COUNT_BINS))
    log_prob = tag_stats[index, LOG_PROB] * _LOG_UNIT
    log_prior = tag_stats[index, LOG_PRIOR] * _LOG_UNIT
    if rate is None:
        values[index] = (
            lexical_weights[frequency, count, 0]
            + lexical_weights[frequency, N_COUNT_BINS, 0] * log_prob
            + lexical_weights[frequency, N_COUNT_BINS + 1, 0] * log_prior
            - _BASE_WEIGHT * LOG_STEP * tag_stats[index, LOG_PROB]
        )
    elif abs(values[index]) > _MIN_GRADIENT:
        _adagrad_step(lexical_weights[frequency, count], values[index], rate / 2)
        _adagrad_step(lexical_weights[frequency, N_COUNT_BINS], values[index] * log_prob, rate / 2)
        _adagrad_step(
            lexical_weights[frequency, N_COUNT_BINS + 1], values[index] * log_prior, rate / 2
        )


@inlined
def _visit_candidates(
    rate: float | None, lengths: Array, tokens: Tokens, model: ModelArrays, values: Array
) -> None:
    """Write each candidate's score to `values` or, given a `rate`, apply the gradient there.

    A token with one candidate is skipped, since its score cannot matter. Numba compiles only the
    branches that a `rate` of None, or a number, can reach.
    """
    (attributes, counts, labels, tag_stats), (_, marks_spans, _, _, lexical_weights) = tokens, model
    end = first = 0
    for length in lengths:
        begin, end = end, end + length
        for token in range(begin, end):
            count = counts[unsigned(token)]
            if count > 1:
                keys = token_features(attributes, token, begin, end, marks_spans)
                for index in range(unsigned(first), unsigned(first + count)):
                    _apply_lexical_weights(rate, lexical_weights, tag_stats, values, index)
                    _apply_feature_weights(rate, model, keys, labels[index], values, index)
            first += count


@inlined
def _visit_pairs(
    rate: float | None, lengths: Array, tokens: Tokens, model: ModelArrays, values: Array
) -> None:
    """Do as `_visit_candidates` does, for each pair of adjacent candidates."""
    (attributes, counts, labels, _), n_tags = tokens, model[0]
    end = first = pair = 0
    for length in lengths:
        begin, end, n_before = end, end + length, 1
        for token in range(begin, end):
            count = counts[unsigned(token)]
            if count * n_before > 1:
                keys = pair_features(attributes, token, begin)
                for before in range(n_before):
                    earlier = (
                        labels[unsigned(first - n_before + before)] if token > begin else n_tags
                    )
                    for later in range(count):
                        label = earlier * (n_tags + 1) + labels[unsigned(first + later)]
                        index = unsigned(pair + before * count + later)
                        _apply_feature_weights(rate, model, keys, label, values, index)
            first, pair, n_before = first + count, pair + count * n_before, count


@kernel
def score(
    lengths: Array, tokens: Tokens, model: ModelArrays, scores: Array, pair_scores: Array
) -> None:
    """Compute the lattice's emission and pair scores, in arrays that start at zero.

    For tag y of token t after tag x, with K tags, hashed weights w and lexical weights v:

        emission(t, y) = v[b, c] + (0.6 + 0.3 * v[b, -2]) * log p(y) + 0.3 * v[b, -1] * log q(y)
                         + unit * sum over token_features f of w[f + y]
        pair(t, x, y)  = unit * sum over pair_features f of w[f + x * (K + 1) + y]

    Here p is the smoothed P(tag | word), q is the unknown-word model's, and b and c are the bins of
    the word's count and of its count with y. `lengths` is (n_sentences,), `scores` is
    (n_candidates,), and `pair_scores` is (n_pairs,).
    """
    _visit_candidates(None, lengths, tokens, model, scores)
    _visit_pairs(None, lengths, tokens, model, pair_scores)


@kernel
def update_weights(
    lengths: Array, tokens: Tokens, model: ModelArrays, gradients: Array, pair_gradients: Array
) -> None:
    """Take an AdaGrad step on every weight that `score` uses.

    For each weight of each candidate or pair, with g = its gradient * the feature's value:

        squares += g**2
        weight += rate * g / sqrt(squares)

    `gradients`, (n_candidates,), and `pair_gradients`, (n_pairs,), are the posteriors given the
    gold tags less the model's posteriors.
    """
    _visit_candidates(_LEARNING_RATE, lengths, tokens, model, gradients)
    _visit_pairs(_LEARNING_RATE, lengths, tokens, model, pair_gradients)


@kernel
def update_transitions(
    gold: CellCounts,
    predicted: CellCounts,
    rate: float,
    table: Array,
    pending: Array,
    squares: Array,
) -> None:
    """Take an AdaGrad step on the trigram scores.

    For each cell c, with g = its expected count in `gold` less that in `predicted`:

        squares[c] += g**2
        table[c] += rate * g / sqrt(squares[c])

    `table`, `squares` and the work array `pending`, which is left at zero, are all (n_cells,).
    """
    for (cells, counts), sign in (gold, 1.0), (predicted, -1.0):
        for use in range(len(cells)):
            pending[unsigned(cells[use])] += sign * counts[use]
    for cells, _ in gold, predicted:
        for use in range(len(cells)):
            cell = unsigned(cells[use])
            if abs(pending[cell]) > _MIN_GRADIENT:
                squares[cell] += pending[cell] ** 2
                table[cell] += rate * pending[cell] / math.sqrt(squares[cell])
            pending[cell] = 0.0
