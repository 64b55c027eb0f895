"""Training: count an HMM, then learn corrections that raise the true tags' posterior.

While learning, each token sees the lexicon less its own sighting, and a guess from a model that
never saw its word. The weights thus meet rare and new words as they will in use.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.pos.model.hybrid.calibration import Calibration, calibrated
from hmmapps.pos.model.hybrid.context import NO_TAGS, Context, lead_ins
from hmmapps.pos.model.hybrid.kernels import scoring
from hmmapps.pos.model.hybrid.kernels.guessing import N_COUNT_CLASSES, N_FREQUENCIES
from hmmapps.pos.model.hybrid.kernels.hashing import Array
from hmmapps.pos.model.hybrid.kernels.tokens import Views
from hmmapps.pos.model.hybrid.lexicon_training import learnt_words
from hmmapps.pos.model.hybrid.model import Hybrid
from hmmapps.pos.model.hybrid.room import room_for
from hmmapps.pos.model.hybrid.trigrams import counted_chain
from hmmapps.pos.model.hybrid.weights import WEIGHT_UNIT, rounded
from hmmapps.pos.model.scorer import Corpus, Grammar, Ints
from hmmcore import SecondOrder

_PASSES, _MOVE_RATE, _DAMPING = 3, 0.04, 0.1
_BATCH_TOKENS = 500
_LONGEST_SENTENCE = 250  # All of one sentence is a single step, and a long step overshoots.
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 16  # Batches that calibrate, and join in the last pass.


def train_hybrid(corpus: Corpus, grammar: Grammar | None = None) -> Hybrid:
    rng, gold = np.random.default_rng(0), corpus.tag_numbers
    chain, lead_in = counted_chain(corpus, grammar), _lead_in(len(corpus.tags), grammar)
    lexicon, guesser, known, views, numbers = learnt_words(corpus, grammar, rng)
    batches = [
        _batch(numbers[tokens], lengths, gold[tokens], views[0], lead_in)
        for tokens, lengths in _batches(corpus, lead_in, rng)
    ]
    learner = _Learner(chain, guesser.of_spans, views, len(gold))
    n_held_out = min(int(_HELD_OUT_SHARE * len(batches)), _MOST_HELD_OUT)
    for _ in track(range(_PASSES - 1), "passes", _PASSES):
        learner.learn(batches[n_held_out:], rng)
    calibration = learner.calibration(batches[:n_held_out])
    learner.learn(batches + batches[:n_held_out], rng)
    return Hybrid(corpus.tags, lexicon, known, guesser, learner.finished(), lead_in, calibration)


def _lead_in(n_tags: int, grammar: Grammar | None) -> Ints:
    if grammar is None:
        return np.full(n_tags, -1)
    is_free = np.asarray(grammar.legal[:, :-1].all(axis=0))
    opens = grammar.legal[:-1, :-1] & is_free[:, None]
    return np.where(~is_free & opens.any(axis=0), opens.argmax(axis=0), -1)


def _batches(
    corpus: Corpus, lead_in: Ints, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """The tokens and lengths of sentences in random order, with very long ones cut up."""
    total, gold = len(corpus.tag_numbers), corpus.tag_numbers
    ends = np.cumsum(corpus.lengths)
    starts, is_long = ends - corpus.lengths, corpus.lengths > _LONGEST_SENTENCE
    cuts = []
    for start, end in zip(starts[is_long], ends[is_long], strict=True):
        tags = gold[start:end]
        may_start = np.append(np.flatnonzero((tags < 0) | (lead_in[tags] < 0)), len(tags))
        wanted = np.arange(_LONGEST_SENTENCE, len(tags), _LONGEST_SENTENCE)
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
    """The tokens' numbers and their pinned, extra and true tags, in half the usual bytes."""


def _batch(numbers: Ints, lengths: Ints, gold: Ints, known: Views, lead_in: Ints) -> _Batch:
    # A true tag that is no candidate is pinned: it teaches nothing, but its neighbours see it.
    candidates = known[1].take(numbers, axis=0, mode="clip")
    is_missed = (candidates != gold[:, None]).all(axis=1)
    pinned, extra = np.where(is_missed, gold, -1), lead_ins(gold, lengths, lead_in)
    return _Batch(lengths, np.array([numbers, pinned, extra, gold], np.int32))


class _Learner:
    """AdaGrad on the log posterior of the true tags."""

    def __init__(
        self, chain: SecondOrder, of_spans: bool, views: tuple[Views, Views], n_tokens: int
    ) -> None:
        weights = np.zeros((1 << min(max((8 * n_tokens).bit_length(), 16), 22), 2), np.float32)
        trust = np.zeros((N_FREQUENCIES, N_COUNT_CLASSES + 2, 2), np.float32)
        weights[..., 1] = trust[..., 1] = _DAMPING
        self.context, self._views = Context(chain, of_spans, weights, 1.0, trust), views
        squares = np.full(chain.table.shape, _DAMPING, np.float32)
        # These rows are to back off to; pairs have weights of their own.
        squares[: chain.n_labels + 1] = np.inf
        self._moves = (chain.table.ravel(), np.zeros(squares.size, np.float32), squares.ravel())

    def learn(self, batches: list[_Batch], rng: np.random.Generator) -> None:
        for number in track(rng.permutation(len(batches)), "batches"):
            self._step(batches[number])

    def _step(self, batch: _Batch) -> None:
        numbers, pinned, extra, gold = batch.rows.astype(np.int64)
        context, room = self.context, room_for(len(gold))
        lattice = context.lattice((batch.lengths, numbers, pinned, extra), *self._views, room)
        truth = gold.repeat(room.counts[: len(gold)])
        free = lattice.posterior(cells=True)
        true = lattice.restricted((lattice.labels == truth) | (truth < 0)).posterior(cells=True)
        errors = (true.candidates - free.candidates, true.pairs - free.pairs)
        scoring.learn(batch.lengths, room.tokens, context.model, *errors)
        uses = (true.cells, true.cell_counts), (free.cells, free.cell_counts)
        scoring.learn_moves(*uses, _MOVE_RATE, *self._moves)

    def finished(self) -> Context:
        """Rounded as a model file holds it, so that saving changes nothing."""
        context = self.context
        table = context.chain.table.astype(np.float16).astype(np.float32)
        chain, weights = SecondOrder(context.chain.rows, table), rounded(context.weights[:, :1])
        return replace(
            context,
            chain=chain,
            weights=weights,
            unit=WEIGHT_UNIT,
            trust=context.trust[..., :1].copy(),
        )

    def calibration(self, batches: list[_Batch]) -> Calibration:
        if not batches:
            return Calibration()
        lengths = np.concatenate([batch.lengths for batch in batches])
        numbers, _, _, gold = np.hstack([batch.rows for batch in batches]).astype(np.int64)
        room = room_for(len(numbers))
        lattice = self.context.lattice((lengths, numbers, NO_TAGS, NO_TAGS), *self._views, room)
        best = lattice.viterbi().states
        is_best = lattice.labels == np.repeat(best, np.diff(lattice.offsets))
        return calibrated(lattice, lattice.posterior().candidates[is_best], best == gold, gold >= 0)
