"""A training corpus as arrays of word and tag ids."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from hmmapps.pos.data.sentence import Sentence, to_nfc
from hmmcore.arrays import Ints


@dataclass(frozen=True)
class Corpus:
    """Non-empty sentences, concatenated and encoded as integers.

    Attributes:
        vocabulary: The word types, in NFC.
        tags: The tag set.
        word_ids: (n_tokens,) each token's index in `vocabulary`.
        tag_ids: (n_tokens,) each token's index in `tags`, or -1 if it has no tag.
        lengths: (n_sentences,) the number of tokens in each sentence.
    """

    vocabulary: list[str]
    tags: list[str]
    word_ids: Ints
    tag_ids: Ints
    lengths: Ints


def build_corpus(sentences: Iterable[Sentence]) -> Corpus:
    """Encode a stream of sentences. Word ids follow first occurrence; tag ids, sorted order."""
    raw_ids: dict[str, int] = defaultdict(count().__next__)
    tags: dict[str | None, int] = defaultdict(count().__next__)
    words_read, tags_read, lengths = array("i"), array("i"), array("q")
    for sentence in sentences:
        if sentence.words:
            words_read.fromlist([*map(raw_ids.__getitem__, sentence.words)])
            tags_read.fromlist([*map(tags.__getitem__, sentence.tags)])
            lengths.append(len(sentence.words))
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    word_ids = np.fromiter(map(vocabulary.__getitem__, map(to_nfc, raw_ids)), np.int64)
    names, tag_ids = encode_tags(list(tags))
    return Corpus(
        list(vocabulary),
        names,
        word_ids[words_read],
        tag_ids[tags_read],
        np.array(lengths, np.int64),
    )


def encode_tags(tags: Sequence[str | None]) -> tuple[list[str], Ints]:
    """Return the sorted tag set, and each tag's index in it (-1 for a missing tag)."""
    names = sorted(filter(None, set(tags)))
    ids = {None: -1, "": -1} | {name: number for number, name in enumerate(names)}
    return names, np.fromiter(map(ids.__getitem__, tags), np.int64)
