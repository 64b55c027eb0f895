"""Match known genes to the records that they lie on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from Bio.SeqFeature import SeqFeature
from numpy.typing import NDArray

from hmmapps import BadInputError, Source, say, warn
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.gene import Parts
from hmmapps.genome.genes.formats.genome import Genome
from hmmapps.genome.genes.formats.labels import Label, labels_among, read_labels

_STOPS = {1: (b"TAA", b"TAG", b"TGA"), -1: (b"TTA", b"CTA", b"TCA")}
_INTRON_ENDS = {1: (b"GTAG", b"GCAG"), -1: (b"CTAC", b"CTGC")}
_SHORTEST_INTRON = 15  # Annotators bridge frameshifts with shorter ones.
_FEWEST_TO_JUDGE = 5


class Known(NamedTuple):
    """A known gene, placed on its record.

    In the form of a found gene: whole codons, and unbroken across the origin.
    """

    record: int  # its place in the genome
    parts: Parts
    strand: int
    trimmed: tuple[int, int] = (0, 0)  # the bases of broken codons, left and right

    @property
    def exons(self) -> Parts:
        """The parts, with any broken codons."""
        return _moved_in(self.parts, -self.trimmed[0], -self.trimmed[1])


def is_intron(letters: bytes | bytearray, begin: int, end: int, strand: int) -> bool:
    """Whether a spliceosome could cut it out."""
    ends = letters[begin : begin + 2] + letters[end - 2 : end]
    return end - begin >= _SHORTEST_INTRON and ends in _INTRON_ENDS[strand]


def with_known_genes(
    genomes: Iterable[Genome], labels: Any
) -> Iterator[tuple[Genome, list[Known]]]:
    """`labels` is a file, a mapping from names to `SeqFeature`s, or None for the records' own."""
    if labels is None:
        for genome in genomes:
            own = {
                r.name: list(labels_among(r.features, r.name, genome.origin))
                for r in genome.records
            }
            yield genome, _placed(genome, own, genome.origin)
        return
    origin, by_name = _loaded(labels)
    matched: set[str] = set()
    for genome in genomes:
        names = [record.name for record in genome.records if record.name in by_name]
        if not names:
            raise BadInputError(
                f"{origin}: its sequence names, such as {next(iter(by_name))!r}, "
                f"match none of those in {genome.origin}, such as {genome.records[0].name!r}"
            )
        if repeated := matched.intersection(names):
            raise BadInputError(f"duplicate id {min(repeated)!r}: it is in two of the inputs")
        matched.update(names)
        yield genome, _placed(genome, by_name, origin)
    if unmatched := [name for name in by_name if name not in matched]:
        warn(
            f"{origin}: the DNA lacks {len(unmatched):,} of its sequences, "
            f"such as {unmatched[0]!r}; their genes are left out"
        )


def as_rows(known: Iterable[Known]) -> NDArray[np.int64]:
    """Record, start, end and strand of each part, as the finder takes them."""
    rows = [(gene.record, *part, gene.strand) for gene in known for part in gene.parts]
    return np.array(sorted(rows), np.int64).reshape(-1, 4)


def _loaded(labels: Any) -> tuple[str, dict[str, list[Label]]]:
    if isinstance(labels, Source):
        origin, genes = labels.name, read_labels(labels)
    elif isinstance(labels, Mapping) and all(
        isinstance(own, list | tuple) and all(isinstance(one, SeqFeature) for one in own)
        for own in labels.values()
    ):
        origin = "labels"
        genes = [gene for name, own in labels.items() for gene in labels_among(own, name, origin)]
    else:
        raise BadInputError("labels must be a file, or map records' names to lists of SeqFeatures")
    if not genes:
        raise BadInputError("labels: they hold no CDS that is not a pseudogene")
    by_name = defaultdict(list)
    for gene in genes:
        by_name[gene.sequence].append(gene)
    return origin, by_name


