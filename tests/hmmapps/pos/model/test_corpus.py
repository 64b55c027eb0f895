from hmmapps.pos import Sentence
from hmmapps.pos.model.corpus import build_corpus


def test_corpus_arrays():
    sentences = [
        Sentence(["e\u0301", "a"], ["Y", None]),
        Sentence([], []),
        Sentence(["\u00e9"], ["X"]),
    ]
    corpus = build_corpus(sentences)
    assert (corpus.vocabulary, corpus.tags) == (["\u00e9", "a"], ["X", "Y"])
    assert corpus.word_ids.tolist() == [0, 1, 0]
    assert corpus.tag_ids.tolist() == [1, -1, 0]
    assert corpus.lengths.tolist() == [2, 1]
