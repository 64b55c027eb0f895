"""Leave out the genes that lie in repeats, which are mostly those of transposons."""

from dataclasses import replace

import numpy as np

from hmmapps.genome.formats.intervals import count_overlaps, total_length
from hmmapps.genome.formats.records import Record, is_soft_masked
from hmmapps.genome.genes.data.gene import Annotation, Parts, number_genes
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene


def drop_masked_genes(annotation: Annotation) -> Annotation:
    """Leave out the genes most of whose coding bases are lower case, and number the rest anew."""
    if not is_soft_masked(annotation.genome.records):
        return annotation
    kept = [gene for gene in annotation.genes if not is_masked(gene.record, gene.pieces)]
    return replace(annotation, genes=number_genes(annotation.genome, kept))


def drop_masked_reference(
    genome: Genome, reference: list[ReferenceGene]
) -> tuple[Genome, list[ReferenceGene]]:
    """Leave out the reference genes most of whose coding bases are lower case."""
    if not is_soft_masked(genome.records):
        return genome, reference
    kept = [gene for gene in reference if not is_masked(genome.records[gene.record], gene.exons)]
    return genome, kept


def is_masked(record: Record, parts: Parts) -> bool:
    """Whether most of these intervals lie in the record's repeats."""
    if not len(record.repeats):
        return False
    exons = np.array(parts, np.int64)
    # A chromosome has too many repeats to sum them all for each gene.
    first, last = record.repeats.ravel().searchsorted([exons.min(), exons.max()]) // 2
    return bool(
        2 * count_overlaps(exons, record.repeats[first : last + 1]).sum() > total_length(exons)
    )
