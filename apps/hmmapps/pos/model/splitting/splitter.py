"""The interface of a tokeniser, and the sentences that it makes of a stream of passages.

A long document is split a window at a time. Its text alone decides where the windows lie, so the
result does not depend on the pieces in which it arrives.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import numpy as np

from hmmapps.pos.data.passage import Passage
from hmmapps.pos.data.sentence import TOKENS_PER_BATCH, Item, Sentence
from hmmcore.arrays import Ints

CHARACTERS_PER_BATCH = 62_500
MAX_SENTENCE_CHARACTERS = 1_000_000
WINDOW_GROWTH = 4
MAX_BATCHES_PER_CHUNK = 8
CHARACTERS_PER_TOKEN = 5  # roughly
EMPTY_LINE = "\n\n"
ANY_EMPTY_LINE = re.compile(r"\n[^\S\n]*+\n")


class Split(NamedTuple):
    """The words and sentences of a text.

    Attributes:
        words: The words of all the sentences. Any white space in one is a single space.
        layout: (n_words, 3) as in `Sentence.layout`.
        lengths: (n_sentences,) the number of words in each sentence, at least 1.
    """

    words: list[str]
    layout: Ints
    lengths: Ints


Splitter = Callable[[str], Split]
"""Splits a text. An empty line ends a sentence, and nothing is seen across it.

Only white space, as `str.isspace` defines it, lies outside the words.
"""


def split_passages(splitter: Splitter, items: Iterable[Item]) -> Iterator[Sentence]:
    """Replace each passage by its untagged sentences, and pass on those that come ready split.

    A document without words gives one empty sentence, so that it is not lost. The passages of a
    document's sentences add up to its text, and each but the first starts with a word.
    """
    batch: list[Passage] = []
    size = 0
    for item in _cut_passages(splitter, items):
        if batch and (size >= CHARACTERS_PER_BATCH or isinstance(item, Sentence)):
            yield from _split_batch(splitter, batch)
            batch, size = [], 0
        if isinstance(item, Sentence):
            yield item
        else:
            batch.append(item)
            size += len(item.text) + len(EMPTY_LINE)
    if batch:
        yield from _split_batch(splitter, batch)


def split_into_chunks(splitter: Splitter, items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield chunks for a cluster, whose workers then do as much of the splitting as they can."""
    chunk: list[Item] = []
    size, n_batches = 0, 1  # Chunks grow, so that a short input reaches many workers.
    for item in _cut_passages(splitter, items):
        chunk.append(item)
        size += (
            len(item.words)
            if isinstance(item, Sentence)
            else len(item.text) // CHARACTERS_PER_TOKEN
        ) or 1
        if size >= n_batches * TOKENS_PER_BATCH:
            yield chunk
            chunk, size, n_batches = [], 0, min(n_batches + 1, MAX_BATCHES_PER_CHUNK)
    if chunk:
        yield chunk


def _cut_passages(splitter: Splitter, items: Iterable[Item]) -> Iterator[Item]:
    """Yield short passages that can be split in any order, and sentences where there are none."""
    rest = iter(items)
    for item in rest:
        if isinstance(item, Passage) and (item.continues or len(item.text) > CHARACTERS_PER_BATCH):
            yield from _cut_document(splitter, _Buffer(item, cast("Iterator[Passage]", rest)))
        else:
            yield item


class _Buffer:
    """The text of a document that has not been split yet. It takes more from `rest` as needed."""

    def __init__(self, first: Passage, rest: Iterator[Passage]) -> None:
        self.text, self.start, self.continues = first.text, first.start, first.continues
        self.origin, self.rest, self.position = first.origin, rest, 0

    def peek(self, size: int) -> tuple[Passage, bool]:
        """Return up to `size` characters, and whether they are the last."""
        left = len(self.text) - self.position
        if self.continues and left <= size:
            pieces = [self.text[self.position :]]
            while self.continues and left <= size:
                piece = next(self.rest, Passage(""))
                pieces.append(piece.text)
                left, self.continues = left + len(piece.text), piece.continues
            self.text, self.position = "".join(pieces), 0
        text = self.text[self.position : self.position + size]
        return Passage(text, self.start, origin=self.origin), left <= size

    def advance(self, size: int) -> None:
        self.position += size
        self.start += size


def _cut_document(splitter: Splitter, buffer: _Buffer) -> Iterator[Item]:
    size = CHARACTERS_PER_BATCH
    while True:
        window, is_last = buffer.peek(size)
        is_short = size == CHARACTERS_PER_BATCH
        if is_last:
            yield from [window] if is_short else _split_batch(splitter, [window])
            return
        if is_short and (end := _find_last_paragraph(window.text)):
            window.text = window.text[:end]
            yield window
        elif sentences := _split_settled(splitter, window):
            yield from sentences
        else:  # The window grows by a factor, so that the time stays linear.
            size *= WINDOW_GROWTH
            continue
        buffer.advance(len(window.text))
        size = CHARACTERS_PER_BATCH


def _find_last_paragraph(text: str) -> int:
    """Return the offset of the last paragraph's first word, or 0 if there is only one."""
    stripped = _unify_spaces(text).rstrip()
    found = ANY_EMPTY_LINE.search(stripped.lstrip()[::-1])
    return len(stripped) - len(stripped[-found.start() :].lstrip()) if found else 0


def _split_settled(splitter: Splitter, window: Passage) -> list[Sentence]:
    """Return the sentences that more text could not change, and shorten the window to them.

    The last may have been cut short, and the one before it ended by what was seen of the last.
    """
    sentences = _split_batch(splitter, [window])
    is_full = len(window.text) >= MAX_SENTENCE_CHARACTERS
    if settled := sentences[:-2] or (sentences[:-1] if is_full else []):
        following = cast("Ints", sentences[len(settled)].layout)
        window.text = window.cut(window.start, following.item(0, 0))
        return settled
    if is_full and (end := _find_forced_end(_unify_spaces(window.text))):
        window.text = window.text[:end]
        return _split_batch(splitter, [window])
    return []


def _find_forced_end(text: str) -> int:
    """Return where to cut an endless sentence: before its last word, or within its only one."""
    pieces = text.rsplit(maxsplit=1)
    if len(pieces) == 2:
        return len(text.rstrip()) - len(pieces[1])
    return len(text) - 1 if len(text[-2:].strip()) == 2 else 0


def _unify_spaces(text: str) -> str:
    """Make every line end in a line feed, and NUL or a zero-width space a space. Offsets stay."""
    text = text.replace("\0", " ").replace("\u200b", " ")
    return text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text


def _split_batch(splitter: Splitter, passages: list[Passage]) -> list[Sentence]:
    texts = [passage.text for passage in passages]
    words, layout, lengths = splitter(_unify_spaces(EMPTY_LINE.join(texts)))
    starts = np.array([*accumulate([len(text) + len(EMPTY_LINE) for text in texts], initial=0)])
    first_words = layout[:, 0].searchsorted(starts)
    shifts = np.array([passage.start for passage in passages]) - starts[:-1]
    layout[:, :2] += shifts.repeat(np.diff(first_words))[:, None]
    bounds = np.append(0, lengths.cumsum())
    counts = np.diff(bounds.searchsorted(first_words))
    bounds = np.sort(np.append(bounds, first_words[:-1][counts == 0]))  # the empty sentences
    owners = map(passages.__getitem__, np.arange(len(passages)).repeat(counts.clip(1)).tolist())
    return [
        Sentence(words[a:b], [None] * (b - a), passage=passage, layout=layout[a:b])
        for passage, (a, b) in zip(owners, pairwise(bounds.tolist()), strict=True)
    ]
