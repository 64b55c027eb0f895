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
def _get_window(
    attributes: Array, token: int, begin: int, end: int, attribute: int
) -> tuple[int, ...]:
    """Return an attribute of five tokens, ordered so that an offset from -2 to 2 is the index."""
    return (
        _get_attribute(attributes, token, begin, end, attribute),
        _get_attribute(attributes, token + 1, begin, end, attribute),
        _get_attribute(attributes, token + 2, begin, end, attribute),
        _get_attribute(attributes, token - 2, begin, end, attribute),
        _get_attribute(attributes, token - 1, begin, end, attribute),
    )


@inlined
def token_features(
    attributes: Array, token: int, begin: int, end: int, marks_spans: bool
) -> tuple[int, ...]:
    """Return the keys of the 16 features that score a token's tag."""
    word = _get_window(attributes, token, begin, end, WORD)
    cased = _get_window(attributes, token, begin, end, CASED)
    suffix1 = _get_window(attributes, token, begin, end, SUFFIX1)
    suffix2 = _get_window(attributes, token, begin, end, SUFFIX2)
    suffix3 = _get_window(attributes, token, begin, end, SUFFIX3)
    shape = _get_window(attributes, token, begin, end, SHAPE)
    initial = _get_window(attributes, token, begin, end, INITIAL)
    lowercase_count = _get_window(attributes, token, begin, end, LOWERCASE_COUNT)
    best_tag = _get_window(attributes, token, begin, end, BEST_TAG)
    ambiguity = _get_window(attributes, token, begin, end, AMBIGUITY_CLASS)
    shared = (
        hash_key(1, cased[0], 0, 0),
        hash_key(2, word[0], 0, 0),
        hash_key(3, suffix3[0], 0, 0),
        hash_key(4, word[-1], 0, 0),
        hash_key(5, word[1], 0, 0),
        hash_key(6, word[-2], 0, 0),
        hash_key(7, suffix2[-1], 0, 0),
        hash_key(8, word[0], word[1], 0),
        hash_key(9, word[-2], word[-1], 0),
        hash_key(10, shape[-1], shape[0], shape[1]),
        hash_key(11, initial[-1], initial[0], lowercase_count[0]),
    )
    if marks_spans:  # Most tokens are O, so the neighbours' tags say less than their form.
        return (
            *shared,
            hash_key(12, initial[0], word[-1], 0),
            hash_key(13, initial[0], word[1], 0),
            hash_key(14, suffix3[-1], 0, 0),
            hash_key(15, suffix3[1], 0, 0),
            hash_key(16, ambiguity[0], ambiguity[1], 0),
        )
    return (
        *shared,
        hash_key(12, word[1], word[2], 0),
        hash_key(13, suffix1[0], suffix1[1], 0),
        hash_key(14, word[0], best_tag[1], 0),
        hash_key(15, best_tag[1], best_tag[2], 0),
        hash_key(16, ambiguity[0], ambiguity[1], 0),
    )


@inlined
def pair_features(attributes: Array, token: int, begin: int) -> tuple[int, ...]:
    """Return the keys of the 5 features that score a token's tag with the previous tag."""
    word = _get_window(attributes, token, begin, token + 1, WORD)
    suffix2 = _get_window(attributes, token, begin, token + 1, SUFFIX2)
    shape = _get_window(attributes, token, begin, token + 1, SHAPE)
    return (
        hash_key(21, 0, 0, 0),
        hash_key(22, word[0], 0, 0),
        hash_key(23, word[-1], 0, 0),
        hash_key(24, suffix2[0], 0, 0),
        hash_key(25, shape[-1], shape[0], 0),
    )
