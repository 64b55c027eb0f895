"""Match a reference annotation to the records that it lies on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any

from Bio.SeqFeature import SeqFeature

from hmmapps import BadInputError, Source, say, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.seen_names import describe_shared
from hmmapps.genome.genes.data.batches import join_batches
from hmmapps.genome.genes.data.gene import Parts
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import AnnotatedCds, ReferenceGene, is_intron, trim_parts
from hmmapps.genome.genes.formats.annotation import extract_cds, read_by_sequence
from hmmapps.genome.genes.formats.names import NameCheck

_STOP_CODONS = {1: (b"TAA", b"TAG", b"TGA"), -1: (b"TTA", b"CTA", b"TCA")}
_MIN_GENES_TO_CHECK = 5


def attach_reference(
    batches: Iterable[Genome], labels: Any
) -> Iterator[tuple[Genome, list[ReferenceGene]]]:
    """Yield each whole input with its reference genes. `labels` is as for `attach_by_batch`."""
    return attach_by_batch(join_batches(batches), labels)


def attach_by_batch(
    batches: Iterable[Genome], labels: Any
) -> Iterator[tuple[Genome, list[ReferenceGene]]]:
    """Yield each batch with its reference genes, which may be none, and keep no batch.

    `labels` is a file, a mapping from names to `SeqFeature`s, or None for the records' features.
    """
    stops = _StopCodons()

    def attach_own(batch: Genome) -> tuple[Genome, list[ReferenceGene]]:
        features = {
            record.name: list(extract_cds(record.features, record.name, batch.origin))
            for record in batch.records
        }
        return batch, _place_on_records(batch, features, batch.origin, stops)

    if labels is None:
        yield from map(attach_own, batches)
        return
    batches, wanted = _peek_at_names(iter(batches))
    origin, by_name = _load_annotation(labels, wanted)
    names, matched, is_region = NameCheck(origin, by_name), set[str](), False
    for batch in batches:
        shared, is_region = names.match(batch), not batch.records[0].is_whole
        if batch.is_last:
            names.finish()
        if duplicates := matched.intersection(shared):
            raise BadInputError(describe_shared(min(duplicates)))
        matched.update(shared)
        yield batch, _place_on_records(batch, by_name, origin, stops)
        by_name.update((name, []) for name in shared)  # to free their genes
        del batch  # before the next is read
    unmatched = [name for name in by_name if name not in matched]
    if unmatched and not is_region:
        warn(
            f"{origin}: the DNA lacks {len(unmatched):,} of its sequences, "
            f"such as {unmatched[0]!r}; their genes are left out"
        )


def _peek_at_names(batches: Iterator[Genome]) -> tuple[Iterator[Genome], set[str] | None]:
    """Return the batches and, if there is only one, its records' names."""
    head = list(islice(batches, 1))
    if head and head[0].is_last:
        head += islice(batches, 1)
    is_all = len(head) == 1 and head[0].is_last
    names = {record.name for record in head[0].records} if is_all else None
    return chain(iter(head), batches), names


def _load_annotation(
    labels: Any, wanted: set[str] | None
) -> tuple[str, dict[str, list[AnnotatedCds]]]:
    if isinstance(labels, Source):
        return labels.name, read_by_sequence(labels, wanted)
    if not isinstance(labels, Mapping) or not all(
        isinstance(features, list | tuple)
        and all(isinstance(feature, SeqFeature) for feature in features)
        for features in labels.values()
    ):
        raise BadInputError("labels must be a file, or map records' names to lists of SeqFeatures")
    genes = {name: list(extract_cds(features, name, "labels")) for name, features in labels.items()}
    if not any(genes.values()):
        raise BadInputError("labels: they hold no CDS that is not a pseudogene")
    return "labels", {name: each for name, each in genes.items() if each}


