"""A word's tags from its clues and its counts, and the few of them that are worth searching.

A clue has weights only for the tags that it was seen with: those of clue `r` are
`tags[offsets[r]:offsets[r + 1]]`.
"""

import math

from hmmapps.pos.model.hybrid.kernels.folds import N_FOLDS, add_folds, nudge_folds
from hmmapps.pos.model.hybrid.kernels.hashing import Array, find, key
from hmmapps.pos.model.hybrid.kernels.spelling import AMBIGUITY, BEST_TAG
from hmmcore import inlined, kernel, unsigned

Rows = tuple[Array, Array]
"""`offsets` and `tags`."""

Guessing = tuple[Rows, Array, Array, int]
"""The rows, their weights for each fold, `families` and `outside`, as in a `Guesser`."""

Counts = tuple[Array, Array, Array]
"""Rows of words, and how often each word had each of its tags."""

MOST_CANDIDATES, RUN = 6, 8
N_FREQUENCIES, N_COUNT_CLASSES = 6, 7

LOG_SHARE, LOG_GUESS, COUNT_CLASS = range(3)
"""The evidence for a candidate. Logarithms are negated, and in steps of `LOG_STEP`."""
LOG_STEP = 1 / 16

_NEGLIGIBLE = 0.005
_GUESS_WORTH = 2.0  # The guess counts as this many sightings of the word.
_LEAST_SHARE = 0.005  # Of the best tag's, for a tag to be a candidate.
_LEAST_SHARE_OF_SPANS = 0.001  # Lower, since any word may be part of a name.
_FAMILY_SHARE = 0.3  # Of a tag's probability, what is spread over its family.


@kernel
def number_clues(table: Array, clues: Array, counts: Array) -> None:
    """Replace each word's keys by their rows, dropping those that have none."""
    for word in range(len(counts)):
        for place in range(counts[word]):
            clues[word, place] = find(table, clues[word, place]) + 1
        kept = 0
        for row in clues[word, : counts[word]]:
            clues[word, unsigned(kept)] = row - 1
            kept += row > 0
        counts[word] = kept


@inlined
def guess_tags(clues: Array, guessing: Guessing, fold: int, guess: Array) -> None:
    (offsets, tags), weights = guessing[0], guessing[1][fold]
    for tag in range(len(guess)):
        guess[tag] = 0.0
    for row in clues:
        for entry in range(unsigned(offsets[row]), unsigned(offsets[row + unsigned(1)])):
            guess[unsigned(tags[entry])] += weights[entry]
    _normalise(guess)


@inlined
def _normalise(guess: Array) -> None:
    """From scores to probabilities."""
    peak, total = guess[0], 0.0
    for tag in range(len(guess)):
        peak = max(peak, guess[tag])
    for tag in range(len(guess)):
        guess[tag] = math.exp(guess[tag] - peak) if guess[tag] > peak - 14 else 0.0
        total += guess[tag]
    for tag in range(len(guess)):
        guess[tag] *= 1 / total


@inlined
def _entries_of(clues: Array, offsets: Array, room: Array) -> int:
    """List the clues' entries, a whole run at a time, since a row's end is hard to predict."""
    count = 0
    for row in clues:
        first, last = offsets[row], offsets[row + unsigned(1)]
        while True:
            for step in range(RUN):
                room[unsigned(count) + unsigned(step)] = first + step
            count, first = count + min(last - first, RUN), first + RUN
            if first >= last:
                break
    return count


@kernel
def learn_guesses(
    words: Array,
    clues: Array,
    n_clues: Array,
    rows: Rows,
    seen: Counts,
    cells: Array,
    errors: Array,
    room: Array,
) -> None:
    """One pass of AdaGrad over `words`, for all folds at once; each skips its own words.

    A cell holds an entry's weights and their summed squared gradients, by fold. A weight whose
    sum is infinite stays as it is. `room` holds a word's entries, and a `RUN` more.
    """
    offsets, tags = rows
    for word in words:
        for tag in range(len(errors)):
            for fold in range(N_FOLDS):
                errors[tag, fold] = 0.0
        entries = room[: _entries_of(clues[word, : n_clues[word]], offsets, room)]
        for entry in entries:
            add_folds(errors[unsigned(tags[entry])], cells[entry, 0])
        total = 0.0
        for entry in range(seen[0][word], seen[0][word + 1]):
            total += seen[2][entry]
        worst = 0.0
        for fold in range(N_FOLDS):
            column = errors[:, fold]
            if fold != word % N_FOLDS:
                _normalise(column)
            for entry in range(seen[0][word], seen[0][word + 1]):
                column[seen[1][entry]] -= seen[2][entry] / total
            for tag in range(len(column)):
                column[tag] *= fold != word % N_FOLDS
                worst = max(worst, abs(column[tag]))
        if worst < _NEGLIGIBLE:
            continue
        for tag in range(len(errors)):
            error = errors[tag]
            matters = abs(error[0]) + abs(error[1]) + abs(error[2]) + abs(error[3]) > _NEGLIGIBLE
            for fold in range(N_FOLDS):
                error[fold] *= matters
        for entry in entries:
            nudge_folds(cells[entry, 0], cells[entry, 1], errors[unsigned(tags[entry])])


