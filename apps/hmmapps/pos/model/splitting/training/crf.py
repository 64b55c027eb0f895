"""Trains the model of the gaps, by the conditional likelihood of the gold labels.

Each fold of the text sees the lexicon of the other folds alone, so that the weights meet unknown
words as they will in new text.
"""

from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.pos.model.hybrid.characters import build_hash_table
from hmmapps.pos.model.hybrid.weights import quantise
from hmmapps.pos.model.splitting.characters import EncodedText, encode_text
from hmmapps.pos.model.splitting.gap_model import (
    CONTEXT_UNIT,
    WEIGHT_UNIT,
    GapModel,
    build_lattice,
    extract_features,
    list_open_gaps,
)
from hmmapps.pos.model.splitting.kernels import candidates, features, scoring
from hmmapps.pos.model.splitting.kernels.reading import (
    N_LABELS,
    SENTENCE,
    SPACE,
    UPPER,
)
from hmmcore import Lattice
from hmmcore.arrays import Array

N_FOLDS = 10
_EPOCHS, _LAST_EPOCHS, _HELD_OUT_EVERY, _GAPS_PER_BATCH = 3, 2, 3, 50
_BIASES = np.array([0, 0.5, -0.5, 1, -1, 1.5, 2, 2.5, 3])
_CAUTION = 0.5  # standard errors that each unit of bias must gain
_RATE, _CONTEXT_RATE, _INITIAL_SQUARES = 0.1, 0.5, 0.1
_CANDIDATE_MARGIN = 6.5  # Wider than in labelling, so that more gaps serve as examples.
_MIN_ROWS, _MAX_ROWS = 1 << 14, 1 << 18
_COUNT_BINS = [1, 2, 6]


class GoldText(NamedTuple):
    """Running text, and for each piece of a token: its span, label, tag and fold.

    Attributes:
        is_copy: Whether the piece repeats another, and so is not to be counted in the lexicon.
    """

    text: str
    starts: Array
    ends: Array
    labels: Array
    tags: Array
    folds: Array
    is_copy: Array


