"""The tagger: any model's lattice, searched by the engine."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import iadd
from typing import Any

import numpy as np

from hmmapps import BadInputError
from hmmapps.pos.formats.conllu import TAG_COLUMNS, with_tags_from
from hmmapps.pos.formats.sentence import Column, Sentence, Tagging
from hmmapps.pos.model.corpus import composed
from hmmapps.pos.model.grammar import SpanRules
from hmmapps.pos.model.scorer import Bools, Ints, Scorer
from hmmapps.pos.model.spellings import Speller
from hmmapps.pos.spans import PREFIXES, Scheme
from hmmcore import ImpossibleSequenceError, Lattice


class Tagger:
    def __init__(
        self,
        scorer: Scorer,
        column: Column = "xpos",
        training_fingerprints: Ints | None = None,
        scheme: Scheme | None = None,
    ) -> None:
        """`column` is where the tags belong in CoNLL-U. With a `scheme`, they mark spans."""
        self.scorer, self.column, self.scheme = scorer, column, scheme
        # They let an evaluation notice sentences that were not held out.
        self.training_fingerprints = (
            np.zeros(0, np.int64) if training_fingerprints is None else training_fingerprints
        )
        self._rules = SpanRules(scorer.tags, scheme) if scheme else None
        self.tags = self._rules.names if self._rules else scorer.tags
        self._names = np.array(self.tags, object)

    def knows(self, words: list[str], lengths: list[int] | None = None) -> Bools:
        """Whether each word was in the tagged training text. By default they are one sentence."""
        return self.scorer.knows(self._speller.respelt(words, np.array(lengths or [len(words)])))

    def tag(
        self,
        sentences: Sequence[Sentence],
        *,
        confidence: bool = False,
        n_best: int = 0,
        keep_tags: bool = False,
    ) -> list[Sentence]:
        """Copies with their most probable tags; with `keep_tags`, of those that keep their own."""
        words, lengths = end_to_end(sentence.words for sentence in sentences)
        if not words:
            return [_empty(sentence, confidence, n_best) for sentence in sentences]
        sizes, given = _not_empty(lengths), None
        if keep_tags:
            given = [tag for s in sentences for tag in with_tags_from(s, self.column).tags]
        try:
            lattice = self._lattice(words, sizes, given)
            path = lattice.viterbi(self.scorer.beam).states
        except ImpossibleSequenceError as error:
            if not keep_tags:
                raise
            for sentence in sentences if len(sentences) > 1 else ():  # find the one at fault
                self.tag([sentence], keep_tags=True)
            pairs = sentences[0].pairs
            shown = " ".join(f"{word}/{tag}" if tag else word for word, tag in pairs)
            raise BadInputError(f"no legal tagging keeps the tags of: {shown:.300}") from error

        tags, column = self._named(path, sizes), self.column
        spans = list(pairwise(accumulate(lengths, initial=0)))
        tagged = [
            Sentence(sentence.words, tags[start:end], sentence.part, sentence.conllu_lines, column)
            for sentence, (start, end) in zip(sentences, spans, strict=True)
        ]
        if confidence:
            confidences = self._confidences(lattice, path)
            for sentence, (start, end) in zip(tagged, spans, strict=True):
                sentence.confidences = confidences[start:end]
        if n_best:
            ranked = iter(self._ranked(lattice, n_best))
            for sentence in tagged:
                sentence.taggings = next(ranked) if sentence.words else [Tagging([], 1.0)]
        return tagged

    def tag_words(self, words: list[str], lengths: list[int]) -> list[str]:
        """The tags of sentences that are given end to end."""
        if not words:
            return []
        sizes = _not_empty(lengths)
        return self._named(self._lattice(words, sizes).viterbi(self.scorer.beam).states, sizes)

    def _lattice(
        self, words: list[str], sizes: Ints, given: list[str | None] | None = None
    ) -> Lattice:
        words, pinned = self._speller.respelt(words, sizes), self._pinned(given)
        if self._rules is None or (pinned is None and self.scorer.keeps_grammar):
            return self.scorer.lattice(words, sizes, pinned)
        return self._rules.enforced(self.scorer.lattice(words, sizes), pinned)

    def _pinned(self, given: list[str | None] | None) -> Ints | None:
        if given is None:
            return None
        numbers = {None: -1} | {tag: number for number, tag in enumerate(self.tags)}
        try:
            return np.fromiter(map(numbers.__getitem__, given), np.int64, len(given))
        except KeyError as error:
            raise BadInputError(f"cannot keep the tag {error}: the model lacks it") from error

    def _named(self, path: Any, sizes: Ints) -> list[Any]:
        if self._rules:
            path = self._rules.written(path, sizes)
        names: list[Any] = self._names.take(path).tolist()
        return names

    def _confidences(self, lattice: Lattice, path: Any) -> list[float]:
        is_chosen = lattice.labels == np.repeat(path, np.diff(lattice.offsets))
        shares = lattice.posterior(self.scorer.beam).candidates * is_chosen
        posteriors = np.add.reduceat(shares, lattice.offsets[:-1]).clip(0, 1)
        confidences = self.scorer.confidences(lattice, posteriors)
        return list(confidences.tolist())

    def _ranked(self, lattice: Lattice, n: int) -> list[list[Tagging]]:
        """Without a beam, which would cut the list short."""
        totals = lattice.posterior().log_totals.tolist()
        return [
            [
                Tagging(
                    self._named(path.states, np.array([len(path.states)])),
                    min(math.exp(path.log_prob - total), 1.0),
                )
                for path in paths
            ]
            for paths, total in zip(lattice.n_best(n), totals, strict=True)
        ]

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.scorer)

    def pack(self) -> dict[str, Any]:
        return {
            "method": self.scorer.name,
            "column": self.column,
            "scheme": self.scheme,
            "training_fingerprints": self.training_fingerprints,
            "scorer": self.scorer.pack(),
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "Tagger":
        fingerprints = content["training_fingerprints"]
        if content["column"] not in TAG_COLUMNS:
            raise ValueError("its column is neither upos nor xpos")
        if content["scheme"] not in (None, *PREFIXES):
            raise ValueError(f"its scheme is none of {', '.join(PREFIXES)}")
        if fingerprints.dtype != np.int64 or fingerprints.ndim != 1:
            raise ValueError("its list of training sentences is damaged")
        scorer = _unpack_scorer(content["method"], content["scorer"])
        return cls(scorer, content["column"], fingerprints, content["scheme"])

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger.unpack, (self.pack(),)


def _unpack_scorer(method: str, content: dict[str, Any]) -> Scorer:
    if method == "hybrid":
        from hmmapps.pos.model.hybrid import Hybrid

        return Hybrid.unpack(content)
    if method in ("trigram", "first-order"):
        from hmmapps.pos.model.textbook import Textbook

        return Textbook.unpack(content)
    raise ValueError(f"its method, {method!r}, is unknown")


def end_to_end(sentences: Iterable[Sequence[str]]) -> tuple[list[str], list[int]]:
    """All the words, and each sentence's length."""
    listed = list(sentences)
    return reduce(iadd, listed, []), list(map(len, listed))


def _empty(sentence: Sentence, confidence: bool, n_best: int) -> Sentence:
    taggings = [Tagging([], 1.0)] if n_best else None
    return replace(sentence, confidences=[] if confidence else None, taggings=taggings)


def _not_empty(lengths: list[int]) -> Ints:
    return np.array([*filter(None, lengths)], np.int64)


def fingerprint(sentence: Sentence) -> int:
    text = composed("\n".join(sentence.words)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)
