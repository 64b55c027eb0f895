"""Sentences as the arrays that models are trained on."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from hmmapps.pos.scorer import Corpus, Ints
from hmmapps.pos.sentence import Sentence


def corpus_of(sentences: Iterable[Sentence]) -> Corpus:
    """Words are numbered as they first occur, and tags in sorted order."""
    words: list[str] = []
    tags: list[str | None] = []
    lengths = []
    for sentence in sentences:
        if sentence.words:
            words += sentence.words
            tags += sentence.tags
            lengths.append(len(sentence.words))
    spellings, spelling_numbers = _numbered(words)
    vocabulary, word_numbers = _numbered(list(map(composed, spellings)))
    names = sorted(filter(None, set(tags)))
    numbers = {None: -1, "": -1} | {name: number for number, name in enumerate(names)}
    tag_numbers = np.fromiter(map(numbers.__getitem__, tags), np.int64, len(tags))
    return Corpus(
        vocabulary, names, word_numbers[spelling_numbers], tag_numbers, np.array(lengths, np.int64)
    )


def composed(text: str) -> str:
    """One spelling for an accent, whether it was typed with its letter or after it."""
    return unicodedata.normalize("NFC", text)


def _numbered(words: list[str]) -> tuple[list[str], Ints]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))
    return list(numbers), found
