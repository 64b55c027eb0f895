"""A first-order HMM whose states are tags and whose symbols are words and word classes."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmapps.pos.conllu import TAG_COLUMNS
from hmmapps.pos.raw_text import STRAIGHT_QUOTES
from hmmapps.pos.sentence import Column, Sentence
from hmmapps.pos.word_classes import ANY_WORD, narrowest_class
from hmmcore import HMM, Categorical, Sequences

# How the Penn Treebank writes what people type.
TREEBANK_SPELLINGS = {"(": "-LRB-", ")": "-RRB-", "{": "-LCB-", "}": "-RCB-", '"': "''"}


@dataclass(frozen=True)
class Tagger:
    hmm: HMM
    words: dict[str, int]
    """Each word's symbol. The classes' symbols follow those of the words."""
    classes: dict[str, int]
    column: Column
    """The CoNLL-U column that the tags belong to."""
    training_fingerprints: NDArray[np.int64]
    """Lets an evaluation notice sentences that were not held out."""

    @property
    def tags(self) -> list[str]:
        return [str(state) for state in self.hmm.states or ()]

    def knows(self, word: str) -> bool:
        return composed(word) in self.words

    def tag(self, sentences: list[Sentence]) -> list[Sentence]:
        """The sentences with their most probable tags, in place of any they had."""
        symbols = [symbol for sentence in sentences for symbol in self.symbols(sentence.words)]
        tags: list[str | None] = []
        if symbols:
            lengths = [len(sentence.words) for sentence in sentences if sentence.words]
            path = self.hmm.viterbi(Sequences(np.array(symbols), np.array(lengths)))
            tags = np.array(self.tags, dtype=object)[path.states].tolist()
        tagged, start = [], 0
        for sentence in sentences:
            end = start + len(sentence.words)
            tagged.append(replace(sentence, tags=tags[start:end], column=self.column))
            start = end
        return tagged

    def symbols(self, words: list[str]) -> list[int]:
        known = self.words
        return [
            known[word] if word in known else self._stand_in(composed(word), position == 0)
            for position, word in enumerate(words)
        ]

    def _stand_in(self, word: str, is_first: bool) -> int:
        straight = word.translate(STRAIGHT_QUOTES)
        spellings = [word, straight, TREEBANK_SPELLINGS.get(straight, straight)]
        if is_first or word.isupper():  # then its capitals say little
            spellings.append(word.lower())
        for spelling in spellings:
            if spelling in self.words:
                return self.words[spelling]
        return self.classes[narrowest_class(word, self.classes)]

    def pack(self) -> dict[str, Any]:
        return {
            "hmm": self.hmm,
            "words": list(self.words),
            "classes": list(self.classes),
            "column": self.column,
            "training_fingerprints": self.training_fingerprints,
        }

    @classmethod
    def unpack(cls, content: dict[str, Any]) -> "Tagger":
        hmm, fingerprints = content["hmm"], content["training_fingerprints"]
        words = numbered(content["words"])
        classes = numbered(content["classes"], start=len(words))
        if not (isinstance(hmm, HMM) and isinstance(hmm.emissions, Categorical) and hmm.states):
            raise ValueError("it holds no HMM with named tags and categorical emissions")
        if hmm.emissions.probabilities.shape[1] != len(words) + len(classes):
            raise ValueError("its vocabulary does not match its emissions")
        if ANY_WORD not in classes:
            raise ValueError("it has no class for unknown words")
        if content["column"] not in TAG_COLUMNS:
            raise ValueError("its column is neither upos nor xpos")
        if fingerprints.dtype != np.int64 or fingerprints.ndim != 1:
            raise ValueError("its list of training sentences is damaged")
        return cls(hmm, words, classes, content["column"], fingerprints)


def composed(text: str) -> str:
    """One spelling for an accent, whether it was typed with its letter or after it."""
    return unicodedata.normalize("NFC", text)


def numbered(names: Iterable[str], start: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, start)}


def fingerprint(sentence: Sentence) -> int:
    text = composed("\n".join(sentence.words)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)
