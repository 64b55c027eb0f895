"""Expands word types into the tokens of a batch and their candidate tags."""

from hmmapps.pos.model.hybrid.kernels.candidates import (
    COUNT_BIN,
    LOG_PRIOR,
    LOG_PROB,
    MAX_CANDIDATES,
)
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.word_features import N_ATTRIBUTES
from hmmcore import inlined, kernel, unsigned

TypeTable = tuple[Array, Array, Array]
"""A row per word type: `attributes` (n, N_ATTRIBUTES), candidate `tags` (n, MAX_CANDIDATES)
padded with -1, and their `tag_stats` (n, MAX_CANDIDATES, 3).
"""

Tokens = tuple[Array, Array, Array, Array]
"""`attributes` (n_tokens, N_ATTRIBUTES), `counts` of candidates (n_tokens,), and the candidates'
`labels` (n_candidates,) and `tag_stats` (n_candidates, 3).
"""

TokenIds = tuple[Array, Array, Array, Array]
"""Sentence lengths, and each token's word type id, pinned tag and extra tag.

The last two arrays are empty if no tag is pinned.
"""

_ADDED_TAG_COST = 120


@inlined
def _copy_word_type(types: TypeTable, type_id: int, token: int, at: int, tokens: Tokens) -> int:
    """Copy a word type's row to a token, and return its number of candidates.

    All the slots are copied, since a branch on how many are filled would cost more.
    """
    attributes, _, labels, tag_stats = tokens
    for attribute in range(N_ATTRIBUTES):
        attributes[unsigned(token), attribute] = types[0][type_id, attribute]
    count = 0
    for rank in range(MAX_CANDIDATES):
        labels[unsigned(at + rank)] = types[1][type_id, rank]
        count += types[1][type_id, rank] >= 0
        for column in range(3):
            tag_stats[unsigned(at + rank), column] = types[2][type_id, rank, column]
    return count


@kernel
def expand_tokens(
    text: TokenIds, known: TypeTable, unknown: TypeTable, tokens: Tokens
) -> tuple[int, int]:
    """Fill `tokens` from the word types, and return the numbers of candidates and of pairs.

    Token t gets the row known[ids[t]] if ids[t] >= 0, and unknown[~ids[t]] otherwise. A pinned tag
    replaces its candidates and an extra tag joins them; -1 means neither. The number of pairs is
    the sum of counts[t - 1] * counts[t], with a count of 1 before each sentence.
    """
    (lengths, ids, pinned, extra), (_, counts, labels, tag_stats) = text, tokens
    at = 0
    for token in range(len(ids)):
        if ids[token] >= 0:
            count = _copy_word_type(known, unsigned(ids[token]), token, at, tokens)
        else:
            count = _copy_word_type(unknown, unsigned(~ids[token]), token, at, tokens)
        if len(pinned) and max(pinned[token], extra[token]) >= 0:
            added = pinned[token] if pinned[token] >= 0 else extra[token]
            count = 0 if pinned[token] >= 0 else count
            is_new = True
            for rank in range(count):
                is_new = is_new and labels[at + rank] != added
            if is_new:
                labels[at + count], tag_stats[at + count, COUNT_BIN] = added, 0
                tag_stats[at + count, LOG_PROB] = tag_stats[at + count, LOG_PRIOR] = _ADDED_TAG_COST
                count += 1
        counts[token] = count
        at += count
    end = n_pairs = 0
    for length in lengths:
        end, before = end + length, 1
        for count in counts[end - length : end]:
            n_pairs, before = n_pairs + before * count, count
    return at, n_pairs
