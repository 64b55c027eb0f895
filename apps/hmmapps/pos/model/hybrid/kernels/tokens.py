"""Expands word types into the tokens of a batch and their candidate tags."""

from hmmapps.pos.model.hybrid.kernels.candidates import (
    COUNT_BIN,
    LOG_PRIOR,
    LOG_PROB,
    MAX_CANDIDATES,
    N_COUNT_BINS,
)
from hmmapps.pos.model.hybrid.kernels.word_features import INITIAL, N_ATTRIBUTES
from hmmcore import inlined, kernel, unsigned
from hmmcore.arrays import Array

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

MAX_OPEN_TAGS = 13
"""The largest tag set that is opened to runs of capitalised tokens: six types of entity."""

_ADDED_TAG_COST = 120
_UPPER_CASE = ord("A")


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


@inlined
def _add_candidate(tokens: Tokens, at: int, count: int, tag: int, cost: int, count_bin: int) -> int:
    """Add a tag to the `count` candidates from `at` on, if it is new, and return their number."""
    _, _, labels, tag_stats = tokens
    is_new = True
    for rank in range(count):
        is_new = is_new and labels[at + rank] != tag
    if is_new:
        labels[at + count], tag_stats[at + count, COUNT_BIN] = tag, count_bin
        tag_stats[at + count, LOG_PROB] = tag_stats[at + count, LOG_PRIOR] = cost
    return count + is_new


@inlined
def _is_capitalised(type_id: int, known: TypeTable, unknown: TypeTable) -> bool:
    initial = known[0][type_id, INITIAL] if type_id >= 0 else unknown[0][~type_id, INITIAL]
    return bool(initial == _UPPER_CASE)


@kernel
def expand_tokens(
    text: TokenIds, known: TypeTable, unknown: TypeTable, n_open_tags: int, tokens: Tokens
) -> tuple[int, int]:
    """Fill `tokens` from the word types, and return the numbers of candidates and of pairs.

    Token t gets the row known[ids[t]] if ids[t] >= 0, and unknown[~ids[t]] otherwise. In a run of
    capitalised tokens, the tags below `n_open_tags` all join its candidates. A pinned tag replaces
    its candidates and an extra tag joins them; -1 means neither. The number of pairs is the sum of
    counts[t - 1] * counts[t], with a count of 1 before each sentence.
    """
    (lengths, ids, pinned, extra), (attributes, counts, _, tag_stats) = text, tokens
    at = end = n_pairs = 0
    for length in lengths:
        begin, end, before = end, end + length, 1
        for token in range(begin, end):
            if ids[token] >= 0:
                count = _copy_word_type(known, unsigned(ids[token]), token, at, tokens)
            else:
                count = _copy_word_type(unknown, unsigned(~ids[token]), token, at, tokens)
            if n_open_tags and attributes[token, INITIAL] == _UPPER_CASE:
                follows = token > begin and attributes[token - 1, INITIAL] == _UPPER_CASE
                if follows or (token + 1 < end and _is_capitalised(ids[token + 1], known, unknown)):
                    # A tag for which a full row had no room is nearly as likely as the last one.
                    is_full = count == MAX_CANDIDATES
                    cost = int(tag_stats[at + count - 1, LOG_PROB]) if is_full else _ADDED_TAG_COST
                    unseen = tag_stats[at, COUNT_BIN] // N_COUNT_BINS * N_COUNT_BINS
                    for tag in range(n_open_tags):
                        count = _add_candidate(tokens, at, count, tag, cost, unseen)
            if len(pinned) and max(pinned[token], extra[token]) >= 0:
                added = pinned[token] if pinned[token] >= 0 else extra[token]
                if pinned[token] >= 0:
                    count = 0
                count = _add_candidate(tokens, at, count, added, _ADDED_TAG_COST, 0)
            counts[token] = count
            at, n_pairs, before = at + count, n_pairs + before * count, count
    return at, n_pairs
