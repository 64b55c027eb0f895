"""Looks up a batch's tokens and analyses its unknown words, in a single compiled call."""

import numba

from hmmapps.pos.model.hybrid.kernels.candidates import (
    UnknownWordArrays,
    choose_candidates,
    look_up_features,
    predict_tags,
    set_ambiguity_classes,
)
from hmmapps.pos.model.hybrid.kernels.hashing import WordBuffers, look_up_words
from hmmapps.pos.model.hybrid.kernels.tokens import TypeTable
from hmmapps.pos.model.hybrid.kernels.word_features import (
    Characters,
    LexiconArrays,
    compute_attributes,
    copy_characters,
    count_lowercase_forms,
    extract_features,
)
from hmmcore import kernel
from hmmcore.arrays import Array


@kernel
def analyse_unknown_words(
    codes: Array,
    char_table: Array,
    known_table: Array,
    lexicon: LexiconArrays,
    feature_table: Array,
    model: UnknownWordArrays,
    words: WordBuffers,
    buffers: tuple[Characters, Array, Array],
    scratch: Array,
    types: TypeTable,
) -> bool:
    """Find the tokens' ids, and fill in a row of `types` for each unknown word type.

    A row is `choose_candidates` with no counts, so p(tag) = q(tag | the word's features). `codes`
    holds code points with a zero after each token, and `scratch` is (3, n_tags).

    Returns:
        False if `char_table` lacks a character, which the caller must register before retrying.
    """
    (starts, _, _, _, firsts), (chars, features, n_features) = words, buffers
    n = look_up_words(codes, known_table, words)
    if not copy_characters(codes, starts, firsts[:n], char_table, chars):
        return False
    attributes, tags, tag_stats = types[0][:n], types[1], types[2]
    are_known = numba.boolean(False)  # A plain False would have a kernel compiled twice.
    compute_attributes(chars, attributes)
    count_lowercase_forms(lexicon, are_known, attributes)
    extract_features(chars, attributes, are_known, lexicon, features, n_features)
    look_up_features(feature_table, features, n_features[:n])
    for tag in range(scratch.shape[1]):
        scratch[1, tag] = 0.0
    for word in range(n):
        predict_tags(features[word, : n_features[word]], model, 0, scratch[0])
        choose_candidates(model, scratch, 0.0, tags[word], tag_stats[word])
    set_ambiguity_classes(tags, tag_stats, attributes)
    return True
