"""Write predicted genes as GFF3, GenBank, BED and FASTA."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import TextIO
from urllib.parse import quote

from Bio import BiopythonWarning

from hmmapps import BadInputError, Writer, warn
from hmmapps.genome.formats.bed import check_bed_name
from hmmapps.genome.formats.gff import escape_seqid
from hmmapps.genome.formats.intervals import merge_intervals
from hmmapps.genome.genes.data.gene import Annotation, Gene, build_seqrecord, translate_genes

FASTA_WIDTH = 60
_GENBANK_WIDTH, _GENBANK_WORD, _GENBANK_BLOCK = 60, 10, 600_000

SIGNS = {1: "+", -1: "-"}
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
        name, size = escape_seqid(record.name), len(record.letters)
        yield f"##sequence-region {name} {record.offset + 1} {record.offset + size}\n"
        if record.is_circular:  # which is what allows an end past the record's length
            attributes = f"ID={escape(record.name)}:1..{size};Is_circular=true"
            yield f"{name}\thmmsuite\tregion\t1\t{size}\t.\t+\t.\t{attributes}\n"
        for gene in genes:
            if len(gene.parts) == 1 and not gene.is_spliced:
                tags = _format_gff_attributes(gene)
                yield format_row(
                    name, gene, "CDS", gene.parts[0], gene.confidence, gene.phase, tags
                )
            else:
                yield from _format_gff_exons(name, gene)


def _format_gff_exons(name: str, gene: Gene) -> Iterator[str]:
    tags, gene_id = _format_gff_attributes(gene), escape(gene.id)
    if gene.is_spliced:
        span = gene.start, gene.end
        partial = ";partial=true" * any(gene.open_ends)
        yield format_row(name, gene, "gene", span, gene.confidence, ".", tags)
        tags = f"ID={gene_id}.t1;Parent={gene_id}{partial}"
        yield format_row(name, gene, "mRNA", span, gene.confidence, ".", tags)
        tags = f"ID={gene_id}.cds;Parent={gene_id}.t1{partial}"
    sizes = [end - start for start, end in gene.parts[:: gene.strand]]
    phases = [(gene.phase - read) % 3 for read in accumulate(sizes[:-1], initial=0)]
    scores = gene.exon_confidences or [gene.confidence] * len(sizes)
    for part, score, phase in zip(gene.parts, scores, phases[:: gene.strand], strict=True):
        if gene.is_spliced:
            yield format_row(name, gene, "exon", part, score, ".", f"Parent={gene_id}.t1")
        yield format_row(name, gene, "CDS", part, score, phase, tags)


def format_row(
    name: str,
    gene: Gene,
    kind: str,
    span: tuple[int, int],
    score: float,
    phase: int | str,
    tags: str,
) -> str:
    """Return a row of GFF3 or GTF. `span` counts from the start of the record's letters."""
    shift = gene.record.offset
    return (
        f"{name}\thmmsuite\t{kind}\t{span[0] + shift + 1}\t{span[1] + shift}\t{score:.3f}\t"
        f"{SIGNS[gene.strand]}\t{phase}\t{tags}\n"
    )


def _format_gff_attributes(gene: Gene) -> str:
    tags = f"ID={escape(gene.id)};{_format_attributes(gene, ';')}"
    if gene.lacks_start or gene.lacks_stop:
        open_left, open_right = gene.open_ends
        if open_left:  # as NCBI marks them
            tags += f";start_range=.,{gene.span[0] + 1}"
        if open_right:
            tags += f";end_range={gene.span[1]},."
    return tags


def _format_attributes(gene: Gene, separator: str) -> str:
    text = f"transl_table={gene.code}{separator}confidence={gene.confidence:.3f}"
    if not gene.lacks_start:
        text += f"{separator}start_confidence={gene.start_confidence:.3f}"
    return f"{text}{separator}partial=true" if gene.lacks_start or gene.lacks_stop else text


def escape(value: str, reserved: re.Pattern[str] = _RESERVED_IN_ATTRIBUTES) -> str:
    return reserved.sub(lambda found: _percent_encode(found[0]), value)


@cache
def _percent_encode(character: str) -> str:
    return quote(character, safe="")


def _format_genbank(annotation: Annotation) -> Iterator[str]:
    for record, genes in annotation.by_record():
        entry = build_seqrecord(record, genes, with_letters=False)
        with warnings.catch_warnings():
            # It warns of long names, which GenBank has allowed since its release 229.
            warnings.simplefilter("ignore", BiopythonWarning)
            text = entry.format("genbank")
        yield text.removesuffix("//\n")
        yield from _format_genbank_letters(record.letters)
        yield "//\n"


