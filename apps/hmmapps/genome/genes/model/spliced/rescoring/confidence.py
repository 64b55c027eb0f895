"""Turn the posteriors of genes, starts and exons into confidences, by logistic regression."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.model.arrays import Array, sigmoid

_LEAST = 1e-4  # of a posterior, and of its complement


def describe_posteriors(genes: Sequence[Gene]) -> list[Array]:
    """Return the features of the genes, of their starts and of their exons: shape (items, 5)."""
    n_exons = np.array([len(gene.parts) for gene in genes], int)
    lengths = np.array([sum(end - start for start, end in gene.parts) for gene in genes])
    of_genes = _logit([gene.confidence for gene in genes])
    of_starts = _logit([gene.start_confidence for gene in genes])
    of_exons = _logit([posterior for gene in genes for posterior in gene.exon_confidences])
    is_outer = np.zeros(len(of_exons))
    is_outer[n_exons.cumsum() - 1] = is_outer[n_exons.cumsum() - n_exons] = 1
    sizes = np.log(n_exons)
    features = [
        [of_genes, np.log(lengths / 1000), sizes, n_exons == 1],
        [of_starts, of_genes, sizes, n_exons == 1],
        [of_exons, of_genes.repeat(n_exons), sizes.repeat(n_exons), is_outer],
    ]
    return [np.column_stack([*columns, np.ones(len(columns[0]))]) for columns in features]


def calibrate(genes: Sequence[Gene], weights: Array) -> list[Gene]:
    of_genes, of_starts, of_exons = (
        iter(sigmoid(features @ row).tolist())
        for features, row in zip(describe_posteriors(genes), weights, strict=True)
    )
    return [
        gene._replace(
            confidence=next(of_genes),
            start_confidence=next(of_starts),
            exon_confidences=tuple(next(of_exons) for _ in gene.parts),
        )
        for gene in genes
    ]


def _logit(posteriors: list[float]) -> Array:
    clipped = np.clip(posteriors, _LEAST, 1 - _LEAST)
    return np.asarray(np.log(clipped / (1 - clipped)))