class _StopCodons:
    """Adds stop codons if the annotation omits them, as an input's batches so far show."""

    def __init__(self) -> None:
        self.counts = Counter[str]()

    def add(
        self, genome: Genome, genes: list[ReferenceGene], complete: list[int], origin: str
    ) -> list[ReferenceGene]:
        """Return the genes with their stop codons. `complete` indexes those that need one."""

        def has_stop(gene: ReferenceGene) -> bool:
            letters = genome.records[gene.record].letters  # An intron may split the codon.
            dna = b"".join([letters[start:end] for start, end in gene.parts])
            return (dna[-3:] if gene.strand > 0 else dna[:3]) in _STOP_CODONS[gene.strand]

        def extend(gene: ReferenceGene) -> ReferenceGene:
            return gene._replace(parts=trim_parts(gene.parts, *(0, -3)[:: gene.strand]))

        lacking = [number for number in complete if not has_stop(genes[number])]
        extended = {k: gene for k in lacking if has_stop(gene := extend(genes[k]))}
        counts = self.counts
        counts.update(all=len(complete), lacking=len(lacking), extended=len(extended))
        if genome.is_last:
            self.counts = Counter()
        if counts["all"] < _MIN_GENES_TO_CHECK or 2 * counts["lacking"] <= counts["all"]:
            return genes
        if 2 * counts["extended"] <= counts["all"]:
            raise BadInputError(
                f"{origin}: only {counts['all'] - counts['lacking']:,} of {counts['all']:,} genes "
                "end in a stop codon; are they of another assembly, masked, or shifted by one?"
            )
        if genome.is_last:
            say(
                f"{origin}: {counts['extended']:,} genes ended just before their stop codon, "
                "which was added"
            )
        return [extended.get(number, gene) for number, gene in enumerate(genes)]


def _place_on_records(
    genome: Genome, by_name: Mapping[str, list[AnnotatedCds]], origin: str, stops: _StopCodons
) -> list[ReferenceGene]:
    """Check each CDS against its record, and bring it to the form of a predicted gene."""
    genes, complete = list[ReferenceGene](), []
    for index, record in enumerate(genome.records):
        size, annotation = len(record.letters), by_name.get(record.name, [])
        if record.is_whole:
            placed = _place_on_whole(annotation, record, origin)
        else:
            placed = _place_on_region(annotation, record)
        for cds, trimmed in placed:
            if _lies_in_gap(cds.parts, record.letters):
                continue
            gene = ReferenceGene(index, trim_parts(cds.parts, *trimmed), cds.strand, trimmed)
            if not cds.is_partial and 3 <= _locate_last_codon(gene) <= size - 6:
                complete.append(len(genes))
            genes.append(gene)
    return list(dict.fromkeys(stops.add(genome, genes, complete, origin)))


def _place_on_whole(
    annotation: list[AnnotatedCds], record: Record, origin: str
) -> Iterator[tuple[AnnotatedCds, tuple[int, int]]]:
    """Yield each CDS, unbroken at the origin, and its bases in incomplete codons."""
    size = len(record.letters)
    for cds in _join_rows_at_origin(annotation, record):
        is_circular = record.is_circular or cds.is_on_circle
        end = max(end for _, end in cds.parts)
        if cds.parts[0][0] >= size or end > (2 * size if is_circular else size):
            raise BadInputError(
                f"{origin}: a gene ends at {end:,}, but {record.name} has {size:,} bases; "
                "is it another assembly? If the gene crosses the origin, add --circular"
            )
        parts = _unwrap_origin(cds, record.letters, is_circular)
        if parts == cds.parts:
            yield cds, _count_incomplete_bases(cds, size)
        else:  # The phase is that of a row from within the gene.
            yield cds._replace(parts=parts), (0, 0)


def _place_on_region(
    annotation: list[AnnotatedCds], record: Record
) -> Iterator[tuple[AnnotatedCds, tuple[int, int]]]:
    """Yield what the region holds of each CDS, and its bases in incomplete codons."""
    size = len(record.letters)
    for cds in annotation:
        parts = [(start - record.offset, end - record.offset) for start, end in cds.parts]
        inside = tuple((max(a, 0), min(b, size)) for a, b in parts if a < size and b > 0)
        n_left = sum(min(end, 0) - start for start, end in parts if start < 0)
        n_right = sum(end - max(start, size) for start, end in parts if end > size)
        phase = (cds.phase - (n_left if cds.strand > 0 else n_right)) % 3
        if sum(end - start for start, end in inside) - phase >= 3:
            is_partial = cds.is_partial or n_left + n_right > 0
            clipped = cds._replace(parts=inside, phase=phase, is_partial=is_partial)
            yield clipped, _count_incomplete_bases(clipped, size)


def _lies_in_gap(parts: Parts, letters: bytes | bytearray) -> bool:
    """Whether all its bases are N, as those of chrY's pseudoautosomal genes often are."""
    return all(
        letters[start : start + 1] == b"N" and letters.count(b"N", start, end) == end - start
        for start, end in parts
    )


def _locate_last_codon(gene: ReferenceGene) -> int:
    """Return the left end of the codon at the gene's 3' end."""
    return gene.parts[-1][1] - 3 if gene.strand > 0 else gene.parts[0][0]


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
