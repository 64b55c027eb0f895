"""A word's tags from its clues and its counts, and the few of them that are worth searching.

A clue has weights only for the tags that it was seen with: those of clue `r` are
`tags[offsets[r]:offsets[r + 1]]`.
"""

import math

import numpy as np

from hmmapps.pos.hybrid.kernels.hashing import Array, find, key, wide
from hmmapps.pos.hybrid.kernels.spelling import AMBIGUITY, BEST_TAG
from hmmcore import inlined, kernel

Rows = tuple[Array, Array]
"""`offsets` and `tags`."""

Counts = tuple[Array, Array, Array]
"""Rows of words, and how often each word had each of its tags."""

MOST_CANDIDATES, N_FOLDS = 6, 4
N_FREQUENCIES, N_COUNT_CLASSES = 6, 7

LOG_SHARE, LOG_GUESS, COUNT_CLASS = range(3)
"""The evidence for a candidate. Logarithms are negated, and in steps of `LOG_STEP`."""
LOG_STEP = 1 / 16

_RATE, _NEGLIGIBLE = np.float32(0.15), 0.005
_GUESS_WORTH = 2.0  # The guess counts as this many sightings of the word.
_LEAST_SHARE = 0.005  # Of the best tag's, for a tag to be a candidate.
_LEAST_SHARE_OF_SPANS = 0.001  # Lower, since any word may be part of a name.
_FAMILY_SHARE = 0.3  # Of a tag's probability, what is spread over its family.


@kernel
def number_clues(table: Array, clues: Array, counts: Array) -> None:
    """Replace each word's keys by their rows, dropping those that have none."""
    for word in range(len(counts)):
        kept = 0
        for place in range(counts[word]):
            row = find(table, clues[word, place])
            clues[word, kept] = row
            kept += row >= 0
        counts[word] = kept


@inlined
def _guess(clues: Array, rows: Rows, weights: Array, guess: Array) -> None:
    offsets, tags = rows
    for tag in range(len(guess)):
        guess[tag] = 0.0
    for row in clues:
        for entry in range(wide(offsets[row]), wide(offsets[row + wide(1)])):
            guess[wide(tags[entry])] += weights[entry]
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


@kernel
def learn_guesses(
    words: Array,
    clues: Array,
    n_clues: Array,
    rows: Rows,
    seen: Counts,
    cells: Array,
    errors: Array,
) -> None:
    """One pass of AdaGrad over `words`, for all folds at once; each skips its own words.

    A cell holds an entry's weights and their summed squared gradients, by fold. A weight whose
    sum is infinite stays as it is.
    """
    offsets, tags = rows
    for word in words:
        for tag in range(len(errors)):
            for fold in range(N_FOLDS):
                errors[tag, fold] = 0.0
        for row in clues[word, : n_clues[word]]:
            for entry in range(wide(offsets[row]), wide(offsets[row + wide(1)])):
                for fold in range(N_FOLDS):
                    errors[wide(tags[entry]), fold] += cells[entry, 0, fold]
        total = 0.0
        for entry in range(seen[0][word], seen[0][word + 1]):
            total += seen[2][entry]
        worst = 0.0
        for fold in range(N_FOLDS):
            column = errors[:, fold]
            _normalise(column)
            for entry in range(seen[0][word], seen[0][word + 1]):
                column[seen[1][entry]] -= seen[2][entry] / total
            for tag in range(len(column)):
                column[tag] *= fold != word % N_FOLDS
                worst = max(worst, abs(column[tag]))
        if worst < _NEGLIGIBLE:
            continue
        for row in clues[word, : n_clues[word]]:
            for entry in range(wide(offsets[row]), wide(offsets[row + wide(1)])):
                error, cell = errors[wide(tags[entry])], cells[entry]
                if abs(error[0]) + abs(error[1]) + abs(error[2]) + abs(error[3]) > _NEGLIGIBLE:
                    for fold in range(N_FOLDS):
                        cell[1, fold] += error[fold] * error[fold]
                        cell[0, fold] -= _RATE * error[fold] / math.sqrt(cell[1, fold])


@inlined
def _steps(probability: float) -> int:
    return int(0.5 - math.log(probability + 1e-6) / LOG_STEP)


@inlined
def _count_class(count: float, total: float) -> int:
    frequency = (total >= 1) + (total >= 2) + (total >= 4) + (total >= 10) + (total >= 40)
    own = (count >= 1) + (count >= 2) + (count >= 3) + (count >= 5) + (count >= 10) + (count >= 30)
    return frequency * N_COUNT_CLASSES + own


@kernel
def choose_candidates(
    words: Array,
    left_out: Array,
    clues: Array,
    n_clues: Array,
    rows: Rows,
    weights: Array,
    seen: Counts,
    families: Array,
    outside: int,
    scratch: Array,
    tags: Array,
    evidence: Array,
) -> None:
    """List the likeliest tags of each of `words`, best first and ended by -1.

    One sighting of the tag `left_out` is forgotten, if that is not -1. `weights` has a row for
    each fold of words. `families` is empty, or says how each tag's family divides its mass.
    """
    guess, counts, shares = scratch[0], scratch[1], scratch[2]
    least_share = _LEAST_SHARE_OF_SPANS if outside >= 0 else _LEAST_SHARE
    for view in range(len(words)):
        word = words[view]
        if view == 0 or word != words[view - 1]:
            _guess(clues[word, : n_clues[word]], rows, weights[word % len(weights)], guess)
        for tag in range(len(counts)):
            counts[tag] = 0.0
        total = 0.0
        for entry in range(seen[0][word], seen[0][word + 1]):
            counts[seen[1][entry]] = seen[2][entry] - (seen[1][entry] == left_out[view])
            total += counts[seen[1][entry]]
        scale = 1 / (total + _GUESS_WORTH)
        for tag in range(len(shares)):
            shares[tag] = (counts[tag] + _GUESS_WORTH * guess[tag]) * scale
        for tag in range(len(families)):
            pooled = 0.0
            for other in range(len(families)):
                pooled += (counts[other] + _GUESS_WORTH * guess[other]) * families[other, tag]
            shares[tag] += _FAMILY_SHARE * (pooled * scale - shares[tag])

        least, lacks_outside, has_ended = 0.0, outside >= 0, False
        for rank in range(MOST_CANDIDATES):
            best = 0
            for tag in range(0 if has_ended else len(shares)):
                best = tag if shares[tag] > shares[best] else best
            least = least if rank else shares[best] * least_share
            has_ended = has_ended or shares[best] <= least
            if lacks_outside and (has_ended or rank == MOST_CANDIDATES - 1):
                best = outside
            elif has_ended:
                tags[view, rank] = -1
                continue
            lacks_outside = lacks_outside and best != outside
            tags[view, rank] = best
            evidence[view, rank, LOG_SHARE] = _steps(shares[best])
            evidence[view, rank, LOG_GUESS] = _steps(guess[best])
            evidence[view, rank, COUNT_CLASS] = _count_class(counts[best], total)
            shares[best] = -1.0


@kernel
def note_ambiguity(tags: Array, evidence: Array, traits: Array) -> None:
    """Fill in the traits that tell a word's neighbours which tags it is likely to have."""
    for view in range(len(traits)):
        best, second = tags[view, 0], tags[view, 1]
        if second < 0 or evidence[view, 1, LOG_SHARE] * LOG_STEP > 2.5:
            second = best
        traits[view, BEST_TAG] = best
        traits[view, AMBIGUITY] = key(0, min(best, second), max(best, second), 0)
