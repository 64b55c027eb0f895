"""Training: count an HMM, then learn corrections that raise the true tags' posterior.

While learning, each token sees the lexicon less its own sighting, and a guess from a model that
never saw its word. The weights thus meet rare and new words as they will in use.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hmmapps import track
from hmmapps.pos.hybrid.calibration import Calibration, calibrated
from hmmapps.pos.hybrid.context import Context, Sentences, lead_ins
from hmmapps.pos.hybrid.kernels import scoring
from hmmapps.pos.hybrid.kernels.guessing import N_COUNT_CLASSES, N_FREQUENCIES
from hmmapps.pos.hybrid.kernels.tokens import Views
from hmmapps.pos.hybrid.lexicon import Guesser
from hmmapps.pos.hybrid.lexicon_training import averaged, counted, fit_guesser
from hmmapps.pos.hybrid.model import Hybrid
from hmmapps.pos.hybrid.trigrams import counted_chain
from hmmapps.pos.hybrid.weights import WEIGHT_UNIT, rounded
from hmmapps.pos.scorer import Corpus, Grammar, Ints
from hmmcore import SecondOrder

_PASSES, _RATE, _MOVE_RATE, _DAMPING = 3, 0.06, 0.04, 0.1
_BATCH_TOKENS = 500
_LONGEST_SENTENCE = 250  # All of one sentence is a single step, and a long step overshoots.
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 16  # Batches that calibrate, and join in the last pass.


def train_hybrid(corpus: Corpus, grammar: Grammar | None = None) -> Hybrid:
    rng, n_tags, gold = np.random.default_rng(0), len(corpus.tags), corpus.tag_numbers
    lexicon, seen, words = counted(corpus)
    folded, described = fit_guesser(lexicon, seen, n_tags, grammar, rng)
    guesser, lead_in = averaged(folded), _lead_in(n_tags, grammar)

    # A view for each word less each of its tags, and less nothing for tokens without a tag.
    cells, numbers = np.unique(words * (n_tags + 1) + gold + 1, return_inverse=True)
    chosen, left_out = np.divmod(cells, n_tags + 1)
    held_out = folded.views(described, seen, chosen.clip(min=0), left_out - 1)
    unknown, new = np.unique(corpus.word_numbers[words < 0], return_inverse=True)
    numbers[words < 0] = ~new
    new_views = guesser.views(
        guesser.numbered(lexicon.describe([corpus.vocabulary[k] for k in unknown]))
    )

    learner = _Learner(counted_chain(corpus, grammar), len(gold))
    batches = [
        _Batch(numbers[tokens], lengths, gold[tokens], (held_out, new_views, guesser), lead_in)
        for tokens, lengths in _batches(corpus, lead_in, rng)
    ]
    n_held_out = min(int(_HELD_OUT_SHARE * len(batches)), _MOST_HELD_OUT)
    for _ in track(range(_PASSES - 1), "passes", _PASSES):
        learner.learn(batches[n_held_out:], rng)
    calibration = _calibration(learner.context, batches[:n_held_out])
    learner.learn(batches + batches[:n_held_out], rng)
    known = folded.views(described, seen)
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
    starts = np.cumsum(corpus.lengths) - corpus.lengths
    places = np.arange(total) - np.repeat(starts, corpus.lengths)
    may_start = np.append(np.flatnonzero((gold < 0) | (lead_in[gold] < 0) | (places == 0)), total)
    starts = np.unique(
        may_start[may_start.searchsorted(np.flatnonzero(places % _LONGEST_SENTENCE == 0))]
    )
    starts = np.union1d(0, starts[starts < total])
    order = rng.permutation(len(starts))
    starts, lengths = starts[order], np.diff(starts, append=total)[order]
    bounds = np.append(0, np.cumsum(lengths))
    tokens = np.arange(total) + np.repeat(starts - bounds[:-1], lengths)
    cuts = np.flatnonzero(np.diff(bounds[:-1] // _BATCH_TOKENS, prepend=-1)).tolist()
    for first, last in zip(cuts, [*cuts[1:], len(lengths)], strict=True):
        yield tokens[bounds[first] : bounds[last]], lengths[first:last]


class _Batch:
    def __init__(
        self,
        numbers: Ints,
        lengths: Ints,
        gold: Ints,
        views: tuple[Views, Views, Guesser],
        lead_in: Ints,
    ) -> None:
        self.numbers, self.gold, self.views = numbers, gold, views
        # A true tag that is no candidate is pinned: it teaches nothing, but its neighbours see it.
        is_missed = ~(views[0][1][numbers.clip(min=0)] == gold[:, None]).any(axis=1)
        pinned, extra = np.where(is_missed, gold, -1), lead_ins(gold, lengths, lead_in)
        self.text = Sentences(numbers, lengths, *self.views, pinned, extra)
        truth = np.repeat(gold, self.text.counts)
        self.is_allowed = (self.text.labels == truth) | (truth < 0)


class _Learner:
    """AdaGrad on the log posterior of the true tags."""

    def __init__(self, chain: SecondOrder, n_tokens: int) -> None:
        weights = np.zeros((1 << min(max((8 * n_tokens).bit_length(), 16), 22), 2), np.float32)
        trust = np.zeros((N_FREQUENCIES, N_COUNT_CLASSES + 2, 2), np.float32)
        weights[..., 1] = trust[..., 1] = _DAMPING
        self.context = Context(chain, weights, 1.0, trust)
        squares = np.full(chain.table.shape, _DAMPING, np.float32)
        squares[: chain.n_labels + 1] = (
            np.inf
        )  # Rows to back off to; pairs have weights of their own.
        self._moves = (chain.table.ravel(), np.zeros(squares.size, np.float32), squares.ravel())

    def learn(self, batches: list[_Batch], rng: np.random.Generator) -> None:
        for number in track(rng.permutation(len(batches)), "batches"):
            self._step(batches[number])

    def _step(self, batch: _Batch) -> None:
        context, text = self.context, batch.text
        lattice = context.lattice(text)
        free = lattice.posterior(cells=True)
        true = lattice.restricted(batch.is_allowed).posterior(cells=True)
        errors = (true.candidates - free.candidates, true.pairs - free.pairs)
        scoring.learn(
            text.singles, text.pairs, text.evidence, context.weights, _RATE, context.trust, *errors
        )
        cells = np.concatenate([true.cells, free.cells])
        counts = np.concatenate([true.cell_counts, -free.cell_counts])
        scoring.learn_moves(cells, counts, _MOVE_RATE, *self._moves)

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


def _calibration(context: Context, batches: list[_Batch]) -> Calibration:
    if not batches:
        return Calibration()
    numbers = np.concatenate([batch.numbers for batch in batches])
    lengths = np.concatenate([batch.text.lengths for batch in batches])
    lattice = context.lattice(Sentences(numbers, lengths, *batches[0].views))
    best, gold = lattice.viterbi().states, np.concatenate([batch.gold for batch in batches])
    is_best = lattice.labels == np.repeat(best, np.diff(lattice.offsets))
    return calibrated(lattice, lattice.posterior().candidates[is_best], best == gold, gold >= 0)
