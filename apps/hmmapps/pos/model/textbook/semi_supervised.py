"""Semi-supervised training, with cross-validation to decide whether the raw text helps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hmmapps import track
from hmmapps.pos.model.bio import BioConstraints
from hmmapps.pos.model.corpus import Corpus
from hmmapps.pos.model.scorer import Scorer
from hmmapps.pos.model.textbook.baum_welch import (
    Dictionary,
    baum_welch,
    list_tokens,
    split_into_blocks,
)
from hmmapps.pos.model.textbook.counting import train_textbook
from hmmapps.pos.model.textbook.symbols import assign_ids
from hmmapps.pos.spans import OUTSIDE, spans_of
from hmmcore.arrays import Bools, Ints

Student = Callable[[Corpus, BioConstraints | None], Scorer]
"""A supervised trainer for self-training on the text that Baum-Welch has tagged."""

N_FOLDS = 5
ENOUGH_HELD_OUT = 3_000  # tokens or spans; until then, one fold after another is held out


@dataclass(frozen=True)
class ReestimationResult:
    model: Scorer
    before: float | None
    """Held-out accuracy (for spans, F1) without the raw text. None if nothing was held out."""
    after: float | None
    summary: str
    """One line for the user: whether it helped, and which model this is."""


def reestimate(
    tagged: Corpus | None,
    raw: Corpus,
    dictionary: Dictionary | None = None,
    *,
    order: int = 2,
    constraints: BioConstraints | None = None,
    student: Student | None = None,
) -> ReestimationResult:
    """Run Baum-Welch on `raw`, starting from tagged text, a tag dictionary, or both.

    The model is a `TextbookHMM` of this `order`, unless there is tagged text and a `student` like
    `train_hybrid`: that then learns from the raw text as Baum-Welch tags it. The tags of `raw` are
    ignored. `constraints` cover the tags of `tagged`, then the dictionary's others in sorted order.
    """
    trainer = SemiSupervisedTrainer(raw, dictionary or {}, order, constraints, student)
    nothing = np.zeros(0, np.int64)
    tagged = tagged or Corpus([], [], nothing, nothing, nothing)
    if len(tagged.lengths) < 2:
        model = trainer.train_semi_supervised(tagged)
        summary = f"the {model.name} model is unchecked: there are no tagged sentences to hold out"
        return ReestimationResult(model, None, None, summary)

    counts = np.zeros((2, 3), np.int64)
    for fold in track(range(min(N_FOLDS, len(tagged.lengths))), "folds"):
        is_held_out = np.arange(len(tagged.lengths)) % N_FOLDS == fold
        rest = _select_sentences(tagged, ~is_held_out)
        held_out = _select_sentences(tagged, is_held_out)
        models = trainer.train_supervised(rest), trainer.train_semi_supervised(rest)
        counts += [_count_matches(model, held_out, constraints is not None) for model in models]
        if counts[0, 1] >= ENOUGH_HELD_OUT:
            break
    correct, gold, predicted = counts.T
    before, after = (2 * correct / np.maximum(gold + predicted, 1)).tolist()
    measure, units = ("accuracy", "tokens") if constraints is None else ("F1", "spans")
    extra = "the raw text with the dictionary" if dictionary else "the raw text"
    verdict = "helps" if after > before else "does not help, and is left out"
    summary = (
        f"{extra} {verdict}: {measure} on {gold[0]:,} held-out {units} is "
        f"{before:.2%} without it and {after:.2%} with it"
    )
    model = (
        trainer.train_semi_supervised(tagged)
        if after > before
        else trainer.train_supervised(tagged)
    )
    return ReestimationResult(model, before, after, summary)


@dataclass(frozen=True)
class SemiSupervisedTrainer:
    """Trains with or without the raw text. `reestimate` chooses between the two."""

    raw: Corpus
    dictionary: Dictionary
    order: int = 2
    constraints: BioConstraints | None = None
    student: Student | None = None

    def train_supervised(self, tagged: Corpus) -> Scorer:
        if self.student:
            return self.student(tagged, self.constraints)
        return train_textbook(tagged, self.order, self.constraints)

    def train_semi_supervised(self, tagged: Corpus) -> Scorer:
        new_tags = sorted(set().union(*self.dictionary.values()) - set(tagged.tags))
        tagged = replace(tagged, tags=tagged.tags + new_tags)
        teacher = baum_welch(tagged, self.raw, self.dictionary, self.order, self.constraints)
        if self.student is None or not len(tagged.lengths):
            return teacher
        tags = decode_corpus(teacher, self.raw)
        if not self.dictionary:  # with one, the teacher knows more and needs no second vote
            tags[tags != decode_corpus(self.train_supervised(tagged), self.raw)] = -1
        return self.student(_concatenate(tagged, replace(self.raw, tag_ids=tags)), self.constraints)


def decode_corpus(model: Scorer, corpus: Corpus) -> Ints:
    """Return the Viterbi tag id of every token."""
    words = list_tokens(corpus)
    lattices = (
        model.lattice(words[tokens], sizes) for tokens, sizes in split_into_blocks(corpus.lengths)
    )
    return np.concatenate([each.viterbi(model.beam).states for each in lattices], dtype=np.int64)


def _count_matches(model: Scorer, held_out: Corpus, by_span: bool) -> tuple[int, int, int]:
    """Count the correct, gold and predicted tags or spans. Untagged tokens are not scored."""
    predicted, is_tagged = decode_corpus(model, held_out), held_out.tag_ids >= 0
    if not by_span:
        return (
            int((predicted == held_out.tag_ids).sum()),
            int(is_tagged.sum()),
            int(is_tagged.sum()),
        )
    names = np.array([*model.tags, OUTSIDE])
    gold_spans, predicted_spans = (
        set(spans_of(names[np.insert(tags, np.cumsum(held_out.lengths), -1)].tolist()))
        for tags in (held_out.tag_ids, np.where(is_tagged, predicted, -1))
    )
    return len(gold_spans & predicted_spans), len(gold_spans), len(predicted_spans)


def _select_sentences(corpus: Corpus, kept: Bools) -> Corpus:
    tokens = np.repeat(kept, corpus.lengths)
    used, ids = np.unique(corpus.word_ids[tokens], return_inverse=True)
    vocabulary = [corpus.vocabulary[word] for word in used.tolist()]
    return Corpus(vocabulary, corpus.tags, ids, corpus.tag_ids[tokens], corpus.lengths[kept])


def _concatenate(first: Corpus, second: Corpus) -> Corpus:
    """Concatenate two corpora whose tag ids both refer to `first.tags`."""
    words = assign_ids(dict.fromkeys(first.vocabulary + second.vocabulary))
    renumbered = np.array([words[word] for word in second.vocabulary])[second.word_ids]
    return Corpus(
        list(words),
        first.tags,
        np.append(first.word_ids, renumbered),
        np.append(first.tag_ids, second.tag_ids),
        np.append(first.lengths, second.lengths),
    )
