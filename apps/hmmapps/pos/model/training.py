"""From sentences to a tagger, by any method."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from hmmapps import BadInputError, say
from hmmapps.pos.formats.conllu import UPOS_TAGS, with_tags_from
from hmmapps.pos.formats.sentence import Column, Method, Sentence
from hmmapps.pos.model.corpus import corpus_of, numbered_tags
from hmmapps.pos.model.grammar import SpanRules
from hmmapps.pos.model.hybrid import train_hybrid
from hmmapps.pos.model.scorer import Corpus, Scorer
from hmmapps.pos.model.tagger import Tagger, fingerprint
from hmmapps.pos.model.textbook import reestimate, train_textbook
from hmmapps.pos.spans import OUTSIDE, Scheme, in_iob2, join_tag, scheme_of, split_tag

MOST_TAGS = 2_000
FEW_TAGS = 20


def train_tagger(
    sentences: Iterable[Sentence],
    method: Method = "hybrid",
    column: Column = "upos",
    *,
    raw: Iterable[Sentence] | None = None,
    dictionary: dict[str, list[str]] | None = None,
    marks_spans: bool = False,
) -> Tagger:
    """With `raw` or a `dictionary`, those of `sentences` that have no tags are raw text too."""
    is_supervised = raw is None and dictionary is None
    given = _Reading(keeps_untagged=not is_supervised)
    corpus = corpus_of(given.tagged(with_tags_from(sentence, column) for sentence in sentences))
    if not corpus.tags and dictionary is None:
        raise BadInputError(
            "the input has no tags to learn from; give token TAB tag lines, CoNLL-U or a corpus"
        )
    scheme: Scheme | None = None
    if marks_spans:
        scheme, corpus = _scheme_and_iob2(corpus)
    if len(corpus.tags) > max(FEW_TAGS, 2 * len(corpus.vocabulary)):
        raise BadInputError(
            f"the input has {len(corpus.tags):,} tags but only {len(corpus.vocabulary):,} words; "
            "if the tag comes first, give --word-column 2 --tag-column 1"
        )
    if scheme:
        corpus = _with_every_tag(corpus)
    _check_tag_count(len(set(corpus.tags).union(*(dictionary or {}).values())))
    grammar = SpanRules(corpus.tags, scheme).grammar if scheme else None

    order = 1 if method == "first-order" else 2
    scorer: Scorer
    if is_supervised:
        if untagged := given.n_tokens - np.count_nonzero(corpus.tag_numbers >= 0):
            say(f"tokens left out for want of a tag: {untagged:,}")
        is_hybrid = method == "hybrid"
        scorer = (
            train_hybrid(corpus, grammar) if is_hybrid else train_textbook(corpus, order, grammar)
        )
    else:
        text = corpus_of(chain(given.untagged, raw or ()))
        if not text.vocabulary:
            raise BadInputError("there is no raw text to learn from; give some with --raw")
        student = train_hybrid if method == "hybrid" else None
        result = reestimate(
            corpus if corpus.vocabulary else None,
            text,
            dictionary,
            order=order,
            grammar=grammar,
            student=student,
        )
        say(result.summary)
        scorer = result.model

    if not given.has_conllu:
        column = "upos" if UPOS_TAGS.issuperset(scorer.tags) else "xpos"
    return Tagger(scorer, column, np.unique(np.array(given.fingerprints, np.int64)), scheme)


class _Reading:
    """What must be noted of sentences as they pass, since holding them would fill the memory."""

    def __init__(self, keeps_untagged: bool) -> None:
        self.keeps_untagged, self.has_conllu, self.n_tokens = keeps_untagged, False, 0
        self.fingerprints: list[int] = []
        self.untagged: list[Sentence] = []

    def tagged(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            self.n_tokens += len(sentence.words)
            if any(sentence.tags):
                self.has_conllu = self.has_conllu or bool(sentence.conllu_lines)
                self.fingerprints.append(fingerprint(sentence))
                yield sentence
            elif self.keeps_untagged:
                self.untagged.append(sentence)


def _check_tag_count(count: int) -> None:
    if count > MOST_TAGS:
        raise BadInputError(
            f"the input has {count:,} different tags, and the limit is {MOST_TAGS:,}; "
            "does the tag come before the token?"
        )


def _scheme_and_iob2(corpus: Corpus) -> tuple[Scheme, Corpus]:
    names, tags = [None, *corpus.tags], corpus.tag_numbers + 1
    before = np.roll(tags, 1)
    before[corpus.lengths.cumsum() - corpus.lengths] = 0
    cells, counts = np.unique(pairs := before * len(names) + tags, return_counts=True)
    neighbours = [(names[cell // len(names)], names[cell % len(names)]) for cell in cells.tolist()]
    scheme = scheme_of(dict(zip(neighbours, counts.tolist(), strict=True)))
    new_names, numbers = numbered_tags([in_iob2(*pair) for pair in neighbours])
    return scheme, replace(corpus, tags=new_names, tag_numbers=numbers[cells.searchsorted(pairs)])


def _with_every_tag(corpus: Corpus) -> Corpus:
    """Adds O and any I-X that the text lacks, so that every span can be written and pinned."""
    inner = {join_tag("I", split_tag(tag)[1]) for tag in corpus.tags if tag != OUTSIDE}
    return replace(corpus, tags=corpus.tags + sorted({OUTSIDE, *inner} - set(corpus.tags)))
