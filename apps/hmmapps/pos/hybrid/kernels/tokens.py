"""From the kinds of word to a sentence's tokens and their candidates."""

from hmmapps.pos.hybrid.kernels.guessing import COUNT_CLASS, LOG_GUESS, LOG_SHARE, MOST_CANDIDATES
from hmmapps.pos.hybrid.kernels.hashing import Array, wide
from hmmapps.pos.hybrid.kernels.spelling import N_TRAITS
from hmmcore import inlined, kernel

Views = tuple[Array, Array, Array]
"""For each kind of word: its traits, its candidate tags, and their evidence."""

Tokens = tuple[Array, Array, Array, Array, Array]
"""Sentences' lengths; tokens' traits and numbers of candidates; candidates' tags and evidence."""

_UNLIKELY = 120


@inlined
def _place(views: Views, view: int, token: int, at: int, tokens: Tokens) -> int:
    """All the slots are copied, since a branch on how many are filled would cost more."""
    _, traits, _, labels, evidence = tokens
    for trait in range(N_TRAITS):
        traits[wide(token), trait] = views[0][view, trait]
    count = 0
    for rank in range(MOST_CANDIDATES):
        labels[wide(at + rank)] = views[1][view, rank]
        count += views[1][view, rank] >= 0
        for column in range(3):
            evidence[wide(at + rank), column] = views[2][view, rank, column]
    return count


@kernel
def lay_out(
    numbers: Array, known: Views, new: Views, pinned: Array, extra: Array, tokens: Tokens
) -> int:
    """Copy each token's view, `known[n]` or `new[~n]`, and return the number of candidates.

    `pinned` and `extra` are empty, or give each token -1 or its only, or one more, candidate.
    """
    _, _, counts, labels, evidence = tokens
    at = 0
    for token in range(len(numbers)):
        if numbers[token] >= 0:
            count = _place(known, wide(numbers[token]), token, at, tokens)
        else:
            count = _place(new, wide(~numbers[token]), token, at, tokens)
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
    return at
