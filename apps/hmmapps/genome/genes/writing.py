"""Genes as GFF3, GenBank, BED and FASTA."""

import re
import warnings
from collections.abc import Iterable, Iterator
from typing import TextIO
from urllib.parse import quote

from Bio import BiopythonWarning, SeqIO

from hmmapps import BadInputError
from hmmapps.genome.genes.gene import Annotation, Gene

FASTA_WIDTH = 60

_SIGNS = {1: "+", -1: "-"}
_RESERVED_IN_ATTRIBUTES = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def write_gff(annotations: Iterable[Annotation], file: TextIO) -> None:
    file.write("##gff-version 3\n")
    for annotation in _with_own_names(annotations):
        for record, genes in annotation.by_record():
            if not record.letters:  # GFF3 has no way to write an empty range
                continue
            name, size = quote(record.name, safe=":^*$@!+?|"), len(record.letters)
            file.write(f"##sequence-region {name} 1 {size}\n")
            if record.is_circular:  # which is what allows an end past the record's length
                attributes = f"ID={_escaped(record.name)}:1..{size};Is_circular=true"
                file.write(f"{name}\thmmsuite\tregion\t1\t{size}\t.\t+\t.\t{attributes}\n")
            file.writelines(row for gene in genes for row in _gff_rows(name, gene))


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


def write_genbank(annotations: Iterable[Annotation], file: TextIO) -> None:
    for annotation in _with_own_names(annotations):
        with warnings.catch_warnings():
            # It warns of long names, which GenBank has allowed since its release 229.
            warnings.simplefilter("ignore", BiopythonWarning)
            SeqIO.write(annotation.records(), file, "genbank")


def write_bed(annotations: Iterable[Annotation], file: TextIO) -> None:
    for annotation in _with_own_names(annotations):
        file.writelines(
            f"{gene.sequence}\t{start}\t{end}\t{gene.id}\t{round(1000 * gene.confidence)}\t"
            f"{_SIGNS[gene.strand]}\n"
            for gene in annotation.genes
            for start, end in gene.pieces
        )


def write_proteins(annotations: Iterable[Annotation], file: TextIO) -> None:
    for annotation in annotations:
        file.writelines(_fasta(gene, gene.protein) for gene in annotation.genes)


def write_nucleotides(annotations: Iterable[Annotation], file: TextIO) -> None:
    for annotation in annotations:
        file.writelines(_fasta(gene, gene.nucleotides) for gene in annotation.genes)


def _fasta(gene: Gene, letters: str) -> str:
    place = f"{gene.sequence}:{gene.start + 1}-{gene.end}({_SIGNS[gene.strand]})"
    lines = [letters[at : at + FASTA_WIDTH] for at in range(0, len(letters), FASTA_WIDTH)]
    return "\n".join([" ".join([f">{gene.id}", place, *_facts(gene)]), *lines, ""])


def _with_own_names(annotations: Iterable[Annotation]) -> Iterator[Annotation]:
    """A track places genes by their record's name alone."""
    for annotation in annotations:
        if annotation.shared_name is not None:
            raise BadInputError(
                f"{annotation.genome.origin}: duplicate id {annotation.shared_name!r}: an earlier "
                "input has it too, and one file could not tell them apart; label each on its own"
            )
        yield annotation
