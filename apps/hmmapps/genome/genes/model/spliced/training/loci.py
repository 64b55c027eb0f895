"""Select the reference genes that are fit to train on, and cut them out with their flanks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmapps.genome.formats.intervals import Intervals, merge_intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.reference import ReferenceGene, group_isoforms, is_intron
from hmmapps.genome.genes.data.translation import reverse_complement, spell_stop_codons
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.exons.candidates import MIN_EXON_LENGTH

# Far from an annotated gene there may be unannotated ones, and more DNA adds little.
_FLANK_RANGE, _MAX_INTRON_LENGTH = (100, 2_000), 6_000


class Locus(NamedTuple):
    """A complete gene with its flanks, from 5' to 3'.

    Attributes:
        letters: Its DNA, from which the middles of long introns are cut out.
        exons: The begin and end of each exon there, shape (exons, 2).
        intron_lengths: The introns' original lengths.
    """

    letters: bytes
    exons: Array
    intron_lengths: Array


class LocusSelection(NamedTuple):
    """The usable part of an annotation.

    Attributes:
        loci: One for each gene that has a valid transcript.
        distances: The intergenic distances between neighbouring genes.
        left_out: The number of unused transcripts, by reason.
    """

    loci: list[Locus]
    distances: Array
    left_out: Counter[str]


def select_loci(
    records: Sequence[Record], reference: Sequence[ReferenceGene], code: int
) -> LocusSelection:
    """Take the longest valid transcript of each gene."""
    left_out, by_record = Counter[str](), defaultdict(list)
    for transcripts in group_isoforms(reference):
        letters = records[transcripts[0].record].letters
        defects = [_find_defect(letters, transcript, code) for transcript in transcripts]
        valid = [
            isoform for isoform, defect in zip(transcripts, defects, strict=True) if not defect
        ]
        left_out.update(
            [*filter(None, defects), *["beside a longer one of their gene"] * (len(valid) - 1)]
        )
        longest = max(
            valid or transcripts, key=lambda isoform: sum(b - a for a, b in isoform.parts)
        )
        span = longest.parts[0][0], longest.parts[-1][1]
        by_record[longest.record].append((*span, longest, bool(valid)))

    loci, distances = [], []
    for record, genes in by_record.items():
        letters = records[record].letters
        genes.sort()
        lefts, rights = np.array([gene[:2] for gene in genes]).T
        between = lefts[1:] - np.maximum.accumulate(rights)[:-1]
        distances += between[between >= 0].tolist()
        flanks = np.r_[_FLANK_RANGE[1], between // 2, _FLANK_RANGE[1]].clip(*_FLANK_RANGE).tolist()
        for (*_, gene, is_valid), sides in zip(genes, pairwise(flanks), strict=True):
            if is_valid:
                loci.append(_extract_locus(letters, gene, *sides))
    return LocusSelection(loci, np.array(distances, int), left_out)


def join_selections(selections: Sequence[LocusSelection]) -> LocusSelection:
    return LocusSelection(
        [locus for selection in selections for locus in selection.loci],
        np.concatenate([np.zeros(0, int), *(selection.distances for selection in selections)]),
        sum((selection.left_out for selection in selections), Counter()),
    )


def subsample_loci(loci: Sequence[Locus], max_bases: int) -> list[Locus]:
    """Return evenly spaced loci with about `max_bases` in all."""
    fraction = min(max_bases / sum(len(locus.letters) for locus in loci), 1)
    indices = np.linspace(0, len(loci) - 1, max(int(fraction * len(loci)), 1))
    return [loci[k] for k in indices.round().astype(int)]


def list_coding_intervals(
    records: Sequence[Record], reference: Sequence[ReferenceGene], max_length: int | None = None
) -> list[tuple[bytes | bytearray, Intervals]]:
    """Return each record's letters, up to `max_length` of them, with its coding intervals."""
    parts = defaultdict[int, list[tuple[int, int]]](list)
    for gene in reference:
        parts[gene.record] += gene.parts
    return [
        (record.letters[:max_length], merge_intervals(parts[k])) for k, record in enumerate(records)
    ]


def count_introns(records: Sequence[Record], reference: Sequence[ReferenceGene]) -> int:
    """Count the introns that have the length and splice sites of spliceosomal ones."""
    return sum(
        is_intron(records[gene.record].letters, begin, end, gene.strand)
        for gene in reference
        for (_, begin), (end, _) in pairwise(gene.parts)
    )


def _find_defect(letters: bytes | bytearray, gene: ReferenceGene, code: int) -> str | None:
    """Return why a transcript cannot be trained on, or None if it can."""
    coding = b"".join(letters[begin:end] for begin, end in gene.parts)
    coding = coding if gene.strand > 0 else reverse_complement(coding)
    is_stop = np.isin(np.frombuffer(coding, "S3", len(coding) // 3), spell_stop_codons(code))
    if gene.parts[-1][1] > len(letters):
        return "across the origin"
    if any(gene.trimmed) or not coding.startswith(b"ATG") or len(coding) % 3:
        return "partial, out of frame or without ATG"
    if is_stop[:-1].any() or not is_stop[-1]:
        return "with an inner stop" if is_stop[:-1].any() else "without a stop"
    if not all(is_intron(letters, a[1], b[0], gene.strand) for a, b in pairwise(gene.parts)):
        return "with an intron that is tiny, or neither GT-AG nor GC-AG"
    if min(end - begin for begin, end in gene.parts) < MIN_EXON_LENGTH:
        return f"with an exon under {MIN_EXON_LENGTH} bases"
    if coding.translate(None, b"ACGT"):
        return "with unknown bases"
    return None


def _extract_locus(letters: bytes | bytearray, gene: ReferenceGene, left: int, right: int) -> Locus:
    edges = [edge for part in gene.parts for edge in part]
    cuts = [max(edges[0] - left, 0), *edges, edges[-1] + right]
    pieces = [bytes(letters[begin:end]) for begin, end in pairwise(cuts)]
    if gene.strand < 0:
        pieces = [reverse_complement(piece) for piece in reversed(pieces)]
    introns, half = pieces[2:-1:2], _MAX_INTRON_LENGTH // 2
    pieces[2:-1:2] = [intron[:half] + intron[half:][-half:] for intron in introns]
    exons = np.cumsum([len(piece) for piece in pieces[:-1]]).reshape(-1, 2)
    return Locus(b"".join(pieces), exons, np.array([len(intron) for intron in introns], int))
