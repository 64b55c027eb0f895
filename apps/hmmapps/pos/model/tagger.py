"""The `Tagger`, which decodes the lattice of either kind of model."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from hmmapps import BadInputError, Metrics
from hmmapps.lazy import lazy_imports
from hmmapps.pos.data.conllu import TAG_COLUMNS, select_tag_column
from hmmapps.pos.data.passage import Passage
from hmmapps.pos.data.sentence import Column, Sentence, Tagging, flatten_sentences, to_nfc
from hmmapps.pos.model.bio import BioTagset
from hmmapps.pos.model.morphology.bundles import get_attribute, split_bundle
from hmmapps.pos.model.morphology.deferred import DeferredFeatures
from hmmapps.pos.model.punctuation import PunctuationNormaliser
from hmmapps.pos.model.scorer import Scorer
from hmmapps.pos.model.splitting.splitter import Split, split_passages
from hmmapps.pos.spans import PREFIXES, Scheme, split_tag
from hmmcore import ImpossibleSequenceError, Lattice
from hmmcore.arrays import Bools, Ints

with lazy_imports():
    from hmmapps.pos.model import hybrid, textbook
    from hmmapps.pos.model.morphology import model as morphology_model
    from hmmapps.pos.model.splitting import learnt, rules


class Tagger:
    """A trained tagger, as `adapter.train` and `adapter.load` return it.

    Args:
        scorer: The hybrid or textbook model that scores candidate tags.
        column: The CoNLL-U column that the tags belong to.
        training_fingerprints: Hashes of the training sentences, with which an evaluation detects
            overlap with its test set.
        scheme: The tagging scheme if the tags mark spans, or None for parts of speech.
        splitter: The learnt tokeniser, or None to split raw text by rules.
        morphology: The model of morphological features, if the training set had any.

    Attributes:
        tags: The tag set of the output.
    """

    def __init__(
        self,
        scorer: Scorer,
        column: Column = "xpos",
        training_fingerprints: Ints | None = None,
        scheme: Scheme | None = None,
        splitter: "learnt.LearntSplitter | None" = None,
        morphology: "morphology_model.MorphologyModel | None" = None,
    ) -> None:
        self.morphology = morphology
        self.scorer, self.column, self.scheme, self.splitter = scorer, column, scheme, splitter
        self.training_fingerprints = (
            np.zeros(0, np.int64) if training_fingerprints is None else training_fingerprints
        )
        self._bio = BioTagset(scorer.tags, scheme) if scheme else None
        self.tags = self._bio.names if self._bio else scorer.tags
        self._names = np.array(self.tags, object)

    def knows(self, words: list[str], lengths: list[int] | None = None) -> Bools:
        """Whether each word was in the tagged training text. By default they are one sentence."""
        return self.scorer.knows(
            self._normaliser.normalise(words, np.array(lengths or [len(words)]))
        )

    def split(self, items: Iterable[Sentence | Passage]) -> Iterator[Sentence]:
        """Split raw text into untagged sentences, and pass on those that come ready split."""
        return split_passages(self.split_text, items)

    def split_text(self, text: str) -> Split:
        """Split one text, by the learnt tokeniser or else by rules."""
        return self.splitter.split(text) if self.splitter else rules.split_by_rules(text)

    def tag(
        self,
        sentences: Sequence[Sentence],
        *,
        confidence: bool = False,
        n_best: int = 0,
        keep_tags: bool = False,
    ) -> list[Sentence]:
        """Tag a batch of sentences by Viterbi decoding.

        Args:
            sentences: The sentences, which are not modified.
            confidence: Also fill in `confidences`, by the forward-backward algorithm.
            n_best: Also fill in `taggings`, with up to this many tag sequences.
            keep_tags: Constrain decoding to the tags that the sentences already have.

        Returns:
            A tagged copy of each sentence, with `features` if the model has learnt them.
        """
        words, lengths = flatten_sentences(sentence.words for sentence in sentences)
        if not words:
            return [self._tag_empty(sentence, confidence, n_best) for sentence in sentences]
        sizes, given = _drop_zeros(lengths), None
        if keep_tags:
            given = [tag for s in sentences for tag in select_tag_column(s, self.column).tags]
        try:
            lattice = self._build_lattice(words, sizes, given)
            path = lattice.viterbi(self.scorer.beam).states
        except ImpossibleSequenceError as error:
            if not keep_tags:
                raise
            for sentence in sentences if len(sentences) > 1 else ():  # find the one that fails
                self.tag([sentence], keep_tags=True)
            pairs = sentences[0].pairs
            shown = " ".join(f"{word}/{tag}" if tag else word for word, tag in pairs)
            raise BadInputError(f"no legal tagging keeps the tags of: {shown:.300}") from error

        tags, column = self._to_tag_names(path, sizes), self.column
        spans = list(pairwise(accumulate(lengths, initial=0)))
        tagged = [
            Sentence(
                s.words,
                tags[a:b],
                s.part,
                s.conllu_lines,
                column,
                None,
                None,
                None,
                s.passage,
                s.layout,
            )
            for s, (a, b) in zip(sentences, spans, strict=True)
        ]
        if self.morphology:
            predict = cache(partial(self.morphology.predict, words, path, sizes))
            for sentence, (start, end) in zip(tagged, spans, strict=True):
                sentence.features = DeferredFeatures(predict, start, end)
        if confidence:
            confidences = self._compute_confidences(lattice, path)
            for sentence, (start, end) in zip(tagged, spans, strict=True):
                sentence.confidences = confidences[start:end]
        if n_best:
            ranked = iter(self._decode_n_best(lattice, n_best))
            for sentence in tagged:
                sentence.taggings = next(ranked) if sentence.words else [Tagging([], 1.0)]
        return tagged

    def tag_words(self, words: list[str], lengths: list[int]) -> list[str]:
        """Return the tags of concatenated sentences of these `lengths`, as one list."""
        if not words:
            return []
        sizes = _drop_zeros(lengths)
        return self._to_tag_names(
            self._build_lattice(words, sizes).viterbi(self.scorer.beam).states, sizes
        )

    def _tag_empty(self, sentence: Sentence, confidence: bool, n_best: int) -> Sentence:
        return replace(
            sentence,
            confidences=[] if confidence else None,
            taggings=[Tagging([], 1.0)] if n_best else None,
            features=[] if self.morphology else None,
        )

    def _build_lattice(
        self, words: list[str], sizes: Ints, given: list[str | None] | None = None
    ) -> Lattice:
        words, pinned = self._normaliser.normalise(words, sizes), self._encode_pinned(given)
        if self._bio is None or (pinned is None and self.scorer.obeys_constraints):
            return self.scorer.lattice(words, sizes, pinned)
        return self._bio.constrain(self.scorer.lattice(words, sizes), pinned)

    def _encode_pinned(self, given: list[str | None] | None) -> Ints | None:
        if given is None:
            return None
        ids = {None: -1} | {tag: number for number, tag in enumerate(self.tags)}
        try:
            return np.fromiter(map(ids.__getitem__, given), np.int64, len(given))
        except KeyError as error:
            raise BadInputError(f"cannot keep the tag {error}: the model lacks it") from error

    def _to_tag_names(self, path: Ints, sizes: Ints) -> list[Any]:
        if self._bio:
            path = self._bio.to_scheme(path, sizes)
        names: list[Any] = self._names.take(path).tolist()
        return names

    def _compute_confidences(self, lattice: Lattice, path: Ints) -> list[float]:
        is_chosen = lattice.labels == np.repeat(path, np.diff(lattice.offsets))
        chosen = lattice.posterior(self.scorer.beam).candidates * is_chosen
        posteriors = np.add.reduceat(chosen, lattice.offsets[:-1]).clip(0, 1)
        confidences = self.scorer.confidences(lattice, posteriors)
        return list(confidences.tolist())

    def _decode_n_best(self, lattice: Lattice, n: int) -> list[list[Tagging]]:
        """Return each sentence's n-best list. No beam is used, as it would cut the list short."""
        totals = lattice.posterior().log_totals.tolist()
        return [
            [
                Tagging(
                    self._to_tag_names(path.states, np.array([len(path.states)])),
                    min(math.exp(path.log_prob - total), 1.0),
                )
                for path in paths
            ]
            for paths, total in zip(lattice.n_best(n), totals, strict=True)
        ]

    @cached_property
    def _normaliser(self) -> PunctuationNormaliser:
        return PunctuationNormaliser(self.scorer)

    def summarise(self) -> Metrics:
        """Return what `hmm inspect` lists."""
        facts: Metrics = {
            "method": self.scorer.name,
            f"tags ({len(self.tags)})": " ".join(self.tags),
        }
        if self.scheme:
            types = sorted({split_tag(tag)[1] for tag in self.tags} - {""})
            facts |= {"span_types": types, "scheme": self.scheme}
        else:
            facts["CoNLL-U column"] = self.column
        bundles = self.morphology.lexicon.bundles if self.morphology else []
        features = {get_attribute(each) for bundle in bundles for each in split_bundle(bundle)}
        return facts | {
            "vocabulary": f"{self.scorer.n_words:,} words",
            "morphological_features": sorted(features) or "none",
            "tokeniser": "learnt" if self.splitter else "not in this file",
        }

    def pack(self) -> dict[str, Any]:
        return {
            "method": self.scorer.name,
            "column": self.column,
            "scheme": self.scheme,
            "training_fingerprints": self.training_fingerprints,
            "scorer": self.scorer.pack(),
            "splitter": self.splitter and self.splitter.pack(),
            "morphology": self.morphology and self.morphology.pack(),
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
        splitter = content.get("splitter") and learnt.LearntSplitter.unpack(content["splitter"])
        morphology = None
        if (packed := content.get("morphology")) is not None:
            morphology = morphology_model.MorphologyModel.unpack(packed, len(scorer.tags))
        return cls(scorer, content["column"], fingerprints, content["scheme"], splitter, morphology)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger.unpack, (self.pack(),)


def _unpack_scorer(method: str, content: dict[str, Any]) -> Scorer:
    if method == "hybrid":
        return hybrid.HybridModel.unpack(content)
    if method in ("trigram", "first-order"):
        return textbook.TextbookHMM.unpack(content)
    raise ValueError(f"its method, {method!r}, is unknown")


def _drop_zeros(lengths: list[int]) -> Ints:
    return np.array([*filter(None, lengths)], np.int64)


def compute_fingerprint(sentence: Sentence) -> int:
    """Return a 64-bit hash of the sentence's tokens."""
    text = to_nfc("\n".join(sentence.words)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)
