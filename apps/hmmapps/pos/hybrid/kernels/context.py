"""Scores for candidates and pairs of them, from the words around; and the learning of those scores.

A feature's weight for a tag is at `(key + tag) % size` of one table, so that a word's candidates
share a cache line. Collisions are left to cancel out.
"""

import math

from hmmapps.pos.hybrid.kernels.guessing import (
    COUNT_CLASS,
    LOG_GUESS,
    LOG_SHARE,
    LOG_STEP,
    MOST_CANDIDATES,
    N_COUNT_CLASSES,
)
from hmmapps.pos.hybrid.kernels.hashing import Array, key, wide
from hmmapps.pos.hybrid.kernels.spelling import (
    AMBIGUITY,
    BEST_TAG,
    CASED,
    END1,
    END2,
    END3,
    IN_LOWER_CASE,
    INITIAL,
    N_TRAITS,
    SHAPE,
    WORD,
)
from hmmcore import inlined, kernel

Views = tuple[Array, Array, Array]
"""For each kind of word: its traits, its candidate tags, and their evidence."""

Tokens = tuple[Array, Array, Array, Array, Array]
"""Sentences' lengths; tokens' traits and numbers of candidates; candidates' tags and evidence."""

_SHARE_WEIGHT = 0.6  # Of a word's own tag probabilities, before any learning.
_LOG_UNIT = -0.3 * LOG_STEP  # Keeps the logarithms near the size of the other features.
_EDGE = 0xFFFFFFFF
_NEGLIGIBLE = 0.005
_UNLIKELY = 120


@inlined
def _place_token(
    views: Views, view: int, token: int, pinned: int, extra: int, at: int, tokens: Tokens
) -> int:
    _, traits, counts, labels, evidence = tokens
    for trait in range(N_TRAITS):
        traits[token, trait] = views[0][view, trait]
    count = 0
    while pinned < 0 and count < MOST_CANDIDATES and views[1][view, count] >= 0:
        labels[at + count] = views[1][view, count]
        extra = -1 if labels[at + count] == extra else extra
        for column in range(3):
            evidence[at + count, column] = views[2][view, count, column]
        count += 1
    if max(pinned, extra) >= 0:
        labels[at + count] = pinned if pinned >= 0 else extra
        evidence[at + count, LOG_SHARE] = evidence[at + count, LOG_GUESS] = _UNLIKELY
        evidence[at + count, COUNT_CLASS] = 0
        count += 1
    counts[token] = count
    return count


@kernel
def lay_out(
    numbers: Array, known: Views, new: Views, pinned: Array, extra: Array, tokens: Tokens
) -> int:
    """Copy each token's view, `known[n]` or `new[~n]`, and return the number of candidates.

    `pinned` and `extra` are empty, or give each token -1 or its only, or one more, candidate.
    """
    at = 0
    for token in range(len(numbers)):
        number = numbers[token]
        only, more = (pinned[token], extra[token]) if len(pinned) else (-1, -1)
        if number >= 0:
            at += _place_token(known, wide(number), token, only, more, at, tokens)
        else:
            at += _place_token(new, wide(~number), token, only, more, at, tokens)
    return at


@inlined
def _trait(traits: Array, token: int, begin: int, end: int, trait: int) -> int:
    return wide(traits[wide(token), trait]) if begin <= token < end else wide(_EDGE)


@inlined
def _features(traits: Array, token: int, begin: int, end: int) -> tuple[int, ...]:
    def at(offset: int, trait: int) -> int:
        return _trait(traits, token + offset, begin, end, trait)

    return (
        key(1, at(0, CASED), 0, 0),
        key(2, at(0, WORD), 0, 0),
        key(3, at(0, END3), 0, 0),
        key(4, at(-1, WORD), 0, 0),
        key(5, at(1, WORD), 0, 0),
        key(6, at(-2, WORD), 0, 0),
        key(7, at(-1, END2), 0, 0),
        key(8, at(0, WORD), at(1, WORD), 0),
        key(9, at(-2, WORD), at(-1, WORD), 0),
        key(10, at(1, WORD), at(2, WORD), 0),
        key(11, at(0, END1), at(1, END1), 0),
        key(12, at(0, WORD), at(1, BEST_TAG), 0),
        key(13, at(1, BEST_TAG), at(2, BEST_TAG), 0),
        key(14, at(0, AMBIGUITY), at(1, AMBIGUITY), 0),
        key(15, at(-1, SHAPE), at(0, SHAPE), at(1, SHAPE)),
        key(16, at(-1, INITIAL), at(0, INITIAL), at(0, IN_LOWER_CASE)),
    )


