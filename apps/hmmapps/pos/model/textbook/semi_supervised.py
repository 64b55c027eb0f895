"""Learns from raw text too, and checks on held-out tagged sentences that it helps."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hmmapps import track
from hmmapps.pos.model.scorer import Bools, Corpus, Grammar, Ints, Scorer
from hmmapps.pos.model.textbook.baum_welch import Dictionary, baum_welch, blocks, words_of
from hmmapps.pos.model.textbook.counting import train_textbook
from hmmapps.pos.model.textbook.symbols import numbered
from hmmapps.pos.spans import OUTSIDE, spans_of

Student = Callable[[Corpus, Grammar | None], Scorer]

FOLDS = 5
ENOUGH_HELD_OUT = 3_000  # tokens or spans; until then, one fold after another is held out


@dataclass(frozen=True)
class Reestimated:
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
    grammar: Grammar | None = None,
    student: Student | None = None,
) -> Reestimated:
    """Baum-Welch on `raw`, starting from tagged text, a dictionary of words' tags, or both.

    The model is a `Textbook` of this `order`, unless there is tagged text and a `student` such as
    `train_hybrid`: that then learns from the raw text as Baum-Welch tags it. The tags of `raw` are
    ignored. A `grammar` is for the tags of `tagged`, then the dictionary's others in sorted order.
    """
    learner = Learner(raw, dictionary or {}, order, grammar, student)
    nothing = np.zeros(0, np.int64)
    tagged = tagged or Corpus([], [], nothing, nothing, nothing)
    if len(tagged.lengths) < 2:
        model = learner.with_raw(tagged)
        summary = f"the {model.name} model is unchecked: there are no tagged sentences to hold out"
        return Reestimated(model, None, None, summary)

    tallies = np.zeros((2, 3), np.int64)
    for fold in track(range(min(FOLDS, len(tagged.lengths))), "folds"):
        is_held = np.arange(len(tagged.lengths)) % FOLDS == fold
        rest, held = _sentences(tagged, ~is_held), _sentences(tagged, is_held)
        models = learner.plain(rest), learner.with_raw(rest)
        tallies += [_tally(model, held, grammar is not None) for model in models]
        if tallies[0, 1] >= ENOUGH_HELD_OUT:
            break
    right, true, found = tallies.T
    before, after = (2 * right / np.maximum(true + found, 1)).tolist()
    measure, things = ("accuracy", "tokens") if grammar is None else ("F1", "spans")
    extra = "the raw text with the dictionary" if dictionary else "the raw text"
    verdict = "helps" if after > before else "does not help, and is left out"
    summary = (
        f"{extra} {verdict}: {measure} on {true[0]:,} held-out {things} is "
        f"{before:.2%} without it and {after:.2%} with it"
    )
    model = learner.with_raw(tagged) if after > before else learner.plain(tagged)
    return Reestimated(model, before, after, summary)


@dataclass(frozen=True)
class Learner:
    """The two ways to learn from tagged text, between which `reestimate` chooses."""

    raw: Corpus
    dictionary: Dictionary
    order: int = 2
    grammar: Grammar | None = None
    student: Student | None = None

    def plain(self, tagged: Corpus) -> Scorer:
        if self.student:
            return self.student(tagged, self.grammar)
        return train_textbook(tagged, self.order, self.grammar)

    def with_raw(self, tagged: Corpus) -> Scorer:
        new_tags = sorted(set().union(*self.dictionary.values()) - set(tagged.tags))
        tagged = replace(tagged, tags=tagged.tags + new_tags)
        teacher = baum_welch(tagged, self.raw, self.dictionary, self.order, self.grammar)
        if self.student is None or not len(tagged.lengths):
            return teacher
        tags = best_tags(teacher, self.raw)
        if not self.dictionary:  # which the student has not read, so its opinion is worth less
            tags[tags != best_tags(self.plain(tagged), self.raw)] = -1
        return self.student(_joined(tagged, replace(self.raw, tag_numbers=tags)), self.grammar)


def best_tags(model: Scorer, corpus: Corpus) -> Ints:
    words = words_of(corpus)
    lattices = (model.lattice(words[tokens], sizes) for tokens, sizes in blocks(corpus.lengths))
    return np.concatenate([each.viterbi(model.beam).states for each in lattices], dtype=np.int64)


def _tally(model: Scorer, held: Corpus, by_span: bool) -> tuple[int, int, int]:
    """How many tags or spans are right, true and found. A token without a tag is not scored."""
    found, is_tagged = best_tags(model, held), held.tag_numbers >= 0
    if not by_span:
        return int((found == held.tag_numbers).sum()), int(is_tagged.sum()), int(is_tagged.sum())
    names = np.array([*model.tags, OUTSIDE])
    true_spans, found_spans = (
        set(spans_of(names[np.insert(tags, np.cumsum(held.lengths), -1)].tolist()))
        for tags in (held.tag_numbers, np.where(is_tagged, found, -1))
    )
    return len(true_spans & found_spans), len(true_spans), len(found_spans)


def _sentences(corpus: Corpus, kept: Bools) -> Corpus:
    tokens = np.repeat(kept, corpus.lengths)
    used, numbers = np.unique(corpus.word_numbers[tokens], return_inverse=True)
    vocabulary = [corpus.vocabulary[word] for word in used.tolist()]
    return Corpus(
        vocabulary, corpus.tags, numbers, corpus.tag_numbers[tokens], corpus.lengths[kept]
    )


def _joined(first: Corpus, second: Corpus) -> Corpus:
    """Both number their tags as `first` does."""
    words = numbered(dict.fromkeys(first.vocabulary + second.vocabulary))
    renumbered = np.array([words[word] for word in second.vocabulary])[second.word_numbers]
    return Corpus(
        list(words),
        first.tags,
        np.append(first.word_numbers, renumbered),
        np.append(first.tag_numbers, second.tag_numbers),
        np.append(first.lengths, second.lengths),
    )
