"""Measure what raw text and a tag dictionary add to a little tagged text.

HMM_DATA=... python benchmarks/tagging_raw_text.py
"""

import random
from collections import defaultdict

from timing import print_table, use_one_core

use_one_core()

from hmmapps.pos.formats.sentence import sentences_from_python
from hmmapps.pos.model.corpus import corpus_of
from hmmapps.pos.model.hybrid import train_hybrid
from hmmapps.pos.model.scorer import Corpus, Scorer
from hmmapps.pos.model.textbook.semi_supervised import Learner, best_tags, reestimate
from hmmapps.pos.report.corpora import ROWS, Tagged

CORPORA = ["treebank", "en_ewt", "lt_alksnis", "brown"]
SIZES = [50, 200, 500, 2000]


def corpus(sentences: Tagged) -> Corpus:
    return corpus_of(sentences_from_python(sentences))


def accuracy(model: Scorer, test: Corpus) -> str:
    pairs = zip(best_tags(model, test), test.tag_numbers, strict=True)
    right = sum(model.tags[found] == test.tags[true] for found, true in pairs)
    return f"{100 * right / len(test.tag_numbers):.1f}"


def main() -> None:
    with_tags, with_dictionary = [], []
    for name in CORPORA:
        train, test = ROWS[name].train, corpus(ROWS[name].test)
        random.Random(0).shuffle(train)
        for size in (size for size in SIZES if size < len(train) and name != "brown"):
            tagged, raw = corpus(train[:size]), corpus(train[size:])
            with_tags.append([name, f"{size:,}", f"{len(raw.word_numbers):,}"])
            for learner in Learner(raw, {}), Learner(raw, {}, student=train_hybrid):
                models = learner.plain(tagged), learner.with_raw(tagged)
                with_tags[-1] += [accuracy(model, test) for model in models]

        dictionary = defaultdict(set)
        for word, tag in (pair for sentence in train for pair in sentence):
            dictionary[word].add(tag)
        models = [reestimate(None, corpus(train), dictionary, order=n).model for n in (1, 2)]
        for student in None, train_hybrid:
            learner = Learner(corpus(train[50:]), dictionary, student=student)
            models.append(learner.with_raw(corpus(train[:50])))
        with_dictionary.append([name, *(accuracy(model, test) for model in models)])

    header = ["Corpus", "Tagged sentences", "Raw tokens", "trigram", "+ raw", "hybrid", "+ raw"]
    print_table("Accuracy with the rest of the training part as raw text.", header, with_tags)
    header = ["Corpus", "first-order", "trigram", "trigram, 50 tagged", "hybrid, 50 tagged"]
    print_table("Accuracy with a dictionary of the training part.", header, with_dictionary)


if __name__ == "__main__":
    main()
