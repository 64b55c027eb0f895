"""Which weights score each candidate, and each pair of neighbouring candidates."""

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
    SHAPE,
    WORD,
)
from hmmapps.pos.hybrid.kernels.tokens import Tokens
from hmmcore import inlined, kernel

N_FEATURES, N_PAIR_FEATURES = 16, 5

Choices = tuple[Array, Array]
"""The keys of tokens' features; and for each choice, its place, its row of keys and its label."""

PLACE, ROW, LABEL = range(3)

_EDGE = 0xFFFFFFFF


@inlined
def _trait(traits: Array, token: int, begin: int, end: int, trait: int) -> int:
    return wide(traits[wide(token), trait]) if begin <= token < end else wide(_EDGE)


@inlined
def _features(traits: Array, token: int, begin: int, end: int, of_spans: bool) -> tuple[int, ...]:
    def at(offset: int, trait: int) -> int:
        return _trait(traits, token + offset, begin, end, trait)

    shared = (
        key(1, at(0, CASED), 0, 0),
        key(2, at(0, WORD), 0, 0),
        key(3, at(0, END3), 0, 0),
        key(4, at(-1, WORD), 0, 0),
        key(5, at(1, WORD), 0, 0),
        key(6, at(-2, WORD), 0, 0),
        key(7, at(-1, END2), 0, 0),
        key(8, at(0, WORD), at(1, WORD), 0),
        key(9, at(-2, WORD), at(-1, WORD), 0),
        key(10, at(-1, SHAPE), at(0, SHAPE), at(1, SHAPE)),
        key(11, at(-1, INITIAL), at(0, INITIAL), at(0, IN_LOWER_CASE)),
    )
    if of_spans:  # Most words are outside, so the neighbours' tags say less than their spelling.
        return (
            *shared,
            key(12, at(0, INITIAL), at(-1, WORD), 0),
            key(13, at(0, INITIAL), at(1, WORD), 0),
            key(14, at(-1, END3), 0, 0),
            key(15, at(1, END3), 0, 0),
            key(16, at(0, AMBIGUITY), at(1, AMBIGUITY), 0),
        )
    return (
        *shared,
        key(12, at(1, WORD), at(2, WORD), 0),
        key(13, at(0, END1), at(1, END1), 0),
        key(14, at(0, WORD), at(1, BEST_TAG), 0),
        key(15, at(1, BEST_TAG), at(2, BEST_TAG), 0),
        key(16, at(0, AMBIGUITY), at(1, AMBIGUITY), 0),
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


@kernel
def list_choices(
    tokens: Tokens, n_tags: int, of_spans: bool, singles: Choices, pairs: Choices
) -> tuple[int, int, int, int, int]:
    """List the candidates and pairs that have a rival; the score of any other cannot matter.

    Returns the rows used in the four arrays, and the number of all pairs.
    """
    lengths, traits, counts, labels, _ = tokens
    rows = listed = pair_rows = pairs_listed = end = first = pair = 0
    for length in lengths:
        begin, end, n_before = end, end + length, 1
        for token in range(begin, end):
            count = counts[wide(token)]
            if count > 1:
                features = _features(traits, token, begin, end, of_spans)
                for feature in range(N_FEATURES):
                    singles[0][wide(rows), feature] = features[feature]
                for place in range(first, first + count):
                    _note(singles[1], listed, place, rows, labels[wide(place)])
                    listed += 1
                rows += 1
            if count * n_before > 1:
                pair_features = _pair_features(traits, token, begin)
                for feature in range(N_PAIR_FEATURES):
                    pairs[0][wide(pair_rows), feature] = pair_features[feature]
                before = later = 0
                for place in range(pair, pair + count * n_before):
                    earlier = labels[wide(first - n_before + before)] if token > begin else n_tags
                    label = earlier * (n_tags + 1) + labels[wide(first + later)]
                    _note(pairs[1], pairs_listed, place, pair_rows, label)
                    wraps = later + 1 == count
                    pairs_listed, before, later = (
                        pairs_listed + 1,
                        before + wraps,
                        (later + 1) * (not wraps),
                    )
                pair_rows += 1
            first, pair, n_before = first + count, pair + count * n_before, count
    return rows, listed, pair_rows, pairs_listed, pair


@inlined
def _note(choices: Array, number: int, place: int, row: int, label: int) -> None:
    choice = choices[wide(number)]
    choice[PLACE], choice[ROW], choice[LABEL] = place, row, label