def train_gap_model(gold: GoldText, rng: np.random.Generator) -> GapModel:
    text = encode_text(gold.text)
    classes, offsets = text.chars[1:3]
    written = np.flatnonzero(classes > SPACE)
    starts = written[offsets[written].searchsorted(gold.starts).clip(max=len(written) - 1)]
    ends = np.maximum(written[offsets[written].searchsorted(gold.ends) - 1], starts) + 1
    labels = np.zeros(len(classes), np.uint8)
    labels[starts] = gold.labels

    context_weights, choices = _learn_candidates(text, labels)
    words, entries = _build_lexicon(text, gold, starts, ends)
    _, gaps = list_open_gaps(text, choices)
    # A gold label that is no candidate is pinned: it has no gradient, but its neighbours see it.
    wanted = np.uint8(1) << labels[gaps]
    choices = np.where(choices[gaps] & wanted, choices[gaps], wanted)
    table = build_hash_table(words)
    folds = gold.folds[starts.searchsorted(gaps, "right") - 1]
    batches = [
        _Batch((table, entries[fold]), gaps[rows], choices[rows], labels[gaps[rows]])
        for fold in range(N_FOLDS)
        if len(own := np.flatnonzero(folds == fold))
        for rows in np.array_split(own, -(-len(own) // _GAPS_PER_BATCH))
    ]
    held_out = batches[::_HELD_OUT_EVERY]
    kept = [batch for number, batch in enumerate(batches) if number % _HELD_OUT_EVERY]
    trainer = _Trainer(text, len(gaps))
    for _ in track(range(_EPOCHS), "tokeniser epochs", _EPOCHS):
        trainer.run_epoch(kept, rng)
    bias = trainer.choose_sentence_bias(held_out)
    for _ in range(_LAST_EPOCHS):
        trainer.run_epoch(batches + held_out, rng)
    weights = quantise(trainer.weights, WEIGHT_UNIT)
    return GapModel(context_weights, words, entries[-1, :-1].copy(), weights, bias)


class _Batch(NamedTuple):
    """Consecutive open gaps of one fold, with their candidates and gold labels."""

    lexicon: features.Lexicon
    gaps: Array
    choices: Array
    gold: Array


class _Trainer:
    """Minibatch AdaGrad on the conditional log likelihood of the gold labels."""

    def __init__(self, text: EncodedText, n_gaps: int) -> None:
        n_rows = min(max(1 << (8 * n_gaps).bit_length(), _MIN_ROWS), _MAX_ROWS)
        self.text, self.weights = text, np.zeros((n_rows, N_LABELS), np.float32)
        self._squares = np.full_like(self.weights, _INITIAL_SQUARES)

    def _score(self, batch: _Batch) -> tuple[Array, Lattice]:
        keys = extract_features(self.text, batch.lexicon, batch.gaps)
        priors = np.zeros((len(keys), N_LABELS))
        return keys, build_lattice(keys, batch.choices, self.weights, priors)

    def run_epoch(self, batches: list[_Batch], rng: np.random.Generator) -> None:
        """The gradient is the gold labels' feature counts, less those expected under the model."""
        for number in rng.permutation(len(batches)):
            keys, lattice = self._score(batches[number])
            counts, free = np.diff(lattice.offsets), lattice.posterior()
            is_gold = lattice.labels == batches[number].gold.repeat(counts)
            clamped = lattice.restricted(is_gold).posterior()
            gradients = clamped.candidates - free.candidates, clamped.pairs - free.pairs
            arrays = counts, lattice.labels, *gradients
            scoring.update_weights(keys, arrays, _RATE, self.weights, self._squares)

    def choose_sentence_bias(self, batches: list[_Batch]) -> float:
        """Return the shift in the log odds of a sentence's end that best fits held-out gaps.

        Ends without punctuation are rare, and tend to be learnt by heart and missed in new text.
        """
        found, is_end = [], []
        for batch in batches:
            _, lattice = self._score(batch)
            may_end = lattice.labels == SENTENCE
            found.append(lattice.posterior().candidates[may_end])
            is_end.append(batch.gold.repeat(np.diff(lattice.offsets))[may_end] == SENTENCE)
        probabilities, gold = np.concatenate(found), np.concatenate(is_end)
        errors = [np.sum((probabilities > 1 / (1 + np.exp(bias))) != gold) for bias in _BIASES]
        costs = errors + np.abs(_BIASES) * np.sqrt(errors[0]) * _CAUTION
        return float(_BIASES[costs.argmin()])


def _learn_candidates(text: EncodedText, labels: Array) -> tuple[Array, Array]:
    """Return the weights that choose candidates, and each gap's set of candidates."""
    weights = np.zeros((candidates.N_CONTEXTS, N_LABELS), np.float32)
    squares, choices = np.full_like(weights, _INITIAL_SQUARES), np.zeros_like(labels)
    candidates.learn_candidates(
        text.chars, labels, _CANDIDATE_MARGIN, _CONTEXT_RATE, weights, squares, choices
    )
    return quantise(weights, CONTEXT_UNIT), choices


def _build_lexicon(
    text: EncodedText, gold: GoldText, starts: Array, ends: Array
) -> tuple[Array, Array]:
    """Return the words' hashes, and their entries without each fold and, last, with them all."""
    keys = np.empty(len(starts), np.uint32)
    features.hash_words(text.chars, starts, ends, keys)
    words, ids = np.unique(keys, return_inverse=True)
    is_inner, is_capital = gold.labels != SENTENCE, text.chars[1][starts] == UPPER
    pairs, pair_ids = np.unique(ids << 12 | gold.tags & 4095, return_inverse=True)
    entries = np.zeros((N_FOLDS + 1, len(words) + 1), np.uint16)
    for fold in range(N_FOLDS + 1):
        kept = (gold.folds != fold) & ~gold.is_copy
        counts, inner, capitals = (
            np.bincount(ids[chosen], minlength=len(words))
            for chosen in (kept, kept & is_inner, kept & is_inner & is_capital)
        )
        case = (inner > 0) * (1 + (5 * capitals > inner) + (5 * capitals > 4 * inner))
        ranked = np.bincount(pair_ids[kept], minlength=len(pairs)) << 12 | pairs & 4095
        tags = np.maximum.reduceat(ranked, (pairs >> 12).searchsorted(np.arange(len(words)))) & 4095
        entry = np.digitize(counts, _COUNT_BINS) | case << features.CASE_SHIFT
        entries[fold, :-1] = (counts > 0) * (entry | tags << features.TAG_SHIFT)
    return words, entries
