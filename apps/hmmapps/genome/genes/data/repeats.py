"""Leave out the genes that lie in repeats, which are mostly those of transposons."""

from dataclasses import replace

import numpy as np

from hmmapps.genome.formats.intervals import count_overlaps, total_length
from hmmapps.genome.formats.records import Record, is_soft_masked
from hmmapps.genome.genes.data.gene import Annotation, Gene, Parts
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene


def drop_masked_genes(annotation: Annotation) -> Annotation:
    """Leave out the genes most of whose coding bases are lower case, and number the rest anew."""
    if not is_soft_masked(annotation.genome.records):
        return annotation
    genes, suffix = list[Gene](), annotation.genome.suffix
    for record, found in annotation.by_record():
        kept = (gene for gene in found if not _is_masked(record, gene.pieces))
        genes += (
            gene._replace(id=f"{record.name}_{number}{suffix}")
            for number, gene in enumerate(kept, start=1)
        )
    return replace(annotation, genes=genes)


def drop_masked_reference(
    genome: Genome, reference: list[ReferenceGene]
) -> tuple[Genome, list[ReferenceGene]]:
    """Leave out the reference genes most of whose coding bases are lower case."""
    if not is_soft_masked(genome.records):
        return genome, reference
    kept = [gene for gene in reference if not _is_masked(genome.records[gene.record], gene.exons)]
    return genome, kept


def _is_masked(record: Record, parts: Parts) -> bool:
    if not len(record.repeats):
        return False
    exons = np.array(parts, np.int64)
    # A chromosome has too many repeats to sum them all for each gene.
    first, last = record.repeats.ravel().searchsorted([exons.min(), exons.max()]) // 2
    return bool(
        2 * count_overlaps(exons, record.repeats[first : last + 1]).sum() > total_length(exons)
    )
