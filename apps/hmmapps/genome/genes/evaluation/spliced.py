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
    """Return precision and recall at each level, and the calibration of exon posteriors."""
    totals, confidences, is_match = np.zeros((len(LEVELS), 3), int), list[float](), list[bool]()

    def add(annotation: Annotation, reference: list[ReferenceGene]) -> None:
        for genes, transcripts in pair_by_record(annotation, reference):
            totals[:] += count_matches(genes, transcripts)
            exons = {(each.strand, exon) for each in transcripts for exon in each.exons}
            for gene in filter(attrgetter("is_spliced"), genes):
                confidences.extend(gene.exon_confidences)
                is_match.extend((gene.strand, exon) in exons for exon in gene.parts)

    for pair in pairs:
        add(*pair)
        del pair  # before the next batch is read
    return {
        level: {"known": reference, "called": called, "matched": matched}
        | precision_recall_f1(matched, called, reference)
        for level, (matched, called, reference) in zip(LEVELS, totals.tolist(), strict=True)
    } | {"exon_calibration": calibration(confidences, is_match)}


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