def _format_genbank_letters(letters: bytes | bytearray) -> Iterator[str]:
    """Yield the numbered lines. Biopython would hold four copies of a chromosome for this."""
    for first in range(0, len(letters), _GENBANK_BLOCK):
        text = letters[first : first + _GENBANK_BLOCK].lower().decode()
        words = [text[at : at + _GENBANK_WORD] for at in range(0, len(text), _GENBANK_WORD)]
        step = _GENBANK_WIDTH // _GENBANK_WORD
        yield "".join(
            f"{first + k * _GENBANK_WORD + 1:9} {' '.join(words[k : k + step])}\n"
            for k in range(0, len(words), step)
        )


def write_bed(annotations: Iterable[Annotation], file: TextIO) -> None:
    """Write BED, whose rows all have as many columns: twelve if the first genes need blocks."""
    has_blocks = None

    def format_bed(annotation: Annotation) -> Iterator[str]:
        nonlocal has_blocks
        needs_blocks = any(gene.is_spliced for gene in annotation.genes)
        if has_blocks is None and annotation.genes:
            has_blocks = needs_blocks
        if needs_blocks and not has_blocks:
            warn(
                f"{annotation.genome.origin}: the BED file began with six columns, so each exon "
                "has a row; GFF3 keeps them together"
            )
        for record, genes in annotation.by_record():
            rows = (row for gene in genes for row in _list_bed_rows(gene, bool(has_blocks)))
            for start, end, rest in sorted(rows):  # A gene across the origin has a piece at 0.
                yield f"{check_bed_name(record.name)}\t{start}\t{end}\t{rest}\n"

    make_writer(format_bed, needs_unique_names=True)(annotations, file)


def _list_bed_rows(gene: Gene, has_blocks: bool) -> Iterator[tuple[int, int, str]]:
    """Yield each row's start, end and further columns."""
    rest = f"{gene.id}\t{round(1000 * gene.confidence)}\t{SIGNS[gene.strand]}"
    shift = gene.record.offset
    pieces = [(start + shift, end + shift) for start, end in gene.pieces]
    for blocks in [pieces] if has_blocks and gene.is_spliced else [[piece] for piece in pieces]:
        left, right = blocks[0][0], blocks[-1][1]
        if has_blocks:
            sizes = ",".join(str(end - start) for start, end in blocks)
            offsets = ",".join(str(start - left) for start, _ in blocks)
            yield left, right, f"{rest}\t{left}\t{right}\t0\t{len(blocks)}\t{sizes}\t{offsets}"
        else:
            yield left, right, rest


def _format_track(annotation: Annotation) -> Iterator[str]:
    """Label each base once as coding, intron or intergenic. Overlapping genes share a row."""
    for record, genes in annotation.by_record():
        name, at, size = check_bed_name(record.name), 0, len(record.letters)
        shift = record.offset
        intron_starts = {before[1] for gene in genes for before in gene.parts[:-1]}
        exons = merge_intervals([piece for gene in genes for piece in gene.pieces]).tolist()
        for start, end in [*exons, (size, size)]:
            if at < start:
                label = "intron" if at in intron_starts else "intergenic"
                yield f"{name}\t{at + shift}\t{start + shift}\t{label}\n"
            if start < end:
                yield f"{name}\t{start + shift}\t{end + shift}\tcoding\n"
            at = end


def _format_fasta(gene: Gene, letters: str) -> str:
    location = f"{gene.record.name}:{gene.span[0] + 1}-{gene.span[1]}({SIGNS[gene.strand]})"
    return f">{gene.id} {location} {_format_attributes(gene, ' ')}\n{wrap_letters(letters)}"


def wrap_letters(letters: str, width: int = FASTA_WIDTH) -> str:
    """Return the lines of a FASTA sequence."""
    if len(letters) <= width:
        return letters + "\n"
    return "\n".join([letters[at : at + width] for at in range(0, len(letters), width)]) + "\n"


write_gff = make_writer(_format_gff, "##gff-version 3\n", needs_unique_names=True)
write_genbank = make_writer(_format_genbank, needs_unique_names=True)
write_track = make_writer(_format_track, needs_unique_names=True)
write_proteins = make_writer(
    lambda found: map(_format_fasta, found.genes, translate_genes(found.genes))
)
write_nucleotides = make_writer(
    lambda found: (_format_fasta(gene, gene.nucleotides) for gene in found.genes)
)