def _placed(genome: Genome, by_name: Mapping[str, list[Label]], origin: str) -> list[Known]:
    known, whole = list[Known](), []
    for index, record in enumerate(genome.records):
        size = len(record.letters)
        for label in _with_ends_joined(by_name.get(record.name, []), record):
            is_circular = record.is_circular or label.is_on_circle
            end = max(end for _, end in label.parts)
            if label.parts[0][0] >= size or end > (2 * size if is_circular else size):
                raise BadInputError(
                    f"{origin}: a gene ends at {end:,}, but {record.name} has {size:,} bases; "
                    "is it another assembly? If the gene crosses the origin, add --circular"
                )
            parts, trimmed = _unwrapped(label, record.letters, is_circular), (0, 0)
            if parts == label.parts:  # else the phase is that of a row from within the gene
                trimmed = _broken_codons(label, size)
            gene = Known(index, _moved_in(parts, *trimmed), label.strand, trimmed)
            if not label.is_partial and 3 <= _last_codon(gene) <= size - 6:
                whole.append(len(known))
            known.append(gene)
    return list(dict.fromkeys(_with_stops(genome, known, whole, origin)))


def _last_codon(gene: Known) -> int:
    return gene.parts[-1][1] - 3 if gene.strand > 0 else gene.parts[0][0]


def _with_stops(genome: Genome, known: list[Known], whole: list[int], origin: str) -> list[Known]:
    """Some programs end every CDS before its stop. The genes numbered in `whole` need one."""

    def has_stop(gene: Known) -> bool:
        at = _last_codon(gene)
        return genome.records[gene.record].letters[at : at + 3] in _STOPS[gene.strand]

    def longer(gene: Known) -> Known:
        return gene._replace(parts=_moved_in(gene.parts, *(0, -3)[:: gene.strand]))

    lacking = [number for number in whole if not has_stop(known[number])]
    if len(whole) < _FEWEST_TO_JUDGE or 2 * len(lacking) <= len(whole):
        return known
    mended = {k: gene for k in lacking if has_stop(gene := longer(known[k]))}
    if 2 * len(mended) <= len(whole):
        raise BadInputError(
            f"{origin}: only {len(whole) - len(lacking):,} of {len(whole):,} genes end in a stop "
            "codon; are they of another assembly, masked, or shifted by one?"
        )
    say(f"{origin}: {len(mended):,} genes ended just before their stop codon, which was added")
    return [mended.get(number, gene) for number, gene in enumerate(known)]


def _with_ends_joined(labels: list[Label], record: Record) -> list[Label]:
    """BED can write a gene across the origin only as two rows of one name."""
    size = len(record.letters)
    uses = Counter(label.name for label in labels if label.name.strip("."))
    lefts = {(g.name, g.strand): g for g in labels if uses[g.name] == 2 and g.parts[0][0] == 0}
    for right in labels:
        left = lefts.get((right.name, right.strand))
        if left and right.parts[-1][1] == size and left.parts[-1][1] <= right.parts[0][0]:
            joined = left._replace(parts=left.parts + right.parts, is_on_circle=True)
            return [joined, *(label for label in labels if label not in (left, right))]
    return labels


def _unwrapped(label: Label, letters: bytes | bytearray, is_circular: bool) -> Parts:
    """Parts that touch both ends of the record meet at the origin, unless they could be exons."""
    parts, size = label.parts, len(letters)
    touches_both = len(parts) > 1 and parts[0][0] == 0 and parts[-1][1] == size
    if not touches_both:
        return parts
    gaps = [after[0] - before[1] for before, after in pairwise(parts)]
    cut = gaps.index(max(gaps)) + 1
    could_be_intron = is_intron(letters, parts[cut - 1][1], parts[cut][0], label.strand)
    if not is_circular and (2 * max(gaps) < size or could_be_intron):
        return parts
    moved = [(start + size, end + size) for start, end in parts[:cut]]
    return (*parts[cut:-1], (parts[-1][0], moved[0][1]), *moved[1:])


def _broken_codons(label: Label, size: int) -> tuple[int, int]:
    """How many bases of a partial gene, on its left and on its right, make no whole codon."""
    at_start, at_stop = (label.parts[0][0] == 0, label.parts[-1][1] == size)[:: label.strand]
    excess = (sum(end - start for start, end in label.parts) - label.phase) % 3
    if at_start and not at_stop and not label.is_partial:  # BED has no phase
        first, last = label.phase + excess, 0
    else:
        first, last = label.phase, excess if at_stop or label.is_partial else 0
    return (first, last) if label.strand > 0 else (last, first)


def _moved_in(parts: Parts, left: int, right: int) -> Parts:
    bounds = [list(part) for part in parts]
    bounds[0][0] += left
    bounds[-1][1] -= right
    return tuple((start, end) for start, end in bounds)
