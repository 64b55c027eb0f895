"""A token a line, its tag after a tab, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from hmmapps import Source
from hmmapps.pos.sentence import Sentence

HEADER = re.compile(r"(?i:token|word|form)s?([\t ]+(?i:tag|[ux]?pos|label|ner|chunk)s?)+\s*")
DOCUMENT_START = "-DOCSTART-"
NO_TAG = ("", "_")
TIDY_PAIRS = re.compile(r"(?:[^\t\n ]++\t[^\t\n _][^\t\n ]*+\n\n?+)++")

Rows = tuple[list[str], list[str | None]]
"""The word and the tag of each line. An empty word stands between sentences."""


def read_tsv(blocks: Iterable[str], source: Source) -> Iterator[Sentence]:
    """There are no comments and no quoting, since `#` and `"` are tokens.

    Each block is whole lines. A tidy one is split at once, and any other line by line.
    """
    held, lines_before = Sentence([], []), 0
    for block in blocks:
        words, tags = _tidy_rows(block, lines_before) or _rows(block, lines_before, source)
        n_lines, start = len(words), 0
        has_spaces = " " in block
        words.append("")
        while (end := words.index("", start)) < n_lines:
            sentence, suspect = Sentence(words[start:end], tags[start:end]), has_spaces
            if held.words:
                sentence = Sentence(held.words + sentence.words, held.tags + sentence.tags)
                held, suspect = Sentence([], []), True
            if suspect:
                _check_separators(sentence, source, lines_before + end)
            if sentence.words:
                yield sentence
            start = end + 1
        held.words += words[start:n_lines]
        held.tags += tags[start:]
        lines_before += n_lines
    if held.words:
        _check_separators(held, source, lines_before)
        yield held


def _tidy_rows(block: str, lines_before: int) -> Rows | None:
    if DOCUMENT_START in block or (not lines_before and HEADER.match(block)):
        return None
    if "\t" not in block and " " not in block:
        words = block.split("\n")
        words.pop()
        return words, [None] * len(words)
    if TIDY_PAIRS.fullmatch(block):
        cells = block.replace("\n\n", "\n\t\n").replace("\n", "\t").split("\t")
        return cells[:-1:2], list(cells[1::2])
    return None


def _rows(block: str, lines_before: int, source: Source) -> Rows:
    words: list[str] = []
    tags: list[str | None] = []
    for number, line in enumerate(block.split("\n")[:-1], start=lines_before + 1):
        word, _, tag = line.rstrip("\t ").partition("\t")
        word, tag = word.strip(" "), tag.strip(" ")
        if word.startswith(DOCUMENT_START) or (number == 1 and HEADER.fullmatch(line)):
            word = ""
        elif "\t" in tag:
            columns = tag.count("\t") + 2
            raise source.error(f"expected a token and a tag, found {columns} columns", number)
        elif tag and not word:
            raise source.error(f"the tag {tag!r} has no token", number)
        words.append(word)
        tags.append(None if tag in NO_TAG else tag)
    return words, tags


def _check_separators(sentence: Sentence, source: Source, last_line: int) -> None:
    """Among tagged tokens, `dog NN` is a slip of the space bar, not a token without a tag."""
    if None in sentence.tags and any(sentence.tags):
        for number, (word, tag) in enumerate(sentence.pairs, last_line + 1 - len(sentence.words)):
            if tag is None and " " in word:
                raise source.error(f"expected a tab between token and tag in {word!r}", number)


def write_tsv(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Further columns hold the confidence, or a tagging's rank and probability."""
    for sentence in sentences:
        if not sentence.words:
            continue
        if sentence.taggings is not None:
            for rank, (tags, probability) in enumerate(sentence.taggings, start=1):
                file.write(_lines(sentence.words, tags, f"\t{rank}\t{probability:.4g}\n"))
        elif sentence.confidences is not None:
            cells = map("{}\t{:.4f}".format, sentence.tags, sentence.confidences)
            file.write(_lines(sentence.words, list(cells)))
        else:
            file.write(_lines(sentence.words, sentence.written_tags))


def _lines(words: list[str], tags: list[str], ending: str = "\n") -> str:
    cells = ["", "\t", "", ending] * len(words)
    cells[::4], cells[2::4] = words, tags
    cells.append("\n")
    return "".join(cells)
