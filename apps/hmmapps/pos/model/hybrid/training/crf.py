"""Discriminative training: start from a counted HMM, and maximise log P(gold tags | words).

Each token sees the lexicon without its own occurrence (leave-one-out), and an unknown-word model
from a cross-validation fold that excludes its word. The weights thus meet rare and unknown words
as they will at test time. Wrong tags get a head start, so that the gold tags learn to win by a
margin (softmax-margin training).
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.hybrid.buffers import get_buffers
from hmmapps.pos.model.hybrid.calibration import Calibration, fit_calibration
from hmmapps.pos.model.hybrid.context import NO_TAGS, ContextModel, find_begin_tags
from hmmapps.pos.model.hybrid.kernels import scoring
from hmmapps.pos.model.hybrid.kernels.candidates import N_COUNT_BINS, N_FREQUENCY_BINS
from hmmapps.pos.model.hybrid.kernels.tokens import MAX_OPEN_TAGS, TypeTable, expand_tokens
from hmmapps.pos.model.hybrid.lexicon import get_usual_min_ratio
from hmmapps.pos.model.hybrid.model import HybridModel
from hmmapps.pos.model.hybrid.training.lexicon import train_lexicon
from hmmapps.pos.model.hybrid.training.trigrams import estimate_trigram_scores
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, quantise
from hmmcore import SecondOrder
from hmmcore.arrays import Array, Ints

_EPOCHS, _TRANSITION_RATE, _INITIAL_SQUARES = 3, 0.04, 0.2
# What a wrong tag gains in training. Most tokens are O, which would otherwise win every close call.
_MARGIN, _SPAN_MARGIN, _MISSED_SPAN_MARGIN = 1.0, 0.5, 1.5
_TRUSTED_EPOCHS = 4
_BATCH_TOKENS = 500
_MAX_SENTENCE_LENGTH = 250  # A sentence is one gradient step, and a long one overshoots.
# These batches are held out for calibration, and trained on only in the last epoch.
_HELD_OUT_FRACTION, _MAX_HELD_OUT = 0.1, 16


def train_hybrid(
    corpus: Corpus,
    constraints: BioConstraints | None = None,
    *,
    n_trusted: int = 0,
    n_uncounted: int = 0,
    min_ratio: float | None = None,
) -> HybridModel:
    """Train a model.

    Args:
        corpus: The training set.
        constraints: The allowed transitions, if the tags mark spans.
        n_trusted: If only the first so many sentences have reliable tags, training ends with some
            epochs on them alone. The caller must then fit the calibration anew.
        n_uncounted: The first so many sentences train the weights, but stay out of the lexicon.
        min_ratio: The threshold for candidate tags. A lower one is more accurate, and slower.
    """
    rng, gold = np.random.default_rng(0), corpus.tag_ids
    chain = estimate_trigram_scores(corpus, constraints)
    begin_tags = _map_to_begin_tags(len(corpus.tags), constraints)
    counted = corpus
    if n_uncounted:
        counted = replace(corpus, tag_ids=gold.copy())
        counted.tag_ids[: corpus.lengths[:n_uncounted].sum()] = -1
    min_ratio = min_ratio or get_usual_min_ratio(constraints is not None)
    lexicon, unknown_word_model, known, types, ids = train_lexicon(
        counted, constraints, min_ratio, rng
    )
    trainer = _Trainer(chain, unknown_word_model.outside, types, len(gold))

    def make_batches(lengths: Ints) -> list[_Batch]:
        shuffled = _shuffle_into_batches(gold[: lengths.sum()], lengths, begin_tags, rng)
        return [trainer.make_batch(ids[at], sizes, gold[at], begin_tags) for at, sizes in shuffled]

    batches = make_batches(corpus.lengths)
    n_held_out = min(int(_HELD_OUT_FRACTION * len(batches)), _MAX_HELD_OUT)
    for _ in track(range(_EPOCHS - 1), "epochs", _EPOCHS):
        trainer.run_epoch(batches[n_held_out:], rng)
    calibration = trainer.calibrate(batches[:n_held_out])
    trainer.run_epoch(batches + batches[:n_held_out], rng)
    for _ in range(_TRUSTED_EPOCHS if n_trusted else 0):
        trainer.run_epoch(make_batches(corpus.lengths[:n_trusted]), rng)
    return HybridModel(
        corpus.tags, lexicon, known, unknown_word_model, trainer.finish(), begin_tags, calibration
    )


def _map_to_begin_tags(n_tags: int, constraints: BioConstraints | None) -> Ints:
    """Return the id of B-X for each tag I-X, and -1 for the other tags."""
    if constraints is None:
        return np.full(n_tags, -1)
    is_free = np.asarray(constraints.legal[:, :-1].all(axis=0))
    opens = constraints.legal[:-1, :-1] & is_free[:, None]
    return np.where(~is_free & opens.any(axis=0), opens.argmax(axis=0), -1)


def _shuffle_into_batches(
    gold: Ints, lengths: Ints, begin_tags: Ints, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """Yield each minibatch's token indices and sentence lengths. Very long sentences are split."""
    total, ends = len(gold), np.cumsum(lengths)
    starts, is_long = ends - lengths, lengths > _MAX_SENTENCE_LENGTH
    cuts = []
    for start, end in zip(starts[is_long], ends[is_long], strict=True):
        tags = gold[start:end]
        may_start = np.append(np.flatnonzero((tags < 0) | (begin_tags[tags] < 0)), len(tags))
        wanted = np.arange(_MAX_SENTENCE_LENGTH, len(tags), _MAX_SENTENCE_LENGTH)
        cuts.append(start + may_start[may_start.searchsorted(wanted)])
    starts = np.setdiff1d(np.concatenate([starts, *cuts]), total)
    order = rng.permutation(len(starts))
    starts, lengths = starts[order], np.diff(starts, append=total)[order]
    bounds = np.append(0, np.cumsum(lengths))
    firsts = np.flatnonzero(np.diff(bounds[:-1] // _BATCH_TOKENS, prepend=-1)).tolist()
    for first, last in pairwise([*firsts, len(lengths)]):
        shifts = np.repeat(starts[first:last] - bounds[first:last], lengths[first:last])
        yield np.arange(bounds[first], bounds[last]) + shifts, lengths[first:last]


class _Batch(NamedTuple):
    lengths: Ints
    rows: Array
    """(4, n_tokens) word type ids and pinned, extra and gold tags, as int32 to save memory."""


class _Trainer:
    """Minibatch AdaGrad on the conditional log likelihood of the gold tags."""

    def __init__(
        self,
        chain: SecondOrder,
        outside: int,
        types: tuple[TypeTable, TypeTable],
        n_tokens: int,
    ) -> None:
        weights = np.zeros((1 << min(max((8 * n_tokens).bit_length(), 16), 22), 2), np.float32)
        lexical_weights = np.zeros((N_FREQUENCY_BINS, N_COUNT_BINS + 2, 2), np.float32)
        weights[..., 1] = lexical_weights[..., 1] = _INITIAL_SQUARES
        opens_runs = outside >= 0 and chain.n_labels <= MAX_OPEN_TAGS
        self.context = ContextModel(chain, outside >= 0, weights, 1.0, lexical_weights, opens_runs)
        self._margins = np.full(chain.n_labels, _MARGIN)
        if outside >= 0:
            self._margins[:] = _SPAN_MARGIN
            self._margins[outside] = _MISSED_SPAN_MARGIN
        self._types, self._outside = types, outside
        squares = np.full(chain.table.shape, _INITIAL_SQUARES, np.float32)
        # Freeze the bigram back-off rows, since tag pairs have feature weights of their own.
        squares[: chain.n_labels + 1] = np.inf
        self._transitions = (
            chain.table.ravel(),
            np.zeros(squares.size, np.float32),
            squares.ravel(),
        )

    def make_batch(self, ids: Ints, lengths: Ints, gold: Ints, begin_tags: Ints) -> _Batch:
        """Pin each gold tag that is no candidate: it has no gradient, but its neighbours see it."""
        buffers, text = get_buffers(len(ids)), (lengths, ids, NO_TAGS, NO_TAGS)
        n, _ = expand_tokens(text, *self._types, self.context.n_open_tags, buffers.tokens)
        tokens, pinned = np.arange(len(ids)).repeat(buffers.counts[: len(ids)]), gold.copy()
        pinned[tokens[buffers.labels[:n] == gold[tokens]]] = -1
        extra = find_begin_tags(gold, lengths, begin_tags)
        return _Batch(lengths, np.array([ids, pinned, extra, gold], np.int32))

    def run_epoch(self, batches: list[_Batch], rng: np.random.Generator) -> None:
        for number in track(rng.permutation(len(batches)), "batches"):
            self._step(batches[number])

    def _step(self, batch: _Batch) -> None:
        """Take one step.

        The gradient is the expected feature counts given the gold tags, less those under the model.
        """
        ids, pinned, extra, gold = batch.rows.astype(np.int64)
        context, buffers = self.context, get_buffers(len(gold))
        lattice = context.lattice((batch.lengths, ids, pinned, extra), *self._types, buffers)
        gold_by_candidate = gold.repeat(buffers.counts[: len(gold)])
        is_wrong = (lattice.labels != gold_by_candidate) & (gold_by_candidate >= 0)
        lattice.scores[:] += self._margins.take(lattice.labels) * is_wrong
        free = lattice.posterior(cells=True)
        clamped = lattice.restricted(~is_wrong).posterior(cells=True)
        gradients = (clamped.candidates - free.candidates, clamped.pairs - free.pairs)
        scoring.update_weights(batch.lengths, buffers.tokens, context.arrays, *gradients)
        cell_counts = (clamped.cells, clamped.cell_counts), (free.cells, free.cell_counts)
        scoring.update_transitions(*cell_counts, _TRANSITION_RATE, *self._transitions)

    def finish(self) -> ContextModel:
        """Return the model at the precision of a model file, so that saving changes nothing."""
        context = self.context
        table = context.chain.table.astype(np.float16).astype(np.float32)
        chain, weights = SecondOrder(context.chain.rows, table), quantise(context.weights[:, :1])
        return replace(
            context,
            chain=chain,
            weights=weights,
            unit=WEIGHT_UNIT,
            lexical_weights=context.lexical_weights[..., :1].copy(),
        )

    def calibrate(self, batches: list[_Batch]) -> Calibration:
        if not batches:
            return Calibration()
        lengths = np.concatenate([batch.lengths for batch in batches])
        ids, _, _, gold = np.hstack([batch.rows for batch in batches]).astype(np.int64)
        buffers = get_buffers(len(ids))
        lattice = self.context.lattice((lengths, ids, NO_TAGS, NO_TAGS), *self._types, buffers)
        return fit_calibration(lattice, gold, self._outside)
