"""Counts the lexicon and fits the unknown-word model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.hybrid.characters import to_lower_case
from hmmapps.pos.model.hybrid.kernels import candidates
from hmmapps.pos.model.hybrid.kernels.candidates import CHUNK_SIZE, TagCounts
from hmmapps.pos.model.hybrid.kernels.folds import N_FOLDS
from hmmapps.pos.model.hybrid.kernels.tokens import TypeTable
from hmmapps.pos.model.hybrid.kernels.word_features import MAX_FEATURES
from hmmapps.pos.model.hybrid.lexicon import Lexicon, UnknownWordModel, WordFeatures
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, quantise
from hmmcore.arrays import Array

_EPOCHS, _INITIAL_SQUARES = 5, 0.2
_PRUNING_THRESHOLD = 0.1


class TrainedLexicon(NamedTuple):
    """The lexicon, the unknown-word model, and the word types as CRF training sees them."""

    lexicon: Lexicon
    unknown_word_model: UnknownWordModel
    known: TypeTable
    in_training: tuple[TypeTable, TypeTable]
    """The known words with one count of each tag (or none) left out; and words never tagged."""
    ids: Array
    """(n_tokens,) each token's row: `n` in the first of those tables, or `~n` in the second."""


def train_lexicon(
    corpus: Corpus, constraints: BioConstraints | None, min_ratio: float, rng: np.random.Generator
) -> TrainedLexicon:
    lexicon, tag_counts, ids = _count_lexicon(corpus)
    per_fold, word_features = _fit_unknown_word_model(
        lexicon, tag_counts, len(corpus.tags), constraints, min_ratio, rng
    )
    averaged = replace(per_fold, weights=per_fold.weights.mean(axis=0, keepdims=True))
    unknown_word_model = prune_features(averaged, _PRUNING_THRESHOLD)

    offsets, words = tag_counts[0], np.arange(len(lexicon.words))
    firsts, left_out = offsets[:-1] + words, np.insert(tag_counts[1], offsets[:-1], -1)
    held_out = per_fold.analyse_known(
        word_features, tag_counts, words.repeat(np.diff(offsets) + 1), left_out
    )
    candidates.assign_held_out_types(ids, corpus.tag_ids, firsts, left_out)

    unknown, indices = np.unique(corpus.word_ids[ids < 0], return_inverse=True)
    buffers = unknown_word_model.analyse_unknown([corpus.vocabulary[k] for k in unknown], lexicon)
    ids[ids < 0] = buffers.ids[indices]
    untagged = _take_rows(buffers.unknown, np.arange(len(unknown)))
    return TrainedLexicon(
        lexicon, unknown_word_model, _take_rows(held_out, firsts), (held_out, untagged), ids
    )


def _take_rows(types: TypeTable, which: Array) -> TypeTable:
    attributes, tags, tag_stats = (part.take(which, axis=0) for part in types)
    return attributes, tags, tag_stats


def _count_lexicon(corpus: Corpus) -> tuple[Lexicon, TagCounts, Array]:
    """Return the lexicon, its tag counts, and each token's id in it (-1 if it is absent)."""
    n_tags, is_tagged = len(corpus.tags), corpus.tag_ids >= 0
    totals = np.bincount(corpus.word_ids[is_tagged], minlength=len(corpus.vocabulary))
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    order.sort(key=to_lower_case(corpus.vocabulary).__getitem__)
    renumbered = np.full(len(totals), -1)
    renumbered[order] = np.arange(len(order))
    ids = renumbered[corpus.word_ids]

    cells, counts = np.unique((ids * n_tags + corpus.tag_ids)[is_tagged], return_counts=True)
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
    return lexicon, (offsets, tags, counts), ids


