"""Counting the lexicon and fitting the guesser."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.pos.model.hybrid.kernels import guessing
from hmmapps.pos.model.hybrid.kernels.folds import N_FOLDS
from hmmapps.pos.model.hybrid.kernels.guessing import RUN, Counts
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.spelling import MOST_CLUES
from hmmapps.pos.model.hybrid.kernels.tokens import Views
from hmmapps.pos.model.hybrid.lexicon import Described, Guesser, Lexicon
from hmmapps.pos.model.hybrid.spelling import lower_case
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, rounded
from hmmapps.pos.model.scorer import Corpus, Grammar

_PASSES, _DAMPING = 3, 0.1
_WEAKEST = 0.1  # A clue with no weight above this is dropped.


class Words(NamedTuple):
    lexicon: Lexicon
    guesser: Guesser
    known: Views
    in_training: tuple[Views, Views]
    """Known words less one sighting of a tag, or of none; and the words that never had a tag."""
    numbers: Array
    """Each token's view in training: `n` in the first of those, or `~n` in the second."""


def learnt_words(corpus: Corpus, grammar: Grammar | None, rng: np.random.Generator) -> Words:
    lexicon, seen, numbers = _counted(corpus)
    folded, described = _fit_guesser(lexicon, seen, len(corpus.tags), grammar, rng)
    guesser = _averaged(folded)

    offsets, words = seen[0], np.arange(len(lexicon.words))
    firsts, left_out = offsets[:-1] + words, np.insert(seen[1], offsets[:-1], -1)
    held_out = folded.view_known(described, seen, words.repeat(np.diff(offsets) + 1), left_out)
    guessing.find_views(numbers, corpus.tag_numbers, firsts, left_out)

    unknown, places = np.unique(corpus.word_numbers[numbers < 0], return_inverse=True)
    room = guesser.view_new([corpus.vocabulary[k] for k in unknown], lexicon)
    numbers[numbers < 0] = room.numbers[places]
    new = _taken(room.new, np.arange(len(unknown)))
    return Words(lexicon, guesser, _taken(held_out, firsts), (held_out, new), numbers)


def _taken(views: Views, which: Array) -> Views:
    traits, tags, evidence = (part.take(which, axis=0) for part in views)
    return traits, tags, evidence


def _counted(corpus: Corpus) -> tuple[Lexicon, Counts, Array]:
    """The lexicon of the tagged words, their counts, and each token's number in it, or -1."""
    n_tags, is_tagged = len(corpus.tags), corpus.tag_numbers >= 0
    totals = np.bincount(corpus.word_numbers[is_tagged], minlength=len(corpus.vocabulary))
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    order.sort(key=lower_case(corpus.vocabulary).__getitem__)
    renumbered = np.full(len(totals), -1)
    renumbered[order] = np.arange(len(order))
    numbers = renumbered[corpus.word_numbers]

    cells, counts = np.unique(
        (numbers * n_tags + corpus.tag_numbers)[is_tagged], return_counts=True
    )
    words, tags = np.divmod(cells, n_tags)
    offsets, totals = np.searchsorted(words, np.arange(len(order) + 1)), totals[order]
    ranked = np.lexsort((-counts, words))
    first, second = ranked[offsets[:-1]], ranked[np.minimum(offsets[:-1] + 1, offsets[1:] - 1)]
    has_second = (second != first) & (10 * counts[second] >= totals)
    columns = (
        totals,
        tags[first],
        np.where(has_second, tags[second], -1),
        2.5 * counts[first] / totals,
    )
    lexicon = Lexicon(
        [corpus.vocabulary[k] for k in order], np.column_stack(columns).astype(np.int32)
    )
    return lexicon, (offsets, tags, counts), numbers


def _fit_guesser(
    lexicon: Lexicon, seen: Counts, n_tags: int, grammar: Grammar | None, rng: np.random.Generator
) -> tuple[Guesser, Described]:
    """A guesser in folds, so that each known word gets a guess that has not seen its tags."""
    described, n_words = lexicon.describe(), len(lexicon.words)
    words, tags = np.repeat(np.arange(n_words), np.diff(seen[0])), seen[1]

    # Each clue with each tag that it was seen with, and the folds that it was seen in.
    n_clues = described.n_clues[words]
    pairs = described.clues[words][np.arange(MOST_CLUES) < n_clues[:, None]].astype(np.int64)
    pairs <<= 24
    pairs |= np.repeat((tags << 8 | 1 << words % N_FOLDS).astype(np.int32), n_clues)
    pairs.sort()
    entries = _firsts(pairs >> 8)
    folds, pairs = np.bitwise_or.reduceat(pairs.astype(np.uint8), entries), pairs[entries]
    rows = _firsts(pairs >> 24)
    guesser = Guesser(
        keys=(pairs[rows] >> 24).astype(np.uint32),
        offsets=np.append(rows, len(pairs)).astype(np.int32),
        tags=(pairs >> 8 & 0xFFFF).astype(np.int16),
        weights=np.zeros((N_FOLDS, len(pairs)), np.float32),
        n_tags=n_tags,
        families=_families(seen, grammar),
        outside=-1 if grammar is None else int(grammar.outside),
    )

    described = guesser.numbered(described)
    given = (described.clues, described.n_clues, (guesser.offsets, guesser.tags), seen)
    # For each set of folds that saw an entry: a fold learns it only if another one is among them.
    fresh = np.zeros((1 << N_FOLDS, 2, N_FOLDS), np.float32)
    others = np.arange(1 << N_FOLDS)[:, None] & ~(1 << np.arange(N_FOLDS))
    fresh[:, 1] = np.where(others, _DAMPING, np.inf)
    cells = fresh.take(folds, axis=0)
    errors = np.empty((n_tags, N_FOLDS), np.float32)
    room = np.empty(MOST_CLUES * n_tags + RUN, np.uint32)
    for _ in track(range(_PASSES), "spelling"):
        guessing.learn_guesses(rng.permutation(n_words), *given, cells, errors, room)
    guesser.weights[:] = cells[:, 0].T
    return guesser, described


def _firsts(ordered: Array) -> Array:
    """Where each run of equal numbers begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def _averaged(guesser: Guesser) -> Guesser:
    """The mean of the folds, for new words, without the weights that hardly count."""
    weights, starts = (
        rounded(guesser.weights.mean(axis=0)) * np.float32(WEIGHT_UNIT),
        guesser.offsets[:-1],
    )
    is_strong = np.maximum.reduceat(np.abs(weights), starts) > _WEAKEST
    kept = np.repeat(is_strong, np.diff(guesser.offsets)) & (weights != 0)
    sizes = np.add.reduceat(kept, starts, dtype=np.int32)[is_strong]
    offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
    keys, tags = guesser.keys[is_strong], guesser.tags[kept]
    return replace(guesser, keys=keys, offsets=offsets, tags=tags, weights=weights[kept][None])


def _families(seen: Counts, grammar: Grammar | None) -> Array:
    """A word that began a name of some type may well go on one, and the reverse."""
    if grammar is None:
        return np.zeros((0, 0))
    totals = np.bincount(seen[1], seen[2], len(grammar.families)) + 0.5
    shares = (grammar.families[:, None] == grammar.families) * totals
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
