"""From the kinds of word to a sentence's tokens and their candidates."""

from hmmapps.pos.model.hybrid.kernels.guessing import (
    COUNT_CLASS,
    LOG_GUESS,
    LOG_SHARE,
    MOST_CANDIDATES,
)
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.spelling import N_TRAITS
from hmmcore import inlined, kernel, unsigned

Views = tuple[Array, Array, Array]
"""For each kind of word: its traits, its candidate tags, and their evidence."""

Tokens = tuple[Array, Array, Array, Array]
"""Tokens' traits and numbers of candidates; candidates' tags and evidence."""

Text = tuple[Array, Array, Array, Array]
"""Sentences' lengths, and tokens' numbers; then, or else empty, their pinned and extra tags."""

_UNLIKELY = 120


@inlined
def _place(views: Views, view: int, token: int, at: int, tokens: Tokens) -> int:
    """All the slots are copied, since a branch on how many are filled would cost more."""
    traits, _, labels, evidence = tokens
    for trait in range(N_TRAITS):
        traits[unsigned(token), trait] = views[0][view, trait]
    count = 0
    for rank in range(MOST_CANDIDATES):
        labels[unsigned(at + rank)] = views[1][view, rank]
        count += views[1][view, rank] >= 0
        for column in range(3):
            evidence[unsigned(at + rank), column] = views[2][view, rank, column]
    return count


@kernel
def lay_out(text: Text, known: Views, new: Views, tokens: Tokens) -> tuple[int, int]:
    """Copy each token's view, `known[n]` or `new[~n]`. Returns how many candidates and pairs.

    A pinned tag is a token's only candidate, and an extra tag one more; -1 is neither.
    """
    (lengths, numbers, pinned, extra), (_, counts, labels, evidence) = text, tokens
    at = 0
    for token in range(len(numbers)):
        if numbers[token] >= 0:
            count = _place(known, unsigned(numbers[token]), token, at, tokens)
        else:
            count = _place(new, unsigned(~numbers[token]), token, at, tokens)
        if len(pinned) and max(pinned[token], extra[token]) >= 0:
            added = pinned[token] if pinned[token] >= 0 else extra[token]
            count = 0 if pinned[token] >= 0 else count
            is_new = True
            for rank in range(count):
                is_new = is_new and labels[at + rank] != added
            if is_new:
                labels[at + count], evidence[at + count, COUNT_CLASS] = added, 0
                evidence[at + count, LOG_SHARE] = evidence[at + count, LOG_GUESS] = _UNLIKELY
                count += 1
        counts[token] = count
        at += count
    end = n_pairs = 0
    for length in lengths:
        end, before = end + length, 1
        for count in counts[end - length : end]:
            n_pairs, before = n_pairs + before * count, count
    return at, n_pairs
