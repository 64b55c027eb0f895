"""Found genes with introns against known ones: by nucleotide, by exon and by whole gene."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hmmapps import Metrics, calibration, precision_recall_f1
from hmmapps.genome.formats.intervals import merged, shared_lengths, total_length
from hmmapps.genome.genes.formats.gene import Annotation, Gene, Parts
from hmmapps.genome.genes.formats.isoforms import genes_among
from hmmapps.genome.genes.formats.known import Known

LEVELS = "nucleotide", "exon", "gene"


def score_structures(pairs: Iterable[tuple[Annotation, list[Known]]]) -> Metrics:
    totals, confidences, is_right = np.zeros((len(LEVELS), 3), int), list[float](), []
    for annotation, known in pairs:
        for genes, truth in by_record(annotation, known):
            totals += counts(genes, truth)
            exons = {(own.strand, exon) for own in truth for exon in own.exons}
            for gene in genes:
                confidences += gene.exon_confidences
                is_right += [(gene.strand, exon) in exons for exon in gene.parts]
    return {
        level: {"known": known, "called": called, "matched": matched}
        | precision_recall_f1(matched, called, known)
        for level, (matched, called, known) in zip(LEVELS, totals.tolist(), strict=True)
    } | {"exon_calibration": calibration(confidences, is_right)}


def by_record(found: Annotation, known: list[Known]) -> Iterator[tuple[list[Gene], list[Known]]]:
    truth = defaultdict(list)
    for transcript in known:
        truth[transcript.record].append(transcript)
    return ((genes, truth[index]) for index, (_, genes) in enumerate(found.by_record()))


def counts(genes: Sequence[Gene], known: Sequence[Known]) -> NDArray[np.int64]:
    """On one record. For each of `LEVELS`: how many match, were called, and are known."""
    totals = np.zeros((len(LEVELS), 3), np.int64)
    for strand in 1, -1:
        called: set[Parts] = {gene.parts for gene in genes if gene.strand == strand}
        truth = genes_among([own for own in known if own.strand == strand])
        ours = {exon for parts in called for exon in parts}
        theirs = {exon for gene in truth for own in gene for exon in own.exons}
        bases = merged(list(ours)), merged(list(theirs))
        matched = sum(any(own.exons in called for own in gene) for gene in truth)
        totals += [
            [shared_lengths(*bases).sum(), *map(total_length, bases)],
            [len(ours & theirs), len(ours), len(theirs)],
            [matched, len(called), len(truth)],
        ]
    return totals
