"""Learns a textbook tagger from tagged text."""

import numpy as np

from hmmapps.pos.model.scorer import Bools, Corpus, Grammar
from hmmapps.pos.model.textbook.emissions import Classes, emissions_of, smoothed
from hmmapps.pos.model.textbook.model import Textbook
from hmmapps.pos.model.textbook.sparse import Sparse
from hmmapps.pos.model.textbook.symbols import Symbols
from hmmapps.pos.model.textbook.transitions import count_moves


def train_textbook(corpus: Corpus, order: int, grammar: Grammar | None = None) -> Textbook:
    """`order` is 1 or 2: how many tags before it a tag depends on."""
    lexicon, n_tags = count_words(corpus), len(corpus.tags)
    seen = np.unique(lexicon.rows)
    words, lexicon = [corpus.vocabulary[word] for word in seen.tolist()], lexicon.take(seen)
    classes = Classes(words, lexicon, n_tags)
    class_of = classes.of(words)
    counts = smoothed(lexicon, classes, class_of)
    return Textbook(
        order,
        corpus.tags,
        Symbols(words, classes.names),
        emissions_of(counts, lexicon.row_sums(), classes, class_of, grammar),
        count_moves(corpus.tag_numbers, corpus.lengths, n_tags + 1, order),
        legal_pairs(grammar, n_tags),
        np.ones(len(words), bool),
    )


def count_words(corpus: Corpus) -> Sparse:
    """How often each word had each tag."""
    tagged = corpus.tag_numbers >= 0
    ones = np.ones(tagged.sum())
    return Sparse.summing((corpus.word_numbers[tagged], corpus.tag_numbers[tagged], ones))


def legal_pairs(grammar: Grammar | None, n_tags: int) -> Bools:
    return np.ones((n_tags + 1,) * 2, bool) if grammar is None else grammar.legal
