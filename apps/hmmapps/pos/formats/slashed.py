"""The `word/TAG word/TAG` format, with one sentence per line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

from hmmapps import BadInputError, Source
from hmmapps.pos.data.sentence import Sentence
from hmmapps.pos.formats.written import copy_written

TOKEN = re.compile(r"[^ \t\n]+")


def read_slashed(lines: Iterable[str], source: Source, first_line: int = 1) -> Iterator[Sentence]:
    """Read tokens whose tag follows the last slash.

    So `1/2/CD` is the word `1/2`, and `dog` and `1/2/` have no tag.
    """
    for number, line in enumerate(lines, start=first_line):
        sentence = Sentence([], [])
        for token in TOKEN.findall(line):
            word, slash, tag = token.rpartition("/")
            if not slash or token == "/":
                word, tag = token, ""
            if not word:
                raise source.error(f"the tag {tag!r} has no token", number)
            sentence.words.append(word)
            sentence.tags.append(tag or None)
        if sentence.words:
            yield sentence


def write_slashed(sentences: Iterable[Sentence], file: TextIO) -> None:
    """Write a line per sentence, or per n-best tagging with its rank and probability."""
    for sentence in chain.from_iterable(copy_written(sentences, file)):
        if not sentence.words:
            continue
        if sentence.taggings is None:
            file.write(_format_line(sentence.words, sentence.tag_strings) + "\n")
        for rank, (tags, probability) in enumerate(sentence.taggings or (), start=1):
            file.write(f"{_format_line(sentence.words, tags)}\t{rank}\t{probability:.4g}\n")


def _format_line(words: list[str], tags: list[str]) -> str:
    line = " ".join(map("/".join, zip(words, tags, strict=True)))
    if line.count(" ") >= len(words) or "/" in "".join(tags):
        raise BadInputError(
            f"word/TAG text cannot hold a space in a token or a slash in a tag, as in {line!r:.200}"
            "; use --format tsv"
        )
    return line