@inlined
def _steps(probability: float) -> int:
    return int(0.5 - math.log(probability + 1e-6) / LOG_STEP)


@inlined
def _count_class(count: float, total: float) -> int:
    frequency = (total >= 1) + (total >= 2) + (total >= 4) + (total >= 10) + (total >= 40)
    own = (count >= 1) + (count >= 2) + (count >= 3) + (count >= 5) + (count >= 10) + (count >= 30)
    return frequency * N_COUNT_CLASSES + own


@inlined
def choose_candidates(
    guessing: Guessing, scratch: Array, total: float, tags: Array, evidence: Array
) -> None:
    """List a word's likeliest tags, best first and ended by -1.

    The first two rows of `scratch` hold its guess and its counts, which add up to `total`.
    """
    _, _, families, outside = guessing
    guess, counts, shares = scratch[0], scratch[1], scratch[2]
    least_share = _LEAST_SHARE_OF_SPANS if outside >= 0 else _LEAST_SHARE
    scale = 1 / (total + _GUESS_WORTH)
    for tag in range(len(shares)):
        shares[tag] = (counts[tag] + _GUESS_WORTH * guess[tag]) * scale
    for tag in range(len(families)):
        pooled = 0.0
        for other in range(len(families)):
            pooled += (counts[other] + _GUESS_WORTH * guess[other]) * families[other, tag]
        shares[tag] += _FAMILY_SHARE * (pooled * scale - shares[tag])

    for rank in range(MOST_CANDIDATES):
        tags[rank] = -1
        evidence[rank, LOG_SHARE] = evidence[rank, LOG_GUESS] = evidence[rank, COUNT_CLASS] = 0
    least, lacks_outside = 0.0, outside >= 0
    for rank in range(MOST_CANDIDATES):
        best, peak = 0, shares[0]
        for tag in range(len(shares)):
            best, peak = tag if shares[tag] > peak else best, max(peak, shares[tag])
        least = least if rank else peak * least_share
        if lacks_outside and (peak <= least or rank == MOST_CANDIDATES - 1):
            best = outside
        elif peak <= least:
            break
        lacks_outside = lacks_outside and best != outside
        tags[rank] = best
        evidence[rank, LOG_SHARE] = _steps(shares[best])
        evidence[rank, LOG_GUESS] = _steps(guess[best])
        evidence[rank, COUNT_CLASS] = _count_class(counts[best], total)
        shares[best] = -1.0


@kernel
def view_known_words(
    words: Array,
    left_out: Array,
    clues: Array,
    n_clues: Array,
    guessing: Guessing,
    seen: Counts,
    scratch: Array,
    tags: Array,
    evidence: Array,
) -> None:
    """The candidates of each of `words`, less one sighting of the tag `left_out`, unless -1."""
    guess, counts = scratch[0], scratch[1]
    for view in range(len(words)):
        word = words[view]
        if view == 0 or word != words[view - 1]:
            guess_tags(clues[word, : n_clues[word]], guessing, word % N_FOLDS, guess)
        for tag in range(len(counts)):
            counts[tag] = 0.0
        total = 0.0
        for entry in range(seen[0][word], seen[0][word + 1]):
            counts[seen[1][entry]] = seen[2][entry] - (seen[1][entry] == left_out[view])
            total += counts[seen[1][entry]]
        choose_candidates(guessing, scratch, total, tags[view], evidence[view])


@kernel
def find_views(numbers: Array, tags: Array, firsts: Array, left_out: Array) -> None:
    """Replace each known word's number by that of its view in which its tag is left out."""
    for token in range(len(numbers)):
        if numbers[token] >= 0:
            view = firsts[numbers[token]]
            while left_out[view] != tags[token]:
                view += 1
            numbers[token] = view


@kernel
def note_ambiguity(tags: Array, evidence: Array, traits: Array) -> None:
    """Fill in the traits that tell a word's neighbours which tags it is likely to have."""
    for view in range(len(traits)):
        best, second = tags[view, 0], tags[view, 1]
        if second < 0 or evidence[view, 1, LOG_SHARE] * LOG_STEP > 2.5:
            second = best
        traits[view, BEST_TAG] = best
        traits[view, AMBIGUITY] = key(0, min(best, second), max(best, second), 0)
