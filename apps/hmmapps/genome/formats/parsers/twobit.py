"""Read UCSC's 2bit with Biopython's parser, which decodes only what is asked for."""

import shutil
from collections.abc import Container, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from Bio.Seq import Seq
from Bio.SeqIO.TwoBitIO import TwoBitIterator

from hmmapps import Source
from hmmapps.genome.formats.records import Record, join_blocks, parse_soft_masked_dna

BLOCK_BASES = 2**22
_SIGNATURES = (b"\x1a\x41\x27\x43", b"\x43\x27\x41\x1a")  # in either byte order


def is_twobit(source: Source) -> bool:
    """Whether the input is a 2bit file. A pipe is not looked into, as that would consume it."""
    if source.is_stdin or not source.path.is_file():
        return False
    with source.open_binary() as file:
        return file.read(4) in _SIGNATURES


def read_twobit(
    source: Source, mask: bool = False, names: Container[str] | None = None
) -> Iterator[Record]:
    """Yield each record. Those that are not among `names`, if given, come without letters."""
    with ExitStack() as stack:
        file = _open_seekable(source, stack)
        try:
            for entry in TwoBitIterator(file):  # type: ignore[no-untyped-call]
                is_wanted = names is None or entry.id in names
                yield _decode(entry.id, entry.seq, mask) if is_wanted else Record(entry.id, b"")
        except (ValueError, RuntimeError) as error:
            raise source.error(f"this 2bit file is truncated or unreadable ({error})") from error


def _open_seekable(source: Source, stack: ExitStack) -> IO[bytes]:
    """Open the file itself, or a copy of it if it is compressed."""
    file: IO[bytes] = stack.enter_context(source.path.open("rb"))
    if file.read(4) not in _SIGNATURES:
        file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        with source.open_binary() as unpacked:
            shutil.copyfileobj(unpacked, file)
    file.seek(0)
    return file


def _decode(name: str, sequence: Seq, mask: bool) -> Record:
    letters, runs = bytearray(), []
    for start in range(0, len(sequence), BLOCK_BASES):
        block, repeats = parse_soft_masked_dna(str(sequence[start : start + BLOCK_BASES]), mask)
        letters += block
        runs.append(repeats + start)
    return join_blocks(Record(name, b""), letters, runs)