@inlined
def _pair_features(traits: Array, token: int, begin: int) -> tuple[int, ...]:
    def at(offset: int, trait: int) -> int:
        return _trait(traits, token + offset, begin, token + 1, trait)

    return (
        key(21, 0, 0, 0),
        key(22, at(0, WORD), 0, 0),
        key(23, at(-1, WORD), 0, 0),
        key(24, at(0, END2), 0, 0),
        key(25, at(-1, SHAPE), at(0, SHAPE), 0),
    )


@inlined
def _nudge(cell: Array, gradient: float, rate: float) -> None:
    """A step of AdaGrad: a cell is a weight, and the sum of its squared gradients."""
    cell[1] += gradient * gradient
    cell[0] += rate * gradient / math.sqrt(cell[1])


@inlined
def _visit(
    learning: bool,
    features: tuple[int, ...],
    label: int,
    weights: Array,
    unit: float,
    values: Array,
    at: int,
) -> None:
    mask = wide(len(weights) - 1)
    if not learning:
        total = weights[(features[0] + wide(label)) & mask, 0] + 0
        for feature in range(1, len(features)):
            total += weights[(features[feature] + wide(label)) & mask, 0]
        values[at] += total * unit
    elif abs(values[at]) > _NEGLIGIBLE:
        for feature in range(len(features)):
            _nudge(weights[(features[feature] + wide(label)) & mask], values[at], unit)


@inlined
def _visit_evidence(
    learning: bool, evidence: Array, trust: Array, rate: float, values: Array, at: int
) -> None:
    """How far to believe counts and guesses is learnt for each frequency of word."""
    share, guess = evidence[at, LOG_SHARE] * _LOG_UNIT, evidence[at, LOG_GUESS] * _LOG_UNIT
    frequency, count = divmod(evidence[at, COUNT_CLASS], N_COUNT_CLASSES)
    cells = trust[frequency]
    if not learning:
        values[at] = cells[count, 0] + cells[-2, 0] * share + cells[-1, 0] * guess
        values[at] -= _SHARE_WEIGHT * LOG_STEP * evidence[at, LOG_SHARE]
    elif abs(values[at]) > _NEGLIGIBLE:
        _nudge(cells[count], values[at], rate / 2)
        _nudge(cells[-2], values[at] * share, rate / 2)
        _nudge(cells[-1], values[at] * guess, rate / 2)


@inlined
def _walk(
    learning: bool,
    tokens: Tokens,
    n_tags: int,
    weights: Array,
    unit: float,
    trust: Array,
    values: Array,
    pair_values: Array,
) -> int:
    """Where there is only one choice, its score cannot matter, and is left at zero."""
    lengths, traits, counts, labels, evidence = tokens
    end = first = pair = 0
    for length in lengths:
        begin, end, n_before = end, end + length, 1
        for token in range(begin, end):
            count = counts[token]
            if count > 1:
                features = _features(traits, token, begin, end)
                for at in range(wide(first), wide(first + count)):
                    _visit_evidence(learning, evidence, trust, unit, values, at)
                    _visit(learning, features, labels[at], weights, unit, values, at)
            if count * n_before > 1:
                pair_features = _pair_features(traits, token, begin)
                for before in range(n_before):
                    earlier = labels[first - n_before + before] if token > begin else n_tags
                    for later in range(count):
                        label = earlier * (n_tags + 1) + labels[wide(first + later)]
                        at_pair = wide(pair + before * count + later)
                        _visit(learning, pair_features, label, weights, unit, pair_values, at_pair)
            first, pair, n_before = first + count, pair + count * n_before, count
    return pair


@kernel
def score(
    tokens: Tokens,
    n_tags: int,
    weights: Array,
    unit: float,
    trust: Array,
    scores: Array,
    pair_scores: Array,
) -> int:
    """Add to zeroed scores, counting `weights` in `unit`s, and return the number of pairs."""
    return _walk(False, tokens, n_tags, weights, unit, trust, scores, pair_scores)


@kernel
def learn(
    tokens: Tokens,
    n_tags: int,
    weights: Array,
    rate: float,
    trust: Array,
    errors: Array,
    pair_errors: Array,
) -> None:
    """Move the weights along the errors: true probabilities less the predicted ones."""
    _walk(True, tokens, n_tags, weights, rate, trust, errors, pair_errors)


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
