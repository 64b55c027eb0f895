"""Trains a `Tagger` from sentences, by any method."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from hmmapps import BadInputError, say
from hmmapps.pos.data.conllu import UPOS_TAGS, select_tag_column
from hmmapps.pos.data.sentence import Column, Sentence
from hmmapps.pos.model.bio import BioTagset
from hmmapps.pos.model.corpus import Corpus, build_corpus, encode_tags
from hmmapps.pos.model.hybrid import train_hybrid
from hmmapps.pos.model.methods import Method
from hmmapps.pos.model.morphology.training import MorphologyTrainer
from hmmapps.pos.model.scorer import Scorer
from hmmapps.pos.model.splitting.training import SplitterTrainer
from hmmapps.pos.model.tagger import Tagger, compute_fingerprint
from hmmapps.pos.model.textbook import reestimate, train_textbook
from hmmapps.pos.spans import OUTSIDE, Scheme, detect_scheme, join_tag, split_tag, to_iob2

MAX_TAGS = 2_000
SMALL_TAGSET = 20


def train_tagger(
    sentences: Iterable[Sentence],
    method: Method = "hybrid",
    column: Column = "upos",
    *,
    raw: Iterable[Sentence] | None = None,
    dictionary: dict[str, list[str]] | None = None,
    marks_spans: bool = False,
) -> Tagger:
    """Train a tagger, supervised or, with `raw` or `dictionary`, semi-supervised.

    Args:
        sentences: The training set. In semi-supervised training its untagged sentences are raw
            text too.
        method: The kind of model.
        column: The tag column to learn from CoNLL-U.
        raw: Untagged text for Baum-Welch.
        dictionary: The tags that each word may have.
        marks_spans: Whether the tags mark entities or chunks, and so obey BIO constraints.
    """
    is_supervised = raw is None and dictionary is None
    record = _InputRecord(keeps_untagged=not is_supervised)
    corpus = build_corpus(
        record.filter_tagged(select_tag_column(sentence, column) for sentence in sentences)
    )
    if not corpus.tags and dictionary is None:
        raise BadInputError(
            "the input has no tags to learn from; give token TAB tag lines, CoNLL-U or a corpus"
        )
    scheme: Scheme | None = None
    if marks_spans:
        scheme, corpus = _convert_to_iob2(corpus)
    if len(corpus.tags) > max(SMALL_TAGSET, 2 * len(corpus.vocabulary)):
        raise BadInputError(
            f"the input has {len(corpus.tags):,} tags but only {len(corpus.vocabulary):,} words; "
            "if the tag comes first, give --word-column 2 --tag-column 1"
        )
    if scheme:
        corpus = _complete_tagset(corpus)
    _check_tag_count(len(set(corpus.tags).union(*(dictionary or {}).values())))
    constraints = BioTagset(corpus.tags, scheme).constraints if scheme else None

    order = 1 if method == "first-order" else 2
    scorer: Scorer
    if is_supervised:
        if untagged := record.n_tokens - np.count_nonzero(corpus.tag_ids >= 0):
            say(f"tokens left out because they have no tag: {untagged:,}")
        is_hybrid = method == "hybrid"
        scorer = (
            train_hybrid(corpus, constraints)
            if is_hybrid
            else train_textbook(corpus, order, constraints)
        )
    else:
        text = build_corpus(chain(record.untagged, raw or ()))
        if not text.vocabulary:
            raise BadInputError("there is no raw text to learn from; give some with --raw")
        student = train_hybrid if method == "hybrid" else None
        result = reestimate(
            corpus, text, dictionary, order=order, constraints=constraints, student=student
        )
        say(result.summary)
        scorer = result.model

    if not record.has_conllu:
        column = "upos" if UPOS_TAGS.issuperset(scorer.tags) else "xpos"
    fingerprints = np.unique(np.array(record.fingerprints, np.int64))
    morphology = None if scheme else record.morphology.train(corpus, scorer.tags)
    return Tagger(scorer, column, fingerprints, scheme, record.splitter.train(), morphology)


class _InputRecord:
    """Notes facts about the sentences as they stream past, so that they need not be kept."""

    def __init__(self, keeps_untagged: bool) -> None:
        self.keeps_untagged, self.has_conllu, self.n_tokens = keeps_untagged, False, 0
        self.fingerprints: list[int] = []
        self.untagged: list[Sentence] = []
        self.splitter = SplitterTrainer()
        self.morphology = MorphologyTrainer()

    def filter_tagged(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            self.n_tokens += len(sentence.words)
            self.splitter.add(sentence)
            if any(sentence.tags):
                self.has_conllu = self.has_conllu or bool(sentence.conllu_lines)
                self.fingerprints.append(compute_fingerprint(sentence))
                self.morphology.add(sentence)
                yield sentence
            elif self.keeps_untagged:
                self.untagged.append(sentence)


def _check_tag_count(count: int) -> None:
    if count > MAX_TAGS:
        raise BadInputError(
            f"the input has {count:,} different tags, and the limit is {MAX_TAGS:,}; "
            "does the tag come before the token?"
        )


def _convert_to_iob2(corpus: Corpus) -> tuple[Scheme, Corpus]:
    """Return the corpus's tagging scheme, and the corpus with its tags in IOB2."""
    names, tags = [None, *corpus.tags], corpus.tag_ids + 1
    before = np.roll(tags, 1)
    before[corpus.lengths.cumsum() - corpus.lengths] = 0
    cells, counts = np.unique(pairs := before * len(names) + tags, return_counts=True)
    bigrams = [(names[cell // len(names)], names[cell % len(names)]) for cell in cells.tolist()]
    scheme = detect_scheme(dict(zip(bigrams, counts.tolist(), strict=True)))
    new_names, ids = encode_tags([to_iob2(*pair) for pair in bigrams])
    return scheme, replace(corpus, tags=new_names, tag_ids=ids[cells.searchsorted(pairs)])


def _complete_tagset(corpus: Corpus) -> Corpus:
    """Add O and any I-X that the corpus lacks, so that every span can be written and pinned."""
    inner = {join_tag("I", split_tag(tag)[1]) for tag in corpus.tags if tag != OUTSIDE}
    return replace(corpus, tags=corpus.tags + sorted({OUTSIDE, *inner} - set(corpus.tags)))
