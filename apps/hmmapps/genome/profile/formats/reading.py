"""Read sequences from FASTA, FASTQ, 2bit, Stockholm, Clustal, GenBank or EMBL, by content."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.seen_names import SeenNames, describe_duplicate
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmapps.genome.profile.formats.alignments import CLUSTAL_HEADER, read_clustal, read_stockholm
from hmmapps.genome.profile.formats.blocks import find_first_line, is_stockholm
from hmmapps.genome.profile.formats.fasta import read_fasta
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmapps.genome.formats import batches, sequences
    from hmmapps.genome.formats.parsers import fastq
    from hmmapps.genome.profile.formats import biopython

if TYPE_CHECKING:
    from hmmapps.genome.formats.records import Record


def read_batches(given: Any) -> Iterator[SequenceBatch]:
    """Yield the sequences of a `Source`, a `SequenceBatch`, or Biopython records or alignment."""
    if not isinstance(given, Source):
        yield given if isinstance(given, SequenceBatch) else biopython.convert_records(given)
        return
    if given.ending == ".2bit":  # by name, so that a search of proteins need not load the parser
        yield from _batch_dna(given, sequences.read_records(given))
        return
    with given.open() as file:
        number, line = find_first_line(given, file, "sequence")
        if line.startswith(">"):
            yield from read_fasta(given, file, number, line)
        elif is_stockholm(line):
            yield from read_stockholm(given, enumerate(chain([line], file), number))
        elif CLUSTAL_HEADER.match(line):
            yield read_clustal(given, enumerate(file, number + 1))
        elif line.startswith(sequences.FLAT_FILE_MARKS):
            for _, record in sequences.read_flat_records(given, file, number, line):
                yield _convert_dna(given, [record])
        elif line.startswith("@"):
            with closing(SeenNames()) as seen:
                yield from _batch_dna(given, fastq.read_fastq(given, file, line, seen))
        elif line.startswith("HMMER"):
            raise given.error("this is a profile, not sequences; give it with -m", number)
        else:
            marks = "FASTA starts with '>name', Stockholm with '# STOCKHOLM', Clustal with CLUSTAL"
            raise given.error(f"a header is missing: {marks}", number)


def _batch_dna(source: Source, records: Iterable["Record"]) -> Iterator[SequenceBatch]:
    return (_convert_dna(source, batch.records) for batch in batches.batch_records(records))


def _convert_dna(source: Source, records: Sequence["Record"]) -> SequenceBatch:
    names, letters = [each.name for each in records], [bytes(each.letters) for each in records]
    descriptions = [each.description for each in records]
    return SequenceBatch(source.name, names, letters, descriptions=descriptions)


def read_database(inputs: Iterable[Any]) -> Iterator[SequenceBatch]:
    """Yield the batches of all the inputs. Hits are identified by name, so names must be unique."""
    with closing(SeenNames()) as seen:
        for batch in chain.from_iterable(map(read_batches, inputs)):
            if (repeat := seen.add(batch.names)) is not None:
                place = f", line {batch.line_of(repeat)}" if batch.text else ""
                raise BadInputError(
                    f"{batch.origin}{place}: {describe_duplicate(batch.names[repeat])}"
                )
            yield batch


def read_training_sets(given: Any) -> Iterator[SequenceBatch]:
    """Yield one batch per family: each alignment of a Stockholm file, or all of any other file."""
    names, letters, size = list[str](), list[bytes](), 0
    for batch in read_batches(given):
        size = sum(map(len, batch.letters)) + size * (not batch.is_aligned)
        batch.check_size(size)
        if batch.is_aligned:
            yield batch
        else:
            names += batch.names
            letters += batch.letters
    if names:
        yield SequenceBatch(batch.origin, names, letters)
