"""The keys of the weights that score a token's candidates, and their pairs with those before."""

from hmmapps.pos.model.hybrid.kernels.hashing import Array, key
from hmmapps.pos.model.hybrid.kernels.spelling import (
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
from hmmcore import inlined, unsigned

_EDGE = 0xFFFFFFFF


@inlined
def _trait(traits: Array, token: int, begin: int, end: int, trait: int) -> int:
    return unsigned(traits[unsigned(token), trait]) if begin <= token < end else unsigned(_EDGE)


@inlined
def features_of(traits: Array, token: int, begin: int, end: int, of_spans: bool) -> tuple[int, ...]:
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
def pair_features_of(traits: Array, token: int, begin: int) -> tuple[int, ...]:
    def at(offset: int, trait: int) -> int:
        return _trait(traits, token + offset, begin, token + 1, trait)

    return (
        key(21, 0, 0, 0),
        key(22, at(0, WORD), 0, 0),
        key(23, at(-1, WORD), 0, 0),
        key(24, at(0, END2), 0, 0),
        key(25, at(-1, SHAPE), at(0, SHAPE), 0),
    )
