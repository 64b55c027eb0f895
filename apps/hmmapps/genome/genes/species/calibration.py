"""Fit a species' calibration on genes that were found with tables that had not seen them."""

from collections.abc import Iterable, Sequence

import numpy as np

from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.spliced import judge_genes
from hmmapps.genome.genes.model.arrays import Array, sigmoid
from hmmapps.genome.genes.model.spliced.rescoring.confidence import describe_posteriors
from hmmapps.genome.genes.model.spliced.scores.optimiser import minimise

_PRIOR_MEANS, _PRIOR_PRECISION = np.array([0.5, 0, 0, 0, 0]), 2.0


def fit_calibration(found: Iterable[tuple[Sequence[Gene], Sequence[ReferenceGene]]]) -> Array:
    """Return the logistic weights of genes, starts and exons, given each record's genes."""
    genes, truths = list[Gene](), []
    for own, reference in found:
        genes += own
        truths.append(judge_genes(own, reference))
    pairs = zip(describe_posteriors(genes), zip(*truths, strict=True), strict=True)
    return np.array([_fit_logistic(features, np.concatenate(truth)) for features, truth in pairs])


def _fit_logistic(features: Array, truth: Array) -> Array:
    def loss(weights: Array) -> tuple[float, Array]:
        odds, excess = features @ weights, weights - _PRIOR_MEANS
        penalty = _PRIOR_PRECISION * excess
        log_loss = np.logaddexp(0, odds).sum() - odds @ truth
        return log_loss + penalty @ excess / 2, (sigmoid(odds) - truth) @ features + penalty

    return minimise(loss, _PRIOR_MEANS, 200)
