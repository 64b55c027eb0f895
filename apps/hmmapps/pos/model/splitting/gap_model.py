"""The model of the gaps between characters: which end a word, a token or a sentence."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from hmmapps.pos.model.hybrid.characters import build_hash_table
from hmmapps.pos.model.splitting.characters import EncodedText
from hmmapps.pos.model.splitting.kernels import candidates, features, scoring
from hmmapps.pos.model.splitting.kernels.reading import (
    LOWER,
    N_LABELS,
    PAD,
    SENTENCE,
    TOKEN,
)
from hmmcore import Lattice, SecondOrder
from hmmcore.arrays import Array

FEATURES_VERSION = 1
"""Weights mean nothing under other features or hashes, so a change to those needs a new number."""

WEIGHT_UNIT, CONTEXT_UNIT = 1 / 16, 1 / 8
_CANDIDATE_MARGIN = 5.5
_MARGIN = 4.0  # Pair scores seldom make up for more.
_TYPED_BREAK_BONUS = 6
_LONG_WORD, _NARROWEST_WRAP, _WIDEST_WRAP = 15, 48, 160
_BULLETS = [*map(ord, "-*+\u2022")]


@dataclass(frozen=True)
class GapModel:
    """A conditional random field over the gaps whose label is in doubt.

    Attributes:
        context_weights: (N_CONTEXTS, N_LABELS) the weights that choose each gap's candidates, in
            multiples of `CONTEXT_UNIT`.
        words: (n_words,) the hashes of the known words.
        entries: (n_words,) their counts, habits of capitals and tags, as the features read them.
        weights: (2**k, N_LABELS) hashed feature weights, in multiples of `WEIGHT_UNIT`.
        sentence_bias: What is added to the score of every end of a sentence.
    """

    context_weights: Array
    words: Array
    entries: Array
    weights: Array
    sentence_bias: float

    @cached_property
    def _lexicon(self) -> features.Lexicon:
        return build_hash_table(self.words), np.append(self.entries, np.uint16(0))

    def label(self, text: EncodedText) -> Array:
        """Return the label of the gap before each character, by Viterbi decoding."""
        choices, bonuses = np.zeros((2, len(text.chars[0])), np.uint8)
        breaks, weights = _weigh_line_breaks(text)
        bonuses[breaks] = weights
        choices[breaks] = 1 << TOKEN | 1 << SENTENCE
        margin = round(_CANDIDATE_MARGIN / CONTEXT_UNIT)
        candidates.choose_candidates(text.chars, self.context_weights, margin, choices)
        labels, gaps = list_open_gaps(text, choices)
        if len(gaps):
            priors = np.zeros((len(gaps), N_LABELS))
            priors[:, SENTENCE] = np.rint((bonuses[gaps] + self.sentence_bias) / WEIGHT_UNIT)
            keys = extract_features(text, self._lexicon, gaps)
            # Whole numbers add exactly, so that a paragraph's labels do not depend on the others.
            lattice = build_lattice(
                keys, choices[gaps], self.weights, priors, _MARGIN / WEIGHT_UNIT
            )
            labels[gaps] = lattice.viterbi().states
        return labels

    def pack(self) -> dict[str, Any]:
        return {
            "features": FEATURES_VERSION,
            "context_weights": self.context_weights,
            "words": self.words,
            "entries": self.entries,
            "weights": self.weights,
            "sentence_bias": self.sentence_bias,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> Self:
        if content["features"] != FEATURES_VERSION:
            raise ValueError("its tokeniser is that of a newer release; upgrade hmmsuite")
        n_words, n_rows = len(content["words"]), len(content["weights"])
        expected = {
            "context_weights": (np.int8, (candidates.N_CONTEXTS, N_LABELS)),
            "words": (np.uint32, (n_words,)),
            "entries": (np.uint16, (n_words,)),
            "weights": (np.int8, (1 << max(n_rows.bit_length() - 1, 0), N_LABELS)),
        }
        for name, form in expected.items():
            if (content[name].dtype, content[name].shape) != form:
                raise ValueError(f"its tokeniser's {name} have the wrong shape or type")
        if not abs(bias := float(content["sentence_bias"])) < 100:
            raise ValueError("its tokeniser's bias is out of range")
        context_weights, words, entries, weights = (content[name].copy() for name in expected)
        return cls(context_weights, words, entries, weights, bias)


def list_open_gaps(text: EncodedText, choices: Array) -> tuple[Array, Array]:
    """Return the labels of the gaps that have one candidate, and the gaps that are still open."""
    labels, gaps = np.zeros_like(choices), np.empty(len(choices), np.int64)
    return labels, gaps[: candidates.list_open_gaps(text.chars[1], choices, labels, gaps)]


def extract_features(text: EncodedText, lexicon: features.Lexicon, gaps: Array) -> Array:
    keys = np.empty((len(gaps), features.N_FEATURES + features.N_PAIR_FEATURES), np.uint32)
    features.extract_features(text.chars, text.runs, lexicon, gaps, keys)
    return keys


def build_lattice(
    keys: Array, choices: Array, weights: Array, priors: Array, margin: float = math.inf
) -> Lattice:
    """Score consecutive open gaps, keeping the candidates within `margin` of each gap's best."""
    n = len(choices)
    counts, labels = np.empty(n, np.int64), np.empty(n * N_LABELS, np.int32)
    scores, pair_scores = np.empty(n * N_LABELS), np.empty(n * N_LABELS**2)
    arrays = counts, labels, scores, pair_scores
    size, n_pairs = scoring.score_gaps(keys, choices, weights, 1.0, margin, priors, arrays)
    found = counts, labels[:size], scores[:size], pair_scores[:n_pairs]
    return Lattice(_make_flat_chain(), np.array([n]), *found, check=False)


@cache
def _make_flat_chain() -> SecondOrder:
    """Pairs of labels are scored by the text between them, and not by a table."""
    return SecondOrder(np.zeros((N_LABELS + 1,) * 2, int), np.zeros((1, N_LABELS + 1), np.float32))


def _weigh_line_breaks(text: EncodedText) -> tuple[Array, Array]:
    """Return the gaps at line breaks that wrapping cannot explain, and their bonuses.

    Treebanks have no line breaks to learn this from. Such a line is too long for wrapped text, or
    so short that another word would have fitted. Or it is a heading or an item, as in Markdown.
    """
    (codes, classes), breaks, lengths = text.chars[:2], text.lines[1:-1], np.diff(text.lines)
    own, width = lengths[:-1], np.maximum(lengths[1:], np.append(0, lengths[:-2]))
    is_short = own + _LONG_WORD < 0.9 * width.clip(min=_NARROWEST_WRAP)
    is_typed = (is_short | (own > _WIDEST_WRAP)) & (classes[breaks] != LOWER)
    starts = text.lines[:-1]
    is_heading = (codes[starts] == ord("#")) & np.isin(codes[starts + 1], [ord("#"), ord(" ")])
    is_item = np.isin(codes[starts], _BULLETS) & (codes[starts + 1] == ord(" "))
    is_marked = is_heading[:-1] | is_heading[1:] | (is_item[1:] & (is_short | is_item[:-1]))
    bonuses = _TYPED_BREAK_BONUS * (is_typed + 3 * is_marked) * (classes[breaks] != PAD)
    return breaks[bonuses > 0], bonuses[bonuses > 0]
