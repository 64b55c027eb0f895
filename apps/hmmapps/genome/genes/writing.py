"""Genes as GFF3, GenBank, BED and FASTA."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO
from urllib.parse import quote

from Bio import BiopythonWarning

from hmmapps import BadInputError, Writer
from hmmapps.genome.bed import bed_name
from hmmapps.genome.genes.gene import Annotation, Gene

FASTA_WIDTH = 60

_SIGNS = {1: "+", -1: "-"}
_RESERVED_IN_ATTRIBUTES = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def _writer(
    text_of: Callable[[Annotation], Iterable[str]], header: str = "", is_track: bool = False
) -> Writer[Annotation]:
    """A track places genes by their record's name alone, so no two records may share one."""

    def write(annotations: Iterable[Annotation], file: TextIO) -> None:
        file.write(header)
        for annotation in annotations:
            if is_track and annotation.shared_name is not None:
                raise BadInputError(
                    f"{annotation.genome.origin}: duplicate id {annotation.shared_name!r}: an "
                    "earlier input has it too, and one file could not tell them apart; "
                    "label each on its own"
                )
            file.writelines(text_of(annotation))
            del annotation  # before the next genome is read

    return write


def _gff(annotation: Annotation) -> Iterator[str]:
    for record, genes in annotation.by_record():
        if not record.letters:  # GFF3 has no way to write an empty range
            continue
        name, size = quote(record.name, safe=":^*$@!+?|"), len(record.letters)
        yield f"##sequence-region {name} 1 {size}\n"
        if record.is_circular:  # which is what allows an end past the record's length
            attributes = f"ID={_escaped(record.name)}:1..{size};Is_circular=true"
            yield f"{name}\thmmsuite\tregion\t1\t{size}\t.\t+\t.\t{attributes}\n"
        for gene in genes:
            yield from _gff_rows(name, gene)


def _gff_rows(name: str, gene: Gene) -> Iterator[str]:
    attributes = f"ID={_escaped(gene.id)};" + ";".join(_facts(gene))
    open_left, open_right = gene.open_ends
    if open_left:  # as NCBI marks them
        attributes += f";start_range=.,{gene.start + 1}"
    if open_right:
        attributes += f";end_range={gene.end},."
    to_the_left = 0
    for start, end in gene.parts:
        # The gene is whole codons, so on the reverse strand the phase follows from the left too.
        phase = (-to_the_left if gene.strand > 0 else to_the_left + end - start) % 3
        to_the_left += end - start
        yield (
            f"{name}\thmmsuite\tCDS\t{start + 1}\t{end}\t{gene.confidence:.3f}\t"
            f"{_SIGNS[gene.strand]}\t{phase}\t{attributes}\n"
        )


def _facts(gene: Gene) -> Iterator[str]:
    yield f"transl_table={gene.code}"
    yield f"confidence={gene.confidence:.3f}"
    if not gene.lacks_start:
        yield f"start_confidence={gene.start_confidence:.3f}"
    if gene.lacks_start or gene.lacks_stop:
        yield "partial=true"


def _escaped(value: str) -> str:
    return _RESERVED_IN_ATTRIBUTES.sub(lambda found: f"%{ord(found[0]):02X}", value)


def _genbank(annotation: Annotation) -> list[str]:
    with warnings.catch_warnings():
        # It warns of long names, which GenBank has allowed since its release 229.
        warnings.simplefilter("ignore", BiopythonWarning)
        return [record.format("genbank") for record in annotation.records()]


def _bed(annotation: Annotation) -> Iterator[str]:
    for gene in annotation.genes:
        score, sign = round(1000 * gene.confidence), _SIGNS[gene.strand]
        for start, end in gene.pieces:
            yield f"{bed_name(gene.sequence)}\t{start}\t{end}\t{gene.id}\t{score}\t{sign}\n"


def _fasta(gene: Gene, letters: str) -> str:
    place = f"{gene.sequence}:{gene.start + 1}-{gene.end}({_SIGNS[gene.strand]})"
    lines = [letters[at : at + FASTA_WIDTH] for at in range(0, len(letters), FASTA_WIDTH)]
    return "\n".join([" ".join([f">{gene.id}", place, *_facts(gene)]), *lines, ""])


write_gff = _writer(_gff, "##gff-version 3\n", is_track=True)
write_genbank = _writer(_genbank, is_track=True)
write_bed = _writer(_bed, is_track=True)
write_proteins = _writer(lambda found: (_fasta(gene, gene.protein) for gene in found.genes))
write_nucleotides = _writer(lambda found: (_fasta(gene, gene.nucleotides) for gene in found.genes))
