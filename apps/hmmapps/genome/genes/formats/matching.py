"""Match a reference annotation to the records that it lies on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from Bio.SeqFeature import SeqFeature

from hmmapps import BadInputError, Source, say, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.batches import join_batches
from hmmapps.genome.genes.data.gene import Parts
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene, is_intron, trim_parts
from hmmapps.genome.genes.formats.annotation import AnnotatedCds, extract_cds, read_annotation

_STOP_CODONS = {1: (b"TAA", b"TAG", b"TGA"), -1: (b"TTA", b"CTA", b"TCA")}
_MIN_GENES_TO_CHECK = 5


def attach_reference(
    batches: Iterable[Genome], labels: Any
) -> Iterator[tuple[Genome, list[ReferenceGene]]]:
    """Yield each whole input with its reference genes.

    `labels` is a file, a mapping from names to `SeqFeature`s, or None for the records' features.
    """
    genomes = join_batches(batches)
    if labels is None:
        for genome in genomes:
            features = {
                record.name: list(extract_cds(record.features, record.name, genome.origin))
                for record in genome.records
            }
            yield genome, _place_on_records(genome, features, genome.origin)
        return
    origin, by_name = _load_annotation(labels)
    matched: set[str] = set()
    for genome in genomes:
        names = [record.name for record in genome.records if record.name in by_name]
        if not names:
            raise BadInputError(
                f"{origin}: its sequence names, such as {next(iter(by_name))!r}, "
                f"match none of those in {genome.origin}, such as {genome.records[0].name!r}"
            )
        if duplicates := matched.intersection(names):
            raise BadInputError(f"duplicate id {min(duplicates)!r}: it is in two of the inputs")
        matched.update(names)
        yield genome, _place_on_records(genome, by_name, origin)
    if unmatched := [name for name in by_name if name not in matched]:
        warn(
            f"{origin}: the DNA lacks {len(unmatched):,} of its sequences, "
            f"such as {unmatched[0]!r}; their genes are left out"
        )


def _load_annotation(labels: Any) -> tuple[str, dict[str, list[AnnotatedCds]]]:
    if isinstance(labels, Source):
        origin, genes = labels.name, read_annotation(labels)
    elif isinstance(labels, Mapping) and all(
        isinstance(features, list | tuple)
        and all(isinstance(feature, SeqFeature) for feature in features)
        for features in labels.values()
    ):
        origin = "labels"
        genes = [
            gene
            for name, features in labels.items()
            for gene in extract_cds(features, name, origin)
        ]
    else:
        raise BadInputError("labels must be a file, or map records' names to lists of SeqFeatures")
    if not genes:
        raise BadInputError("labels: they hold no CDS that is not a pseudogene")
    by_name = defaultdict(list)
    for gene in genes:
        by_name[gene.sequence].append(gene)
    return origin, by_name


def _place_on_records(
    genome: Genome, by_name: Mapping[str, list[AnnotatedCds]], origin: str
) -> list[ReferenceGene]:
    """Check each CDS against its record, and bring it to the form of a predicted gene."""
    genes, complete = list[ReferenceGene](), []
    for index, record in enumerate(genome.records):
        size = len(record.letters)
        for cds in _join_rows_at_origin(by_name.get(record.name, []), record):
            is_circular = record.is_circular or cds.is_on_circle
            end = max(end for _, end in cds.parts)
            if cds.parts[0][0] >= size or end > (2 * size if is_circular else size):
                raise BadInputError(
                    f"{origin}: a gene ends at {end:,}, but {record.name} has {size:,} bases; "
                    "is it another assembly? If the gene crosses the origin, add --circular"
                )
            parts, trimmed = _unwrap_origin(cds, record.letters, is_circular), (0, 0)
            if parts == cds.parts:  # else the phase is that of a row from within the gene
                trimmed = _count_incomplete_bases(cds, size)
            gene = ReferenceGene(index, trim_parts(parts, *trimmed), cds.strand, trimmed)
            if not cds.is_partial and 3 <= _locate_last_codon(gene) <= size - 6:
                complete.append(len(genes))
            genes.append(gene)
    return list(dict.fromkeys(_add_stop_codons(genome, genes, complete, origin)))


def _locate_last_codon(gene: ReferenceGene) -> int:
    """Return the left end of the codon at the gene's 3' end."""
    return gene.parts[-1][1] - 3 if gene.strand > 0 else gene.parts[0][0]


def _add_stop_codons(
    genome: Genome, genes: list[ReferenceGene], complete: list[int], origin: str
) -> list[ReferenceGene]:
    """Add stop codons if the annotation omits them. `complete` indexes the genes that need one."""

    def has_stop(gene: ReferenceGene) -> bool:
        at = _locate_last_codon(gene)
        return genome.records[gene.record].letters[at : at + 3] in _STOP_CODONS[gene.strand]

    def extend(gene: ReferenceGene) -> ReferenceGene:
        return gene._replace(parts=trim_parts(gene.parts, *(0, -3)[:: gene.strand]))

    lacking = [number for number in complete if not has_stop(genes[number])]
    if len(complete) < _MIN_GENES_TO_CHECK or 2 * len(lacking) <= len(complete):
        return genes
    extended = {k: gene for k in lacking if has_stop(gene := extend(genes[k]))}
    if 2 * len(extended) <= len(complete):
        raise BadInputError(
            f"{origin}: only {len(complete) - len(lacking):,} of {len(complete):,} genes "
            "end in a stop codon; are they of another assembly, masked, or shifted by one?"
        )
    say(f"{origin}: {len(extended):,} genes ended just before their stop codon, which was added")
    return [extended.get(number, gene) for number, gene in enumerate(genes)]


def _join_rows_at_origin(annotation: list[AnnotatedCds], record: Record) -> list[AnnotatedCds]:
    """Join a gene across the origin, which BED can write only as two rows of one name."""
    size = len(record.letters)
    uses = Counter(cds.name for cds in annotation if cds.name.strip("."))
    lefts = {(g.name, g.strand): g for g in annotation if uses[g.name] == 2 and g.parts[0][0] == 0}
    for right in annotation:
        left = lefts.get((right.name, right.strand))
        if left and right.parts[-1][1] == size and left.parts[-1][1] <= right.parts[0][0]:
            joined = left._replace(parts=left.parts + right.parts, is_on_circle=True)
            return [joined, *(cds for cds in annotation if cds not in (left, right))]
    return annotation


def _unwrap_origin(cds: AnnotatedCds, letters: bytes | bytearray, is_circular: bool) -> Parts:
    """Join parts at both ends of the record across the origin, unless they could be exons."""
    parts, size = cds.parts, len(letters)
    touches_both = len(parts) > 1 and parts[0][0] == 0 and parts[-1][1] == size
    if not touches_both:
        return parts
    gaps = [after[0] - before[1] for before, after in pairwise(parts)]
    cut = gaps.index(max(gaps)) + 1
    could_be_intron = is_intron(letters, parts[cut - 1][1], parts[cut][0], cds.strand)
    if not is_circular and (2 * max(gaps) < size or could_be_intron):
        return parts
    moved = [(start + size, end + size) for start, end in parts[:cut]]
    return (*parts[cut:-1], (parts[-1][0], moved[0][1]), *moved[1:])


def _count_incomplete_bases(cds: AnnotatedCds, size: int) -> tuple[int, int]:
    """Count the bases of a partial gene, left and right, that are in incomplete codons."""
    at_start, at_stop = (cds.parts[0][0] == 0, cds.parts[-1][1] == size)[:: cds.strand]
    excess = (sum(end - start for start, end in cds.parts) - cds.phase) % 3
    if at_start and not at_stop and not cds.is_partial:  # BED has no phase
        first, last = cds.phase + excess, 0
    else:
        first, last = cds.phase, excess if at_stop or cds.is_partial else 0
    return (first, last) if cds.strand > 0 else (last, first)
