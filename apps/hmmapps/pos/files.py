"""Chooses the reader for a file, and the writer for standard output."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal, TextIO

from hmmapps import Source
from hmmapps.pos.conllu import read_conllu, write_conllu
from hmmapps.pos.raw_text import read_text
from hmmapps.pos.sentence import Sentence
from hmmapps.pos.tsv import read_tsv, write_tsv

InputFormat = Literal["tsv", "conllu", "text"]

LINES_EXAMINED = 200
CONLLU_ROW = re.compile(r"[0-9][-.0-9]*(\t[^\t]*){9}")
TSV_ROW = re.compile(r"\S+|[^\t]+(\t *\S+ *)+")
SPREADSHEET_ROW = re.compile(r'\S*[,;]\S*|".*"\t".*"')


def read_file(source: Source, input_format: InputFormat | None) -> Iterator[Sentence]:
    with source.open() as file:
        head = list(islice(file, LINES_EXAMINED))
        for number, line in enumerate(head, start=1):
            if "\0" in line:
                raise source.error("this is not UTF-8 text; save the file as UTF-8", number)
        lines = chain(head, file)
        match input_format or _format_of(source, head):
            case "conllu":
                yield from read_conllu(lines, source)
            case "tsv":
                yield from read_tsv(lines, source)
            case _:
                yield from read_text(lines)


def _format_of(source: Source, head: list[str]) -> InputFormat:
    lines = [line.strip() for line in head if line.strip()]
    if source.ending == ".conllu" or any(map(CONLLU_ROW.match, lines)):
        return "conllu"
    # Weighed by words, so that a few short titles do not outvote a paragraph.
    words_in_rows = sum(len(line.split()) for line in lines if TSV_ROW.fullmatch(line))
    mostly_rows = 2 * words_in_rows >= sum(len(line.split()) for line in lines)
    if len(lines) > 1 and all(map(SPREADSHEET_ROW.fullmatch, lines)):
        cause = "expected a tab between token and tag, and no quoting (or give --input-format)"
        raise source.error(cause, [line.strip() for line in head].index(lines[0]) + 1)
    has_tab = any("\t" in line for line in lines)
    if source.ending != ".tsv":
        return "tsv" if mostly_rows and (has_tab or len(lines) > 1) else "text"
    if mostly_rows or has_tab:
        return "tsv"
    number = next(n for n, line in enumerate(head, start=1) if len(line.split()) > 1)
    cause = "expected a token a line, and a tab before any tag (or give --input-format)"
    raise source.error(cause, number)


def write_like_input(sentences: Iterable[Sentence], file: TextIO) -> None:
    """CoNLL-U if that is what was read, else `.tsv`."""
    rest = iter(sentences)
    for first in rest:
        write = write_tsv if first.conllu_lines is None else write_conllu
        write(chain([first], rest), file)
