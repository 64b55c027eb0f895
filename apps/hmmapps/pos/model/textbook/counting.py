"""Supervised training of the textbook HMM, from smoothed relative frequencies."""

import numpy as np

from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.textbook.emissions import (
    UnknownWordModel,
    estimate_emissions,
    smooth_lexicon,
)
from hmmapps.pos.model.textbook.model import TextbookHMM
from hmmapps.pos.model.textbook.sparse import SparseMatrix
from hmmapps.pos.model.textbook.symbols import Symbols
from hmmapps.pos.model.textbook.transitions import count_transitions
from hmmcore.arrays import Bools


def train_textbook(
    corpus: Corpus, order: int, constraints: BioConstraints | None = None
) -> TextbookHMM:
    """Train an HMM in which a tag depends on the previous `order` tags (1 or 2)."""
    lexicon, n_tags = count_word_tags(corpus), len(corpus.tags)
    seen = np.unique(lexicon.rows)
    words, lexicon = [corpus.vocabulary[word] for word in seen.tolist()], lexicon.take(seen)
    classes = UnknownWordModel(words, lexicon, n_tags)
    class_ids = classes.encode(words)
    counts = smooth_lexicon(lexicon, classes, class_ids)
    return TextbookHMM(
        order,
        corpus.tags,
        Symbols(words, classes.names),
        estimate_emissions(counts, lexicon.row_sums(), classes, class_ids, constraints),
        count_transitions(corpus.tag_ids, corpus.lengths, n_tags + 1, order),
        get_legal_transitions(constraints, n_tags),
        np.ones(len(words), bool),
    )


def count_word_tags(corpus: Corpus) -> SparseMatrix:
    """Return the word types x tags matrix of counts."""
    tagged = corpus.tag_ids >= 0
    ones = np.ones(tagged.sum())
    return SparseMatrix.from_triplets((corpus.word_ids[tagged], corpus.tag_ids[tagged], ones))


def get_legal_transitions(constraints: BioConstraints | None, n_tags: int) -> Bools:
    return np.ones((n_tags + 1,) * 2, bool) if constraints is None else constraints.legal
