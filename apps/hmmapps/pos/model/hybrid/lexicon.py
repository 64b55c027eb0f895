"""The lexicon and the unknown-word model, which give each word type its candidate tags."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmapps.pos.model.hybrid.buffers import Buffers, get_buffers
from hmmapps.pos.model.hybrid.characters import (
    CHAR_TABLE,
    build_hash_table,
    encode_words,
    register_characters,
    to_code_points,
)
from hmmapps.pos.model.hybrid.kernels import candidates
from hmmapps.pos.model.hybrid.kernels.candidates import MAX_CANDIDATES, TagCounts, UnknownWordArrays
from hmmapps.pos.model.hybrid.kernels.hashing import look_up_words
from hmmapps.pos.model.hybrid.kernels.tokens import TypeTable
from hmmapps.pos.model.hybrid.kernels.unknown_words import analyse_unknown_words
from hmmapps.pos.model.hybrid.kernels.word_features import (
    MAX_FEATURES,
    N_ATTRIBUTES,
    WORD,
    compute_attributes,
    count_lowercase_forms,
    extract_known_features,
)
from hmmcore.arrays import Array


def get_usual_min_ratio(marks_spans: bool) -> float:
    """Return the default `min_ratio`. It is lower for spans, as any word may be part of a name."""
    return 0.001 if marks_spans else 0.005


@dataclass(frozen=True)
class WordFeatures:
    """The inputs of the unknown-word model for each word type.

    Attributes:
        attributes: (n_words, N_ATTRIBUTES) hashed attributes, such as suffixes and shape.
        features: (n_words, MAX_FEATURES) feature keys, or ids after `index_features`.
        n_features: (n_words,) how many features each word has.
    """

    attributes: Array
    features: Array
    n_features: Array


class Lexicon:
    """The word types of the tagged training text.

    Args:
        words: Sorted by their lower case, and then by falling frequency.
        summaries: (n_words, 4) each word's count, two commonest tags, and the binned fraction of
            the first.
    """

    def __init__(self, words: list[str], summaries: Array) -> None:
        self.words, self.summaries = words, summaries
        hashes, chars = encode_words(words)
        self.table = build_hash_table(hashes)
        self.attributes = np.zeros((len(words), N_ATTRIBUTES), np.uint32)
        compute_attributes(chars, self.attributes)
        self.arrays = (
            chars,
            self.attributes,
            build_hash_table(self.attributes[:, WORD]),
            summaries,
        )
        count_lowercase_forms(self.arrays, True, self.attributes)

    def knows(self, words: list[str]) -> Array:
        buffers = get_buffers(len(words))
        look_up_words(to_code_points(words), self.table, buffers.words)
        return buffers.ids[: len(words)] >= 0

    def extract_all_features(self) -> WordFeatures:
        """Return the features of every known word, computed as if it were unknown."""
        n = len(self.words)
        features, counts = np.empty((n, MAX_FEATURES), np.uint32), np.empty(n, np.int64)
        extract_known_features(self.arrays, features, counts)
        return WordFeatures(self.attributes, features, counts)


@dataclass(frozen=True)
class UnknownWordModel:
    """A log-linear (maximum entropy) model of P(tag | word), from features of the word's form.

    It also serves as the prior that smooths the tag counts of known words.

    Attributes:
        keys: (n_features,) the sorted feature hashes.
        offsets: (n_features + 1,) feature `f` owns the entries `offsets[f]:offsets[f + 1]`.
        tags: (n_entries,) the tag of each entry.
        weights: (n_folds, n_entries). In training, word `w` uses row `w % n_folds`, which was
            fitted without it. A finished model has one row.
        n_tags: The size of the tag set.
        type_smoothing: (n_tags, n_tags) how each tag (row) spreads probability over the tags of
            its entity type. Empty for parts of speech.
        outside: The id of O, or -1 for parts of speech.
        min_ratio: The least probability of a candidate tag, relative to that of the best.
    """

    keys: Array
    offsets: Array
    tags: Array
    weights: Array
    n_tags: int
    type_smoothing: Array
    outside: int
    min_ratio: float

    @property
    def marks_spans(self) -> bool:
        return self.outside >= 0

    @cached_property
    def _table(self) -> Array:
        return build_hash_table(self.keys)

    def index_features(self, words: WordFeatures) -> WordFeatures:
        """Replace the feature keys of `words` by this model's feature ids, in place."""
        candidates.look_up_features(self._table, words.features, words.n_features)
        return words

    @cached_property
    def _arrays(self) -> UnknownWordArrays:
        return (
            (self.offsets, self.tags),
            self.weights,
            self.type_smoothing,
            self.outside,
            self.min_ratio,
        )

    def analyse_unknown(self, words: list[str], lexicon: Lexicon) -> Buffers:
        """Look tokens up in the lexicon, and choose candidates for the unknown words.

        Returns:
            Buffers whose `ids` hold each token's lexicon id, or `~k` for row `k` of `unknown`.
        """
        codes = to_code_points(words)
        buffers = get_buffers(len(words), len(codes))
        scratch = np.empty((3, self.n_tags), np.float32)
        while not analyse_unknown_words(
            codes,
            CHAR_TABLE,
            lexicon.table,
            lexicon.arrays,
            self._table,
            self._arrays,
            buffers.words,
            buffers.features,
            scratch,
            buffers.unknown,
        ):
            register_characters(codes)
        return buffers

    def analyse_known(
        self, words: WordFeatures, tag_counts: TagCounts, chosen: Array, left_out: Array
    ) -> TypeTable:
        """Choose candidates for the `chosen` words, each less one count of its `left_out` tag."""
        tags = np.empty((len(chosen), MAX_CANDIDATES), np.int16)
        tag_stats = np.empty((len(chosen), MAX_CANDIDATES, 3), np.uint8)
        scratch = np.empty((3, self.n_tags), np.float32)
        given = (words.features, words.n_features, self._arrays, tag_counts, scratch)
        candidates.analyse_known_words(chosen, left_out, *given, tags, tag_stats)
        return make_type_table(words.attributes[chosen], tags, tag_stats)


def make_type_table(attributes: Array, tags: Array, tag_stats: Array) -> TypeTable:
    """Return the table of word types, after filling in their best tags and ambiguity classes."""
    candidates.set_ambiguity_classes(tags, tag_stats, attributes)
    return attributes, tags, tag_stats
