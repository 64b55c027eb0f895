"""Write predicted genes as GFF3, GenBank, BED and FASTA."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import TextIO
from urllib.parse import quote

from Bio import BiopythonWarning

from hmmapps import BadInputError, Writer
from hmmapps.genome.formats.bed import check_bed_name
from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.genes.data.gene import Annotation, Gene, build_seqrecord, translate_genes

FASTA_WIDTH = 60

SIGNS = {1: "+", -1: "-"}
_RESERVED_IN_NAMES = re.compile(r"[^A-Za-z0-9_.~:^*$@!+?|-]")
_RESERVED_IN_ATTRIBUTES = re.compile(r"[\x00-\x1f\x7f%;=&,]")


def make_writer(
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
            del annotation  # before the next batch is read

    return write


def _format_gff(annotation: Annotation) -> Iterator[str]:
    for record, genes in annotation.by_record():
        if not record.letters:  # GFF3 has no way to write an empty range
            continue
        name, size = _escape(record.name, _RESERVED_IN_NAMES), len(record.letters)
        yield f"##sequence-region {name} 1 {size}\n"
        if record.is_circular:  # which is what allows an end past the record's length
            attributes = f"ID={_escape(record.name)}:1..{size};Is_circular=true"
            yield f"{name}\thmmsuite\tregion\t1\t{size}\t.\t+\t.\t{attributes}\n"
        for gene in genes:
            if len(gene.parts) == 1 and not gene.is_spliced:
                tags = _format_gff_attributes(gene)
                yield _format_row(
                    name, gene, "CDS", gene.parts[0], gene.confidence, gene.phase, tags
                )
            else:
                yield from _format_gff_exons(name, gene)


def _format_gff_exons(name: str, gene: Gene) -> Iterator[str]:
    tags = _format_gff_attributes(gene)
    if gene.is_spliced:
        gene_id, span = _escape(gene.id), (gene.start, gene.end)
        partial = ";partial=true" * any(gene.open_ends)
        yield _format_row(name, gene, "gene", span, gene.confidence, ".", tags)
        tags = f"ID={gene_id}.t1;Parent={gene_id}{partial}"
        yield _format_row(name, gene, "mRNA", span, gene.confidence, ".", tags)
        tags = f"ID={gene_id}.cds;Parent={gene_id}.t1{partial}"
    sizes = [end - start for start, end in gene.parts[:: gene.strand]]
    phases = [(gene.phase - read) % 3 for read in accumulate(sizes[:-1], initial=0)]
    scores = gene.exon_confidences or [gene.confidence] * len(sizes)
    for part, score, phase in zip(gene.parts, scores, phases[:: gene.strand], strict=True):
        yield _format_row(name, gene, "CDS", part, score, phase, tags)


def _format_row(
    name: str,
    gene: Gene,
    kind: str,
    span: tuple[int, int],
    score: float,
    phase: int | str,
    tags: str,
) -> str:
    return (
        f"{name}\thmmsuite\t{kind}\t{span[0] + 1}\t{span[1]}\t{score:.3f}\t"
        f"{SIGNS[gene.strand]}\t{phase}\t{tags}\n"
    )


def _format_gff_attributes(gene: Gene) -> str:
    tags = f"ID={_escape(gene.id)};{_format_attributes(gene, ';')}"
    if gene.lacks_start or gene.lacks_stop:
        open_left, open_right = gene.open_ends
        if open_left:  # as NCBI marks them
            tags += f";start_range=.,{gene.start + 1}"
        if open_right:
            tags += f";end_range={gene.end},."
    return tags


def _format_attributes(gene: Gene, separator: str) -> str:
    text = f"transl_table={gene.code}{separator}confidence={gene.confidence:.3f}"
    if not gene.lacks_start:
        text += f"{separator}start_confidence={gene.start_confidence:.3f}"
    return f"{text}{separator}partial=true" if gene.lacks_start or gene.lacks_stop else text


def _escape(value: str, reserved: re.Pattern[str] = _RESERVED_IN_ATTRIBUTES) -> str:
    return reserved.sub(lambda found: _percent_encode(found[0]), value)


@cache
def _percent_encode(character: str) -> str:
    return quote(character, safe="")


def _format_genbank(annotation: Annotation) -> Iterator[str]:
    for record, genes in annotation.by_record():
        with warnings.catch_warnings():
            # It warns of long names, which GenBank has allowed since its release 229.
            warnings.simplefilter("ignore", BiopythonWarning)
            text = build_seqrecord(record, genes).format("genbank")
        yield text


def _format_bed(annotation: Annotation) -> Iterator[str]:
    has_blocks = any(gene.is_spliced for gene in annotation.genes)
    for record, genes in annotation.by_record():
        rows = (row for gene in genes for row in _list_bed_rows(gene, has_blocks))
        for start, end, rest in sorted(rows):  # A gene across the origin has a piece at 0.
            yield f"{check_bed_name(record.name)}\t{start}\t{end}\t{rest}\n"


def _list_bed_rows(gene: Gene, has_blocks: bool) -> list[tuple[int, int, str]]:
    """Return each row's start, end and further columns."""
    rest = f"{gene.id}\t{round(1000 * gene.confidence)}\t{SIGNS[gene.strand]}"
    if not has_blocks:
        return [(start, end, rest) for start, end in gene.pieces]
    sizes = ",".join(str(end - start) for start, end in gene.parts)
    offsets = ",".join(str(start - gene.start) for start, _ in gene.parts)
    blocks = f"{len(gene.parts)}\t{sizes}\t{offsets}"
    return [(gene.start, gene.end, f"{rest}\t{gene.start}\t{gene.end}\t0\t{blocks}")]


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
    location = f"{gene.record.name}:{gene.start + 1}-{gene.end}({SIGNS[gene.strand]})"
    return f">{gene.id} {location} {_format_attributes(gene, ' ')}\n{wrap_letters(letters)}"


def wrap_letters(letters: str, width: int = FASTA_WIDTH) -> str:
    """Return the lines of a FASTA sequence."""
    if len(letters) <= width:
        return letters + "\n"
    return "\n".join([letters[at : at + width] for at in range(0, len(letters), width)]) + "\n"


write_gff = make_writer(_format_gff, "##gff-version 3\n", needs_unique_names=True)
write_genbank = make_writer(_format_genbank, needs_unique_names=True)
write_bed = make_writer(_format_bed, needs_unique_names=True)
write_track = make_writer(_format_track, needs_unique_names=True)
write_proteins = make_writer(
    lambda found: map(_format_fasta, found.genes, translate_genes(found.genes))
)
write_nucleotides = make_writer(
    lambda found: (_format_fasta(gene, gene.nucleotides) for gene in found.genes)
)
