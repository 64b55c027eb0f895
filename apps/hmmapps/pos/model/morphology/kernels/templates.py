"""The feature templates of a token, which see its spelling, its neighbours and all the tags."""

from hmmapps.pos.model.hybrid.kernels.hashing import hash_key
from hmmapps.pos.model.morphology.kernels.spelling import PREFIX, SHAPE, SUFFIX, WORD
from hmmcore import inlined, unsigned
from hmmcore.arrays import Array

Text = tuple[Array, Array, Array, Array]
"""Spellings (n_words, N_COLUMNS); and (n_tokens,) each token's row there, its tag, and its true
analysis in training or else -1."""

OTHER, ADPOSITION, VERB, CLAUSE_END = range(4)  # What a tag means for its neighbours' case.
N_KEYS = 24
N_BUNDLE_KEYS = 6  # These first keys have weights for whole analyses too.
_REACH = 8  # tokens, in the search for a preposition or a verb


@inlined
def _get_tag(text: Text, token: int, begin: int, end: int) -> int:
    _, _, tags, _ = text
    return int(tags[token]) if begin <= token < end else -1


@inlined
def _get_part(text: Text, token: int, begin: int, end: int, column: int) -> int:
    spellings, words, _, _ = text
    return unsigned(spellings[words[token], column]) if begin <= token < end else unsigned(0)


@inlined
def _find_governor(text: Text, roles: Array, token: int, step: int, stop: int) -> tuple[int, int]:
    """Return the nearest token in one direction whose tag has a role, and that role."""
    _, _, tags, _ = text
    for other in range(token + step, stop, step):
        if abs(other - token) > _REACH:
            break
        if roles[tags[other]] != OTHER:
            return other, roles[tags[other]]
    return -1, OTHER


@inlined
def fill_keys(
    text: Text, roles: Array, token: int, begin: int, end: int, is_known: bool, keys: Array
) -> None:
    """Fill in the (N_KEYS,) feature hashes of a token of the sentence from `begin` to `end`.

    A key without the token's tag lets all parts of speech share what they learn.
    """
    spellings, words, tags, _ = text
    own, tag = spellings[words[token]], tags[token]
    before, after = _get_tag(text, token - 1, begin, end), _get_tag(text, token + 1, begin, end)
    previous = _get_part(text, token - 1, begin, end, WORD)
    following = _get_part(text, token + 1, begin, end, WORD)
    left, left_role = _find_governor(text, roles, token, -1, begin - 1)
    right, right_role = _find_governor(text, roles, token, 1, end)
    word = own[WORD] if is_known else own[SUFFIX]
    keys[0] = hash_key(0, tag, 0, 0)
    keys[1] = hash_key(1, tag, own[SUFFIX + 1], 0)
    keys[2] = hash_key(2, tag, own[SUFFIX + 2], 0)
    keys[3] = hash_key(3, tag, before, 0)
    keys[4] = hash_key(4, tag, after, 0)
    keys[5] = hash_key(5, tag, previous, 0)
    keys[6] = hash_key(6, tag, own[SUFFIX + 3], 0)
    keys[7] = hash_key(7, tag, own[SUFFIX + 4], 0)
    keys[8] = hash_key(8, tag, own[PREFIX + 1], 0)
    keys[9] = hash_key(9, tag, own[SHAPE], token == begin)
    keys[10] = hash_key(10, previous, 0, 0)
    keys[11] = hash_key(11, following, 0, 0)
    keys[12] = hash_key(12, tag, before, _get_tag(text, token - 2, begin, end))
    keys[13] = hash_key(13, tag, following, 0)
    keys[14] = hash_key(14, _get_part(text, token - 2, begin, end, WORD), before, 0)
    keys[15] = hash_key(15, _get_part(text, left, begin, end, WORD), 0, 0)
    keys[16] = hash_key(16, _get_part(text, right, begin, end, WORD), 0, 0)
    keys[17] = hash_key(17, left_role, right_role, before)
    keys[18] = hash_key(18, word, tag, 0)
    keys[19] = hash_key(19, word, tag, before)
    keys[20] = hash_key(20, _get_part(text, token + 1, begin, end, SUFFIX + 2), after, tag)
    keys[21] = hash_key(21, _get_part(text, token - 1, begin, end, SUFFIX + 2), before, tag)
    keys[22] = hash_key(22, tag, own[PREFIX], 0)
    keys[23] = hash_key(23, tag, own[PREFIX + 2], 0)
