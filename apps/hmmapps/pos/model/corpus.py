"""Sentences as the arrays that models are trained on."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from hmmapps.pos.formats.sentence import Sentence
from hmmapps.pos.model.scorer import Corpus, Ints


def corpus_of(sentences: Iterable[Sentence]) -> Corpus:
    """Words are numbered as they first occur, and tags in sorted order. No sentence is kept."""
    spellings: dict[str, int] = defaultdict(count().__next__)
    tags: dict[str | None, int] = defaultdict(count().__next__)
    words_read, tags_read, lengths = array("i"), array("i"), array("q")
    for sentence in sentences:
        if sentence.words:
            words_read.fromlist([*map(spellings.__getitem__, sentence.words)])
            tags_read.fromlist([*map(tags.__getitem__, sentence.tags)])
            lengths.append(len(sentence.words))
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    word_numbers = np.fromiter(map(vocabulary.__getitem__, map(composed, spellings)), np.int64)
    names, tag_numbers = numbered_tags(list(tags))
    return Corpus(
        list(vocabulary),
        names,
        word_numbers[words_read],
        tag_numbers[tags_read],
        np.array(lengths, np.int64),
    )


def numbered_tags(tags: Sequence[str | None]) -> tuple[list[str], Ints]:
    """The distinct tags in order, and each tag's place among them, or -1 if it is missing."""
    names = sorted(filter(None, set(tags)))
    numbers = {None: -1, "": -1} | {name: number for number, name in enumerate(names)}
    return names, np.fromiter(map(numbers.__getitem__, tags), np.int64)


def composed(text: str) -> str:
    """One spelling for an accent, whether it was typed with its letter or after it."""
    return unicodedata.normalize("NFC", text)
