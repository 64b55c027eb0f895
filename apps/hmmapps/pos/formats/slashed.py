"""A sentence a line, as `word/TAG word/TAG`."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from hmmapps import BadInputError, Source
from hmmapps.pos.formats.sentence import Sentence

TOKEN = re.compile(r"[^ \t\n]+")


def read_slashed(lines: Iterable[str], source: Source) -> Iterator[Sentence]:
    """The tag follows the last slash, so `1/2/CD` is `1/2`; `dog` and `1/2/` have no tag."""
    for number, line in enumerate(lines, start=1):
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
    """Each of the n best taggings has a line, with its rank and probability after tabs."""
    for sentence in sentences:
        if not sentence.words:
            continue
        if sentence.confidences is not None:
            raise BadInputError("word/TAG text has no place for confidences; use --format tsv")
        if sentence.taggings is None:
            file.write(_line(sentence.words, sentence.written_tags) + "\n")
        for rank, (tags, probability) in enumerate(sentence.taggings or (), start=1):
            file.write(f"{_line(sentence.words, tags)}\t{rank}\t{probability:.4g}\n")


def _line(words: list[str], tags: list[str]) -> str:
    line = " ".join(map("/".join, zip(words, tags, strict=True)))
    if line.count(" ") >= len(words) or "/" in "".join(tags):
        raise BadInputError(
            f"word/TAG text cannot hold a space in a token or a slash in a tag, as in {line!r:.200}"
            "; use --format tsv"
        )
    return line
