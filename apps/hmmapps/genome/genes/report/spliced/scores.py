"""Score the genes that a finder calls in stretches of annotated DNA."""

from collections.abc import Sequence

import numpy as np

from hmmapps import Metrics, bootstrap_interval, calibration
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.reference import ReferenceGene, group_isoforms
from hmmapps.genome.genes.evaluation.spliced import LEVELS, count_matches, judge_genes
from hmmapps.genome.genes.species.corpus import Stretch

CONFIDENCES = "genes", "starts", "exons"


def score_stretches(stretches: Sequence[Stretch], found: Sequence[Sequence[Gene]]) -> Metrics:
    """Pool the counts. The bootstrap resamples stretches."""
    pairs = [(genes, stretch.reference) for genes, stretch in zip(found, stretches, strict=True)]
    counts = np.array([count_matches(*pair) for pair in pairs])
    scores: Metrics = {
        level: {
            "recall": matched.sum() / known.sum(),
            "precision": matched.sum() / max(called.sum(), 1),
            "f1": 2 * matched.sum() / (called + known).sum(),
            "interval": bootstrap_interval(2 * matched, called + known),
        }
        for level, (matched, called, known) in zip(LEVELS, counts.transpose(1, 2, 0), strict=True)
    }
    return scores | {"fusions": sum(count_fusions(*pair) for pair in pairs)}


def score_confidences(stretches: Sequence[Stretch], found: Sequence[Sequence[Gene]]) -> Metrics:
    genes = [gene for own in found for gene in own]
    confidences = (
        [gene.confidence for gene in genes],
        [gene.start_confidence for gene in genes],
        [confidence for gene in genes for confidence in gene.exon_confidences],
    )
    truths = [judge_genes(own, each.reference) for own, each in zip(found, stretches, strict=True)]
    return {
        name: calibration(confidences[k], [right for truth in truths for right in truth[k]])
        for k, name in enumerate(CONFIDENCES)
    }


def count_fusions(genes: Sequence[Gene], reference: Sequence[ReferenceGene]) -> int:
    """Count the calls that have exons of more than one reference gene."""
    owners = {
        (transcript.strand, exon): number
        for number, transcripts in enumerate(group_isoforms(reference))
        for transcript in transcripts
        for exon in transcript.exons
    }
    return sum(
        len({owners.get((gene.strand, exon)) for exon in gene.parts} - {None}) > 1 for gene in genes
    )