def _fit_unknown_word_model(
    lexicon: Lexicon,
    tag_counts: TagCounts,
    n_tags: int,
    constraints: BioConstraints | None,
    min_ratio: float,
    rng: np.random.Generator,
) -> tuple[UnknownWordModel, WordFeatures]:
    """Fit a model per cross-validation fold, so that each word has one that never saw it."""
    word_features, n_words = lexicon.extract_all_features(), len(lexicon.words)
    words, tags = np.repeat(np.arange(n_words), np.diff(tag_counts[0])), tag_counts[1]

    # Pack each (feature, tag) pair and a bit for its word's fold into one integer, to sort them.
    n_features = word_features.n_features[words]
    pairs = word_features.features[words][np.arange(MAX_FEATURES) < n_features[:, None]].astype(
        np.int64
    )
    pairs <<= 24
    pairs |= np.repeat((tags << 8 | 1 << words % N_FOLDS).astype(np.int32), n_features)
    pairs.sort()
    entries = _find_run_starts(pairs >> 8)
    folds, pairs = np.bitwise_or.reduceat(pairs.astype(np.uint8), entries), pairs[entries]
    rows = _find_run_starts(pairs >> 24)
    model = UnknownWordModel(
        keys=(pairs[rows] >> 24).astype(np.uint32),
        offsets=np.append(rows, len(pairs)).astype(np.int32),
        tags=(pairs >> 8 & 0xFFFF).astype(np.int16),
        weights=np.zeros((N_FOLDS, len(pairs)), np.float32),
        n_tags=n_tags,
        type_smoothing=_build_type_smoothing(tag_counts, constraints),
        outside=-1 if constraints is None else int(constraints.outside),
        min_ratio=min_ratio,
    )

    word_features = model.index_features(word_features)
    given = (
        word_features.features,
        word_features.n_features,
        (model.offsets, model.tags),
        tag_counts,
    )
    # A fold may learn an entry only if it occurs in another fold. An infinite sum freezes the rest.
    initial_cells = np.zeros((1 << N_FOLDS, 2, N_FOLDS), np.float32)
    others = np.arange(1 << N_FOLDS)[:, None] & ~(1 << np.arange(N_FOLDS))
    initial_cells[:, 1] = np.where(others, _INITIAL_SQUARES, np.inf)
    cells = initial_cells.take(folds, axis=0)
    errors = np.empty((n_tags, N_FOLDS), np.float32)
    entry_buffer = np.empty(MAX_FEATURES * n_tags + CHUNK_SIZE, np.uint32)
    for _ in track(range(_EPOCHS), "unknown-word model"):
        candidates.train_unknown_word_model(
            rng.permutation(n_words), *given, cells, errors, entry_buffer
        )
    model.weights[:] = cells[:, 0].T
    return model, word_features


def _find_run_starts(ordered: Array) -> Array:
    """Return the index at which each run of equal values begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def prune_features(model: UnknownWordModel, threshold: float) -> UnknownWordModel:
    """Quantise a model's weights, and drop the features that have none above `threshold`."""
    weights = quantise(model.weights[0]) * np.float32(WEIGHT_UNIT)
    starts = model.offsets[:-1]
    is_strong = np.maximum.reduceat(np.abs(weights), starts) > threshold
    kept = np.repeat(is_strong, np.diff(model.offsets)) & (weights != 0)
    sizes = np.add.reduceat(kept, starts, dtype=np.int32)[is_strong]
    offsets = np.append(0, np.cumsum(sizes)).astype(np.int32)
    keys, tags = model.keys[is_strong], model.tags[kept]
    return replace(model, keys=keys, offsets=offsets, tags=tags, weights=weights[kept][None])


def _build_type_smoothing(tag_counts: TagCounts, constraints: BioConstraints | None) -> Array:
    """Return the matrix that smooths between B-X and I-X, in proportion to their frequencies.

    A word seen at the start of a name may well occur inside one, and the reverse.
    """
    if constraints is None:
        return np.zeros((0, 0))
    totals = np.bincount(tag_counts[1], tag_counts[2], len(constraints.span_types)) + 0.5
    weights = (constraints.span_types[:, None] == constraints.span_types) * totals
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
