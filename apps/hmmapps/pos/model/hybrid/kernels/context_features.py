"""The feature templates over a window of two tokens on either side.

A feature is `hash_key(template number, up to three attributes)`. `attributes` is (n_tokens,
N_ATTRIBUTES), and the token's sentence is `begin:end`.
"""

from hmmapps.pos.model.hybrid.kernels.hashing import hash_key
from hmmapps.pos.model.hybrid.kernels.word_features import (
    AMBIGUITY_CLASS,
    BEST_TAG,
    CASED,
    INITIAL,
    LOWERCASE_COUNT,
    SHAPE,
    SUFFIX1,
    SUFFIX2,
    SUFFIX3,
    WORD,
)
from hmmcore import inlined, unsigned
from hmmcore.arrays import Array

_PADDING = 0xFFFFFFFF


@inlined
def _get_attribute(attributes: Array, token: int, begin: int, end: int, attribute: int) -> int:
    return (
        unsigned(attributes[unsigned(token), attribute])
        if begin <= token < end
        else unsigned(_PADDING)
    )


@inlined
def token_features(
    attributes: Array, token: int, begin: int, end: int, marks_spans: bool
) -> tuple[int, ...]:
    """Return the keys of the 16 features that score a token's tag."""

    def at(offset: int, attribute: int) -> int:
        return _get_attribute(attributes, token + offset, begin, end, attribute)

    shared = (
        hash_key(1, at(0, CASED), 0, 0),
        hash_key(2, at(0, WORD), 0, 0),
        hash_key(3, at(0, SUFFIX3), 0, 0),
        hash_key(4, at(-1, WORD), 0, 0),
        hash_key(5, at(1, WORD), 0, 0),
        hash_key(6, at(-2, WORD), 0, 0),
        hash_key(7, at(-1, SUFFIX2), 0, 0),
        hash_key(8, at(0, WORD), at(1, WORD), 0),
        hash_key(9, at(-2, WORD), at(-1, WORD), 0),
        hash_key(10, at(-1, SHAPE), at(0, SHAPE), at(1, SHAPE)),
        hash_key(11, at(-1, INITIAL), at(0, INITIAL), at(0, LOWERCASE_COUNT)),
    )
    if marks_spans:  # Most tokens are O, so the neighbours' tags say less than their form.
        return (
            *shared,
            hash_key(12, at(0, INITIAL), at(-1, WORD), 0),
            hash_key(13, at(0, INITIAL), at(1, WORD), 0),
            hash_key(14, at(-1, SUFFIX3), 0, 0),
            hash_key(15, at(1, SUFFIX3), 0, 0),
            hash_key(16, at(0, AMBIGUITY_CLASS), at(1, AMBIGUITY_CLASS), 0),
        )
    return (
        *shared,
        hash_key(12, at(1, WORD), at(2, WORD), 0),
        hash_key(13, at(0, SUFFIX1), at(1, SUFFIX1), 0),
        hash_key(14, at(0, WORD), at(1, BEST_TAG), 0),
        hash_key(15, at(1, BEST_TAG), at(2, BEST_TAG), 0),
        hash_key(16, at(0, AMBIGUITY_CLASS), at(1, AMBIGUITY_CLASS), 0),
    )


@inlined
def pair_features(attributes: Array, token: int, begin: int) -> tuple[int, ...]:
    """Return the keys of the 5 features that score a token's tag with the previous tag."""

    def at(offset: int, attribute: int) -> int:
        return _get_attribute(attributes, token + offset, begin, token + 1, attribute)

    return (
        hash_key(21, 0, 0, 0),
        hash_key(22, at(0, WORD), 0, 0),
        hash_key(23, at(-1, WORD), 0, 0),
        hash_key(24, at(0, SUFFIX2), 0, 0),
        hash_key(25, at(-1, SHAPE), at(0, SHAPE), 0),
    )
