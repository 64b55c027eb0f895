"""Read a reference annotation from GFF3, GTF, BED, GenBank or EMBL, as its content shows."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain

from Bio.SeqFeature import AfterPosition, BeforePosition, SeqFeature

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.bed import BedRow, parse_blocks, read_bed_rows
from hmmapps.genome.formats.gff import is_gff_row, read_gff_rows, read_to_first_row
from hmmapps.genome.formats.sequences import FLAT_FILE_MARKS, read_first_line, read_flat_records
from hmmapps.genome.genes.data.reference import AnnotatedCds
from hmmapps.genome.genes.formats.transcripts import UNUSED_TYPES, group_transcripts, parse_strand


def read_annotation(source: Source) -> list[AnnotatedCds]:
    """Read the protein-coding genes, leaving out pseudogenes."""
    return list(chain.from_iterable(read_by_sequence(source).values()))


def read_by_sequence(
    source: Source, wanted: Container[str] | None = None
) -> dict[str, list[AnnotatedCds]]:
    """Read the genes of each sequence. Those not `wanted`, if that is given, may be left empty."""
    by_name: dict[str, list[AnnotatedCds]] = {}

    def may_skip(sequence: str, feature_type: str) -> bool:
        if wanted is None or sequence in wanted:
            return feature_type in UNUSED_TYPES
        if feature_type == "CDS":
            by_name.setdefault(sequence, [])
        return True

    with source.open() as file:
        number, line = read_first_line(source, file, "genes")
        if line.startswith(FLAT_FILE_MARKS):
            annotation = [
                cds
                for _, record in read_flat_records(source, file, number, line, only_features=True)
                for cds in extract_cds(
                    record.features, record.name, source.name, record.is_circular
                )
            ]
        elif line.startswith(">"):
            raise source.error("this is FASTA; give the genes as GFF3, GenBank or BED", number)
        else:
            head = read_to_first_row(chain([line], file))
            lines = chain(head, file)
            if is_gff_row(head[-1]):
                annotation = group_transcripts(
                    source, read_gff_rows(source, lines, number, may_skip)
                )
            else:
                annotation = list(
                    _from_bed(source, read_bed_rows(source, lines, number, stranded=True))
                )
    for cds in annotation:
        by_name.setdefault(cds.sequence, []).append(cds)
    if not by_name:
        raise source.error("it holds no genes: no CDS that is not a pseudogene")
    return by_name


def extract_cds(
    features: Iterable[SeqFeature], sequence: str, origin: str, is_on_circle: bool = False
) -> Iterator[AnnotatedCds]:
    """Yield the CDS features among Biopython's, leaving out pseudogenes."""
    for feature in features:
        if feature.type != "CDS" or {"pseudo", "pseudogene"} & feature.qualifiers.keys():
            continue
        if feature.location is None:  # what Biopython leaves of one that it cannot parse
            raise BadInputError(f"{origin}: a CDS of {sequence!r} has an unreadable location")
        pieces = feature.location.parts
        if any(piece.ref for piece in pieces):  # it lies partly on another record
            continue
        phase = str(feature.qualifiers.get("codon_start", ["1"])[0])
        if phase not in ("1", "2", "3"):
            raise BadInputError(f"{origin}: a CDS of {sequence!r} has the codon_start {phase!r}")
        ends = [end for piece in pieces for end in (piece.start, piece.end)]
        yield AnnotatedCds(
            sequence,
            tuple(sorted((int(piece.start), int(piece.end)) for piece in pieces)),
            pieces[-1].strand or 1,
            int(phase) - 1,
            any(isinstance(end, BeforePosition | AfterPosition) for end in ends),
            is_on_circle,
        )


def _from_bed(source: Source, rows: Iterable[BedRow]) -> Iterator[AnnotatedCds]:
    """Take each row's blocks as exons, and its thick part as the coding region."""
    for number, sequence, start, end, (name, _, sign, *extra) in rows:
        if start == end:
            raise source.error(f"the start, {start}, must lie before the end, {end}", number)
        thick, blocks, parts = extra[:2], extra[3:6], [(start, end)]
        if len(blocks) == 3 and blocks[0].isdecimal():
            try:
                parts = parse_blocks(start, *blocks[1:])
            except ValueError as error:
                raise source.error(str(error), number) from error
        if len(thick) == 2 and all(map(str.isdecimal, thick)):
            left, right = map(int, thick)
            parts = [
                (max(a, left), min(b, right)) for a, b in parts if max(a, left) < min(b, right)
            ]
        if parts:
            yield AnnotatedCds(
                sequence, tuple(parts), parse_strand(source, number, sign), name=name
            )
