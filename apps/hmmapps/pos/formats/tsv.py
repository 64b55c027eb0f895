"""A token a line, its tag after a tab, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import TextIO

from hmmapps import Source
from hmmapps.pos.formats.sentence import Sentence, batches

HEADER = re.compile(
    r"(?i)(token|word|form)s?([\t ]+(([ux]?pos|ner|chunk)([_-]?tag)?|tag|label)s?)+\s*"
)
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


def check_for_title(head: list[str], source: Source) -> None:
    """Above tagged tokens, a line of several words or a header is no token without a tag.

    Nor is a single word, if it is the only line without a tag in several sentences.
    """
    lines = [(number, line.strip()) for number, line in enumerate(head, start=1) if line.strip()]
    above = list(takewhile(lambda row: "\t" not in row[1], lines))
    if len(above) == len(lines):
        return
    has_header = HEADER.fullmatch(lines[len(above)][1])
    has_gap = lines[-1][0] - lines[0][0] >= len(lines)
    stands_out = has_gap and all("\t" in line for _, line in lines[1:])
    for number, line in above:
        is_known = line.startswith(DOCUMENT_START) or HEADER.fullmatch(line)
        if (has_header or stands_out or " " in line) and not is_known:
            cause = f"expected a tab between token and tag in {line!r:.200}; delete any title"
            raise source.error(f"{cause}, or give a token without a tag the tag _", number)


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
    for batch in batches(sentence for sentence in sentences if sentence.words):
        if all(s.taggings is None and s.confidences is None for s in batch):
            file.write(_plain_lines(batch))
        else:
            file.writelines(map(_detailed_lines, batch))


def _plain_lines(sentences: list[Sentence]) -> str:
    words: list[str] = []
    tags: list[str | None] = []
    ends = []
    for sentence in sentences:
        words += sentence.words
        tags += sentence.tags
        ends.append(len(words))
    cells = ["", "\t", "", "\n"] * len(words)
    cells[::4], cells[2::4] = words, Sentence(words, tags).written_tags
    for end in ends:
        cells[4 * end - 1] = "\n\n"
    return "".join(cells)


def _detailed_lines(sentence: Sentence) -> str:
    if sentence.taggings is None:
        cells = map("{}\t{:.4f}".format, sentence.tags, sentence.confidences or ())
        return _lines(sentence.words, cells)
    return "".join(
        _lines(sentence.words, tags, f"\t{rank}\t{probability:.4g}\n")
        for rank, (tags, probability) in enumerate(sentence.taggings, start=1)
    )


def _lines(words: list[str], tags: Iterable[str], ending: str = "\n") -> str:
    return ending.join(map("\t".join, zip(words, tags, strict=True))) + ending + "\n"
