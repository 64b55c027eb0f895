"""Read FASTQ with Biopython's parser. The qualities are checked for length, and dropped."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from Bio.SeqIO.QualityIO import FastqGeneralIterator

from hmmapps import Source
from hmmapps.genome.formats.records import Record, parse_dna, parse_title
from hmmapps.genome.formats.seen_names import SeenNames, describe_duplicate, rename_mates

BLOCK_BASES = 2**19
_BASES_PER_NAME = 100  # so that empty reads fill a block too
_SAM_HEADER = re.compile(r"@(HD|SQ|RG|PG|CO)\t")


class _Lines:
    """A file whose first line has been read already, as Biopython wants to see it."""

    def __init__(self, first_line: str, file: TextIO) -> None:
        self._lines = chain([first_line], file)

    def __iter__(self) -> Iterator[str]:
        return self._lines

    def __next__(self) -> str:
        return next(self._lines)

    def readline(self) -> str:
        return next(self._lines, "")

    def read(self, size: int) -> str:
        """Called only with size 0, to tell text from bytes."""
        return ""


def read_fastq(
    source: Source, file: TextIO, first_line: str, seen: SeenNames, mask: bool = False
) -> Iterator[Record]:
    """Yield the reads. `first_line` has already been read from `file`."""
    if _SAM_HEADER.match(first_line):
        raise source.error("this looks like SAM; convert it with `samtools fastq`")
    n_earlier = 0
    for reads in _parse_blocks(source, _Lines(first_line, file), mask):
        if repeats := rename_mates(reads, seen):
            cause = describe_duplicate(reads[repeats[0]].name)
            raise source.error(f"in FASTQ read {n_earlier + repeats[0] + 1:,}: {cause}")
        yield from reads
        n_earlier += len(reads)


def _parse_blocks(source: Source, lines: _Lines, mask: bool) -> Iterator[list[Record]]:
    reads, size, n_earlier = list[Record](), 0, 0
    try:
        for title, text, _ in FastqGeneralIterator(lines):  # type: ignore[arg-type]
            name, description, is_circular = parse_title(title)
            letters = parse_dna(text.replace(".", "N"), mask)  # as older sequencers write N
            reads.append(Record(name, letters, 0, True, is_circular, (), description, "", True))
            size += len(letters) + _BASES_PER_NAME
            if size >= BLOCK_BASES:
                yield reads
                reads, size, n_earlier = [], 0, n_earlier + len(reads)
    except UnicodeError:  # which the source reports, with its line
        raise
    except ValueError as error:
        raise source.error(f"in FASTQ read {n_earlier + len(reads) + 1:,}: {error}") from error
    yield reads
