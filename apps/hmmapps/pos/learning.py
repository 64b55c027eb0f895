"""From sentences to a tagger, by any method."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say
from hmmapps.pos.conllu import UPOS_TAGS, with_tags_from
from hmmapps.pos.corpus import corpus_of
from hmmapps.pos.grammar import SpanRules
from hmmapps.pos.hybrid import train_hybrid
from hmmapps.pos.scorer import Corpus, Scorer
from hmmapps.pos.sentence import Column, Method, Sentence
from hmmapps.pos.spans import OUTSIDE, Scheme, join_tag, scheme_of, split_tag, tags_of
from hmmapps.pos.tagger import Tagger, fingerprint
from hmmapps.pos.textbook import reestimate, train_textbook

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
    given = [with_tags_from(sentence, column) for sentence in sentences]
    tagged = [sentence for sentence in given if any(sentence.tags)]
    if not tagged and dictionary is None:
        raise BadInputError(
            "the input has no tags to learn from; give token TAB tag lines, CoNLL-U or a corpus"
        )
    scheme: Scheme | None = None
    if marks_spans:
        scheme = scheme_of(sentence.tags for sentence in tagged)
        tagged = list(map(_in_iob2, tagged))
    corpus = corpus_of(tagged)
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
    if raw is None and dictionary is None:
        if untagged := sum(sentence.tags.count(None) for sentence in given):
            say(f"tokens left out for want of a tag: {untagged:,}")
        is_hybrid = method == "hybrid"
        scorer = (
            train_hybrid(corpus, grammar) if is_hybrid else train_textbook(corpus, order, grammar)
        )
    else:
        text = corpus_of(
            [*(sentence for sentence in given if not any(sentence.tags)), *(raw or ())]
        )
        if not text.vocabulary:
            raise BadInputError("there is no raw text to learn from; give some with --raw")
        student = train_hybrid if method == "hybrid" else None
        result = reestimate(
            corpus if tagged else None,
            text,
            dictionary,
            order=order,
            grammar=grammar,
            student=student,
        )
        say(result.summary)
        scorer = result.model

    if not any(sentence.conllu_lines for sentence in tagged):
        column = "upos" if UPOS_TAGS.issuperset(scorer.tags) else "xpos"
    fingerprints = np.unique(np.fromiter(map(fingerprint, tagged), np.int64))
    return Tagger(scorer, column, fingerprints, scheme)


def _check_tag_count(count: int) -> None:
    if count > MOST_TAGS:
        raise BadInputError(
            f"the input has {count:,} different tags, and the limit is {MOST_TAGS:,}; "
            "does the tag come before the token?"
        )


def _in_iob2(sentence: Sentence) -> Sentence:
    tags = zip(sentence.tags, tags_of(sentence.spans, len(sentence.words)), strict=True)
    return replace(sentence, tags=[given and tag for given, tag in tags])


def _with_every_tag(corpus: Corpus) -> Corpus:
    """Adds O and any I-X that the text lacks, so that every span can be written and pinned."""
    inner = {join_tag("I", split_tag(tag)[1]) for tag in corpus.tags if tag != OUTSIDE}
    return replace(corpus, tags=corpus.tags + sorted({OUTSIDE, *inner} - set(corpus.tags)))
