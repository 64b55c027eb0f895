"""Write predicted genes as GFF3, GenBank, BED and FASTA."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import TextIO
from urllib.parse import quote

from Bio import BiopythonWarning

from hmmapps import BadInputError, Writer
from hmmapps.genome.formats.bed import check_bed_name
from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.genes.data.gene import Annotation, Gene

FASTA_WIDTH = 60

_SIGNS = {1: "+", -1: "-"}
_RESERVED_IN_ATTRIBUTES = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def _make_writer(
    format_text: Callable[[Annotation], Iterable[str]],
    header: str = "",
    needs_unique_names: bool = False,
) -> Writer[Annotation]:
    """Make a writer. A format that locates genes by record name needs those names to be unique."""

    def write(annotations: Iterable[Annotation], file: TextIO) -> None:
        file.write(header)
        for annotation in annotations:
            if needs_unique_names and annotation.shared_name is not None:
                raise BadInputError(
                    f"{annotation.genome.origin}: duplicate id {annotation.shared_name!r}: an "
                    "earlier input has it too, and one file could not tell them apart; "
                    "label each on its own"
                )
            file.writelines(format_text(annotation))
            del annotation  # before the next genome is read

    return write


def _format_gff(annotation: Annotation) -> Iterator[str]:
    for record, genes in annotation.by_record():
        if not record.letters:  # GFF3 has no way to write an empty range
            continue
        name, size = quote(record.name, safe=":^*$@!+?|"), len(record.letters)
        yield f"##sequence-region {name} 1 {size}\n"
        if record.is_circular:  # which is what allows an end past the record's length
            attributes = f"ID={_escape(record.name)}:1..{size};Is_circular=true"
            yield f"{name}\thmmsuite\tregion\t1\t{size}\t.\t+\t.\t{attributes}\n"
        for gene in genes:
            yield from _format_gff_gene(name, gene, annotation.is_spliced)


def _format_gff_gene(name: str, gene: Gene, is_spliced: bool) -> Iterator[str]:
    def format_row(
        feature_type: str, span: tuple[int, int], score: float, phase: int | str, tags: str
    ) -> str:
        location = f"{span[0] + 1}\t{span[1]}\t{score:.3f}\t{_SIGNS[gene.strand]}"
        return f"{name}\thmmsuite\t{feature_type}\t{location}\t{phase}\t{tags}\n"

    gene_id = _escape(gene.id)
    tags = f"ID={gene_id};" + ";".join(_list_attributes(gene))
    open_left, open_right = gene.open_ends
    if open_left:  # as NCBI marks them
        tags += f";start_range=.,{gene.start + 1}"
    if open_right:
        tags += f";end_range={gene.end},."
    if is_spliced:
        span, partial = (gene.start, gene.end), ";partial=true" * (open_left or open_right)
        yield format_row("gene", span, gene.confidence, ".", tags)
        yield format_row(
            "mRNA", span, gene.confidence, ".", f"ID={gene_id}.t1;Parent={gene_id}{partial}"
        )
        tags = f"ID={gene_id}.cds;Parent={gene_id}.t1{partial}"
    sizes = [end - start for start, end in gene.parts[:: gene.strand]]
    phases = [(gene.phase - read) % 3 for read in accumulate(sizes[:-1], initial=0)]
    scores = gene.exon_confidences or [gene.confidence] * len(sizes)
    for part, score, phase in zip(gene.parts, scores, phases[:: gene.strand], strict=True):
        yield format_row("CDS", part, score, phase, tags)


def _list_attributes(gene: Gene) -> Iterator[str]:
    yield f"transl_table={gene.code}"
    yield f"confidence={gene.confidence:.3f}"
    if not gene.lacks_start:
        yield f"start_confidence={gene.start_confidence:.3f}"
    if gene.lacks_start or gene.lacks_stop:
        yield "partial=true"


def _escape(value: str) -> str:
    return _RESERVED_IN_ATTRIBUTES.sub(lambda found: f"%{ord(found[0]):02X}", value)


def _format_genbank(annotation: Annotation) -> list[str]:
    with warnings.catch_warnings():
        # It warns of long names, which GenBank has allowed since its release 229.
        warnings.simplefilter("ignore", BiopythonWarning)
        return [record.format("genbank") for record in annotation.records()]


def _format_bed(annotation: Annotation) -> Iterator[str]:
    for gene in annotation.genes:
        score, sign = round(1000 * gene.confidence), _SIGNS[gene.strand]
        name, name_score_strand = check_bed_name(gene.sequence), f"{gene.id}\t{score}\t{sign}"
        if annotation.is_spliced:
            span = f"{gene.start}\t{gene.end}"
            sizes = ",".join(str(end - start) for start, end in gene.parts)
            offsets = ",".join(str(start - gene.start) for start, _ in gene.parts)
            blocks = f"{len(gene.parts)}\t{sizes}\t{offsets}"
            yield f"{name}\t{span}\t{name_score_strand}\t{span}\t0\t{blocks}\n"
        else:
            yield from (
                f"{name}\t{start}\t{end}\t{name_score_strand}\n" for start, end in gene.pieces
            )


def _format_track(annotation: Annotation) -> Iterator[str]:
    """Label each base once as coding, intron or intergenic. Overlapping genes share a row."""
    for record, genes in annotation.by_record():
        name, at, size = check_bed_name(record.name), 0, len(record.letters)
        intron_starts = {before[1] for gene in genes for before in gene.parts[:-1]}
        exons = merge_intervals([piece for gene in genes for piece in gene.pieces]).tolist()
        for start, end in [*exons, (size, size)]:
            if at < start:
                label = "intron" if at in intron_starts else "intergenic"
                yield f"{name}\t{at}\t{start}\t{label}\n"
            if start < end:
                yield f"{name}\t{start}\t{end}\tcoding\n"
            at = end


def _format_fasta(gene: Gene, letters: str) -> str:
    location = f"{gene.sequence}:{gene.start + 1}-{gene.end}({_SIGNS[gene.strand]})"
    lines = [letters[at : at + FASTA_WIDTH] for at in range(0, len(letters), FASTA_WIDTH)]
    return "\n".join([" ".join([f">{gene.id}", location, *_list_attributes(gene)]), *lines, ""])


write_gff = _make_writer(_format_gff, "##gff-version 3\n", needs_unique_names=True)
write_genbank = _make_writer(_format_genbank, needs_unique_names=True)
write_bed = _make_writer(_format_bed, needs_unique_names=True)
write_track = _make_writer(_format_track, needs_unique_names=True)
write_proteins = _make_writer(
    lambda found: (_format_fasta(gene, gene.protein) for gene in found.genes)
)
write_nucleotides = _make_writer(
    lambda found: (_format_fasta(gene, gene.nucleotides) for gene in found.genes)
)
