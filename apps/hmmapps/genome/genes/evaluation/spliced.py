"""Score genes with introns at three levels: nucleotide, exon and whole gene."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from hmmapps import Metrics, calibration, precision_recall_f1
from hmmapps.genome.formats.intervals import count_overlaps, merge_intervals, total_length
from hmmapps.genome.genes.data.gene import Annotation, Gene, Parts
from hmmapps.genome.genes.data.reference import ReferenceGene, group_isoforms

LEVELS = "nucleotide", "exon", "gene"


def score_structures(pairs: Iterable[tuple[Annotation, list[ReferenceGene]]]) -> Metrics:
    """Return precision and recall at each level, and the calibration of the confidences."""
    totals = np.zeros((len(LEVELS), 3), int)
    exon_confidences, gene_confidences = list[float](), list[float]()
    is_exon, is_gene = list[bool](), list[bool]()

    def add(annotation: Annotation, reference: list[ReferenceGene]) -> None:
        for genes, transcripts in pair_by_record(annotation, reference):
            totals[:] += count_matches(genes, transcripts)
            spliced = list(filter(attrgetter("is_spliced"), genes))
            gene_confidences.extend(gene.confidence for gene in spliced)
            exon_confidences.extend(each for gene in spliced for each in gene.exon_confidences)
            are_real, _, are_exact = judge_genes(spliced, transcripts)
            is_gene.extend(are_real)
            is_exon.extend(are_exact)

    for pair in pairs:
        add(*pair)
        del pair  # before the next batch is read
    return {
        level: {"known": reference, "called": called, "matched": matched}
        | precision_recall_f1(matched, called, reference)
        for level, (matched, called, reference) in zip(LEVELS, totals.tolist(), strict=True)
    } | {
        "exon_calibration": calibration(exon_confidences, is_exon),
        "gene_calibration": calibration(gene_confidences, is_gene),
    }


def judge_genes(
    genes: Sequence[Gene], reference: Sequence[ReferenceGene]
) -> tuple[list[bool], list[bool], list[bool]]:
    """Return whether each of a record's genes is real, each start is right, and each exon is.

    A gene is real if most of its coding bases code on that strand in the reference.
    """
    exons = {(each.strand, exon) for each in reference for exon in each.exons}
    coding = {
        strand: merge_intervals([exon for own, exon in exons if own == strand])
        for strand in (1, -1)
    }
    starts = {(each.strand, _find_five_prime(each.exons, each.strand)) for each in reference}
    are_real = [
        bool(2 * count_overlaps(parts, coding[gene.strand]).sum() > total_length(parts))
        for gene, parts in ((gene, np.array(gene.parts)) for gene in genes)
    ]
    return (
        are_real,
        [(gene.strand, _find_five_prime(gene.parts, gene.strand)) in starts for gene in genes],
        [(gene.strand, exon) in exons for gene in genes for exon in gene.parts],
    )


def _find_five_prime(parts: Parts, strand: int) -> int:
    return parts[0][0] if strand > 0 else parts[-1][1]


def pair_by_record(
    annotation: Annotation, reference: list[ReferenceGene]
) -> Iterator[tuple[list[Gene], list[ReferenceGene]]]:
    """Yield the predicted and the reference genes of each record."""
    transcripts = defaultdict(list)
    for transcript in reference:
        transcripts[transcript.record].append(transcript)
    return ((genes, transcripts[index]) for index, (_, genes) in enumerate(annotation.by_record()))


def count_matches(genes: Sequence[Gene], reference: Sequence[ReferenceGene]) -> NDArray[np.int64]:
    """Count one record's matched, predicted and reference items at each level: shape (3, 3)."""
    totals = np.zeros((len(LEVELS), 3), np.int64)
    for strand in 1, -1:
        called: set[Parts] = {gene.parts for gene in genes if gene.strand == strand}
        reference_genes = group_isoforms(
            [isoform for isoform in reference if isoform.strand == strand]
        )
        called_exons = {exon for parts in called for exon in parts}
        reference_exons = {
            exon for gene in reference_genes for isoform in gene for exon in isoform.exons
        }
        bases = merge_intervals(list(called_exons)), merge_intervals(list(reference_exons))
        matched = sum(any(isoform.exons in called for isoform in gene) for gene in reference_genes)
        totals += [
            [count_overlaps(*bases).sum(), *map(total_length, bases)],
            [len(called_exons & reference_exons), len(called_exons), len(reference_exons)],
            [matched, len(called), len(reference_genes)],
        ]
    return totals
