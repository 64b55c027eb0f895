"""A token a line, its tag after a tab, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TextIO

from hmmapps import Source
from hmmapps.pos.sentence import Sentence

HEADER = re.compile(r"(?i:token|word|form) *\t *(?i:tag|pos|upos|xpos|label)\s*")


def read_tsv(lines: Iterable[str], source: Source) -> Iterator[Sentence]:
    """There are no comments and no quoting, since `#` and `"` are tokens."""
    sentence = Sentence([], [])
    for number, line in enumerate(chain(lines, [""]), start=1):
        word, _, tag = line.rstrip("\n\t ").partition("\t")
        word, tag = word.strip(" "), tag.strip(" ")
        if not (word or tag):
            if sentence.words:
                _check_separators(sentence, source, number - len(sentence.words))
                yield sentence
                sentence = Sentence([], [])
        elif "\t" in tag:
            columns = tag.count("\t") + 2
            raise source.error(f"expected a token and a tag, found {columns} columns", number)
        elif not word:
            raise source.error(f"the tag {tag!r} has no token", number)
        elif number > 1 or not HEADER.fullmatch(line):
            sentence.words.append(word)
            sentence.tags.append(tag or None)


def _check_separators(sentence: Sentence, source: Source, first_line: int) -> None:
    """Among tagged tokens, `dog NN` is a slip of the space bar, not a token without a tag."""
    if None in sentence.tags and any(sentence.tags):
        for number, (word, tag) in enumerate(sentence.pairs, start=first_line):
            if tag is None and " " in word:
                raise source.error(f"expected a tab between token and tag in {word!r}", number)


def write_tsv(sentences: Iterable[Sentence], file: TextIO) -> None:
    for sentence in sentences:
        if sentence.words:
            file.write("".join([f"{word}\t{tag or ''}\n" for word, tag in sentence.pairs]) + "\n")
