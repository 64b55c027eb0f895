"""Read FASTA of protein or DNA, with any gaps, in batches of whole records."""

import re
import string
from collections.abc import Iterator
from typing import TextIO

from hmmapps import Source
from hmmapps.genome.profile.data.alphabets import GAP_LETTERS
from hmmapps.genome.profile.data.sequences import SequenceBatch

BLOCK = 2**22  # characters of FASTA in a batch, unless a record is longer

_HEADER = re.compile(r"\n>[^\S\n]*(\S*).*")
_SPACE = string.whitespace.encode()
_ALLOWED = string.ascii_letters.encode() + GAP_LETTERS + b"*?"


def read_fasta(
    source: Source, file: TextIO, number: int, first_line: str
) -> Iterator[SequenceBatch]:
    for text in _read_whole_records(file, first_line):
        names, letters = _parse_fast(text) or _parse_by_line(source, number, text)
        yield SequenceBatch(source.name, names, letters, text=text, first_line=number)
        number += text.count("\n")


def _read_whole_records(file: TextIO, first_line: str) -> Iterator[str]:
    pending = [first_line]
    while block := file.read(BLOCK):
        cut = block.rfind("\n>") + 1
        if cut and len(block) == BLOCK:
            yield "".join([*pending, block[:cut]])
            pending = [block[cut:]]
        else:
            pending.append(block)
    yield "".join(pending)


def _parse_fast(text: str) -> tuple[list[str], list[bytes]] | None:
    """Return the names and letters of plain FASTA, or None if the text holds anything else."""
    pieces = _HEADER.split("\n" + text)
    names, bodies = pieces[1::2], ">".join(pieces[2::2]).encode().translate(None, _SPACE)
    if not all(names) or bodies.translate(None, _ALLOWED) != b">" * (len(names) - 1):
        return None
    rows = bodies.split(b">")
    return names, [row.rstrip(b"*") for row in rows] if b"*" in bodies else rows


def _parse_by_line(source: Source, first: int, text: str) -> tuple[list[str], list[bytes]]:
    """Parse slowly, which allows comments and indents, and finds the line of an error."""
    names, bodies = [], list[list[bytes]]()
    for number, line in enumerate(map(str.strip, text.split("\n")), first):
        if line == ">":
            raise source.error("the header has no name", number)
        if line.startswith(">"):
            names.append(line[1:].split()[0])
            bodies.append([])
        elif not line.startswith(("#", ";")):
            bodies[-1].append(parse_letters(source, number, line))
    return names, [b"".join(body).rstrip(b"*") for body in bodies]


def parse_letters(source: Source, number: int | None, text: str) -> bytes:
    """Remove white space from line `number`, and refuse anything but letters and gaps."""
    letters = "".join(text.split()).encode()
    if invalid := letters.translate(None, _ALLOWED).decode():
        if invalid[0] == ">":
            raise source.error("a '>' header must start on a line of its own", number)
        raise source.error(f"{invalid[0]!r} is not a letter of a sequence", number)
    return letters
