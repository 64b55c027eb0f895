"""CoNLL's columns: a token a line, with tabs or spaces between its fields."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from hmmapps import Source
from hmmapps.pos.formats.sentence import Sentence
from hmmapps.pos.formats.tsv import DOCUMENT_START, HEADER, NO_TAG

SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?|_?")
COMMENT = re.compile(r"# .*=|# \S+$")
SPACED = re.compile(r"# [^\t]+$")


@dataclass(frozen=True)
class Choice:
    """Which columns to read, counted from 1. None leaves it to the file's look."""

    word: int | None = None
    tag: int | None = None
    wants_spans: bool = False


def fields_of(line: str) -> list[str]:
    """Tabs separate if there are any, so that a word may hold a space."""
    line = line.rstrip("\n\t ")
    if "\t" in line:
        return [field.strip(" ") for field in line.split("\t")]
    return list(filter(None, line.split(" ")))


def token_rows(head: list[str]) -> list[list[str]]:
    """The fields of those first lines that surely are tokens."""
    lines = (line for line in head if not line.startswith(("#", DOCUMENT_START)))
    return [row for line in lines if not HEADER.fullmatch(line) and (row := fields_of(line))]


def read_columns(
    lines: Iterable[str], head: list[str], source: Source, choice: Choice
) -> Iterator[Sentence]:
    rows = token_rows(head) or [row for row in map(fields_of, head) if row] or [["", ""]]
    widths = list(map(len, rows))
    width = max(widths, key=widths.count)
    rows = [row for row in rows if len(row) == width]
    is_numbered = width > 2 and rows[0][0] in "01" and all(row[0].isdigit() for row in rows)
    has_tabs = any("\t" in line for line in head)
    word = choice.word or 1 + is_numbered
    tag = choice.tag or _tag_column(rows, word, choice.wants_spans, source)
    if word == tag or min(word, tag) < 1 or max(word, choice.tag or 0) > width:
        raise source.error(f"give two different columns from 1 to {width}, not {word} and {tag}")

    sentence = Sentence([], [])
    for number, line in enumerate(chain(lines, [""]), start=1):
        row = fields_of(line)
        if not row or row[0] == DOCUMENT_START:
            if sentence.words:
                yield sentence
                sentence = Sentence([], [])
            continue
        is_unlike_a_row = (len(row) != width and COMMENT.match(line)) or (
            has_tabs and SPACED.match(line)
        )
        is_comment = line[0] == "#" and (is_numbered or is_unlike_a_row)
        if (is_comment and not sentence.words) or (number == 1 and HEADER.fullmatch(line)):
            continue
        lacks_tag = len(row) == width - 1 and tag == width and (width == 2 or "\t" in line)
        if len(row) != width and not lacks_tag:
            raise source.error(f"expected {width} columns, found {len(row)}", number)
        if not row[word - 1]:
            raise source.error("the word is empty", number)
        sentence.words.append(row[word - 1])
        sentence.tags.append(None if tag > len(row) or row[tag - 1] in NO_TAG else row[tag - 1])


def _tag_column(rows: list[list[str]], word: int, wants_spans: bool, source: Source) -> int:
    """The last column of span tags, if they are wanted; else the one after the word."""
    width = len(rows[0])
    if wants_spans:
        for column in range(width, word, -1):
            cells = {row[column - 1] for row in rows}
            if cells - set(NO_TAG) and all(map(SPAN_TAG.fullmatch, cells)):
                return column
    elif word > 1 and width != word + 1:  # a lemma may come first
        raise source.error("say which column holds the tags, with --tag-column")
    return word + 1
