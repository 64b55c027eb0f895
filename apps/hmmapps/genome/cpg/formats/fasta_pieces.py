"""Cut plain FASTA into batches without parsing its letters, for a cluster's workers to parse."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np

from hmmapps import Source
from hmmapps.genome.formats.batches import Batch, batch_records, group_records
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import SeenNames
from hmmapps.genome.formats.sequences import BLOCK_SIZE, parse_fasta_blocks, read_records
from hmmapps.io.pieces import Piece, measure_file
from hmmcore.arrays import Bytes


class _NotPlainError(Exception):
    """The input needs the full reader: it has a comment, say, or is not FASTA."""


class _RawRecord(NamedTuple):
    name: str
    blocks: list[tuple[int, bytes]]  # whole lines, with the number of the first
    n_bases: int


def cut_into_batches(
    source: Source, prepare: Callable[[Record], Record]
) -> Iterator[Batch | Piece]:
    """Yield the batches of `read_records`, each as a piece for as long as the file is plain.

    From the first irregularity on the full reader takes over, so it alone decides what is wrong.
    """
    n_done = 0
    if measure_file(source):  # A pipe could not be read again.
        with source.open_binary() as file, closing(SeenNames()) as seen:
            try:
                for group in group_records(_split_records(file), lambda record: record.n_bases):
                    if seen.add([record.name for record in group]) is not None:
                        raise _NotPlainError
                    blocks = [block for record in group for block in record.blocks]
                    if len(group) > 1:  # The parser is quicker with short records together.
                        blocks = [(blocks[0][0], b"".join(text for _, text in blocks))]
                    # Read-only arrays are sent beside the pickle, and not copied into it.
                    arrays = [(number, np.frombuffer(text, np.uint8)) for number, text in blocks]
                    size = sum(len(text) for _, text in blocks)
                    yield Piece(partial(_parse_batch, source, arrays, prepare), size)
                    n_done += len(group)
                return
            except _NotPlainError:
                pass
    yield from batch_records(map(prepare, islice(read_records(source), n_done, None)))


def _split_records(file: BinaryIO) -> Iterator[_RawRecord]:
    name, blocks, n_bases, number = "", list[tuple[int, bytes]](), 0, 1
    for text in _split_before_headers(file):
        header_size = 0
        if text.startswith(b">"):
            if name:
                yield _RawRecord(name, blocks, n_bases)
            header_size = text.find(b"\n") + 1
            name, blocks, n_bases = _parse_name(text[:header_size]), [], 0
        codes = np.frombuffer(text, np.int8, offset=header_size)
        n_lines = int(np.count_nonzero(codes == ord("\n")))
        if not name or np.count_nonzero(codes < ord("A")) != n_lines:
            raise _NotPlainError
        blocks.append((number, text))
        n_bases += len(codes) - n_lines
        number += n_lines + bool(header_size)
    if not name:
        raise _NotPlainError
    yield _RawRecord(name, blocks, n_bases)


def _split_before_headers(file: BinaryIO) -> Iterator[bytes]:
    """Yield the file in blocks of whole lines, and start a new one at each header."""
    while block := file.read(BLOCK_SIZE) + file.readline():
        start = end = 0
        while (end := block.find(b">", end + 1)) > 0:
            if block[end - 1] == ord("\n"):
                yield block[start:end]
                start = end
        yield block[start:]


def _parse_name(header: bytes) -> str:
    is_plain = header.isascii() and b"\r" not in header and b"\0" not in header
    if not is_plain or not (words := header[1:].decode().split(maxsplit=1)):
        raise _NotPlainError
    return words[0]


def _parse_batch(
    source: Source, blocks: list[tuple[int, Bytes]], prepare: Callable[[Record], Record]
) -> list[Batch]:
    texts = ((number, str(codes.data, "ascii")) for number, codes in blocks)
    with closing(SeenNames()) as seen:
        return [Batch(list(map(prepare, parse_fasta_blocks(source, texts, seen, mask=False))))]
