"""The analyses that a tagged word may have, from the counts under its form and its suffixes.

In training, the token's own analysis is `left_out` of every count; otherwise that is -1.
"""

from hmmapps.pos.model.hybrid.kernels.hashing import find
from hmmapps.pos.model.morphology.kernels.spelling import (
    MAX_SUFFIX,
    N_STEMS,
    STEM,
    SUFFIX,
    WORD,
    make_key,
)
from hmmcore import inlined, unsigned
from hmmcore.arrays import Array

Counts = tuple[Array, Array, Array]
"""A hash table from keys to `groups`; `groups`, (n_keys, 4): the range of a key's entries, its
total count and its number of analyses; `entries`, (n_entries, 2): an analysis and its count, the
commonest first."""

Proposals = tuple[Array, Array, Array]
"""(MAX_PROPOSED,) analyses; and for every analysis its probability, which must be zero between
tokens, and its count with this word."""

MAX_ENTRIES, MAX_PROPOSED = 16, 24  # analyses read under one key, and proposed for one token
_MIN_PROBABILITY = 0.001  # that a suffix must give an analysis to propose it
_MIN_WEIGHT = 0.01  # Shorter suffixes are not read once less probability than this is left.
_WORD_SMOOTHING, _SUFFIX_SMOOTHING = 1.0, 2.0


@inlined
def _count_of(counts: Counts, group: int, analysis: int) -> int:
    _, groups, entries = counts
    for entry in range(groups[group, 0], groups[group, 1] if analysis >= 0 else 0):
        if entries[unsigned(entry), 0] == analysis:
            return int(entries[unsigned(entry), 1])
    return 0


@inlined
def propose_analyses(
    counts: Counts, spelling: Array, tag: int, left_out: int, proposals: Proposals
) -> tuple[int, int, int]:
    """Fill in `proposals` by Witten-Bell interpolation, from the word to its shortest suffix.

        P(a | part) = (count(a, part) + s * d * P(a | next part)) / (count(part) + s * d)

    where d is the number of analyses seen with the part. A word counts tokens, and a suffix word
    types. Returns the number proposed, the word's frequency with this tag, and the analysis to
    leave out of counts of types, or -1.
    """
    table, groups, entries = counts
    proposed, probabilities, word_counts = proposals
    n, frequency, weight, type_left_out = 0, 0, 1.0, -1
    for level in range(MAX_SUFFIX + 2):
        part = spelling[SUFFIX + MAX_SUFFIX + 1 - level if level else WORD]
        group = find(table, make_key(part, tag)) if part else -1
        if group < 0:
            continue
        is_last = _count_of(counts, group, left_out) == 1
        total, distinct = groups[group, 2] - (left_out >= 0), groups[group, 3] - is_last
        prior = distinct * (_SUFFIX_SMOOTHING if level else _WORD_SMOOTHING)
        unit = weight / (total + prior) if total else 0.0
        for entry in range(groups[group, 0], groups[group, 1] if total else 0):
            analysis = unsigned(entries[unsigned(entry), 0])
            count = entries[unsigned(entry), 1] - (entries[unsigned(entry), 0] == left_out)
            floor = _MIN_PROBABILITY if level and n else 0.0
            if probabilities[analysis]:
                probabilities[analysis] += unit * count
            elif n < MAX_PROPOSED and unit * count > floor:
                proposed[n], probabilities[analysis] = analysis, unit * count
                word_counts[analysis] = 0 if level else count
                n += 1
        if not level:
            frequency, left_out = total, left_out if is_last else -1
            type_left_out = left_out
        weight = unit * prior if total else weight
        if weight < _MIN_WEIGHT:
            break
    return n, frequency, type_left_out


@inlined
def find_relative(counts: Counts, spelling: Array, tag: int, left_out: int) -> tuple[int, int]:
    """Return the commonest analysis of the words that share the longest stem with this one.

    It shows what all forms of a lemma share, such as a noun's gender. The second result is the
    number of characters after that stem. They are (-1, N_STEMS) if there is no such word.
    """
    table, groups, entries = counts
    for cut in range(N_STEMS):
        part = spelling[STEM + cut]
        group = find(table, make_key(part, tag)) if part else -1
        if group >= 0:
            best, most = -1, 0
            for entry in range(groups[group, 0], min(groups[group, 1], groups[group, 0] + 2)):
                count = entries[entry, 1] - (entries[entry, 0] == left_out)
                if count > most or (count == most and entries[entry, 0] < best):
                    best, most = entries[entry, 0], count
            if most:
                return best, cut
    return -1, N_STEMS
