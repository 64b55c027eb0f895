"""Fit the feature weights as in a conditional random field: by the conditional likelihood."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.spliced.exons.candidates import find_exon_candidates
from hmmapps.genome.genes.model.spliced.exons.features import compute_exon_features
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.scores.optimiser import (
    minimise,
    use_one_blas_thread_in_scipy,
)
from hmmapps.genome.genes.model.spliced.training.training_set import TrainingSet

_RIDGE = 3.0  # the L2 penalty on the distance from the prior weights
_SCORE_MARGIN = 0.5  # by which a true exon should win
# Past this, a sequence's loss grows only as its logarithm. Introns and flanks hold transposons and
# other unannotated genes, which would otherwise lower the weight of coding content.
_LOSS_SCALE = 2.0
_MIN_SCORE, _MIN_POSTERIOR = -8.0, 1e-6


class HeldOutFold:
    """The candidate exons of held-out genes, scored by a model that was estimated without them."""

    def __init__(self, model: SplicedModel, held_out: TrainingSet) -> None:
        exons = find_exon_candidates(model, held_out.dna, np.concatenate(held_out.sites))
        lengths = held_out.dna.lengths
        is_true = held_out.is_true(exons)
        weights, features = zip(*compute_exon_features(model, exons), strict=True)
        self.prior_weights = np.array(weights)
        scores = np.asarray(sum(w * feature for w, feature in zip(weights, features, strict=True)))
        kept = np.flatnonzero((scores > _MIN_SCORE) | is_true)
        scored_exons = exons.to_scored(scores, model.transitions)
        trellis = scored_exons.select(kept).build_trellis(lengths, model.transitions)
        kept = kept[(trellis.posterior(scores[kept]).segments > _MIN_POSTERIOR) | is_true[kept]]

        scored_exons, self.is_true = scored_exons.select(kept), is_true[kept]
        self.features = np.column_stack([feature[kept] for feature in features])
        self._sequences = scored_exons.records
        self._trellis = scored_exons.build_trellis(lengths, model.transitions)
        # A reward that no path can pass up leaves the true one, and so the score of its gaps.
        reward, true = 1e4, scored_exons.select(self.is_true)
        true_trellis = true.build_trellis(lengths, model.transitions)
        totals = true_trellis.log_totals(np.full(len(true.scores), reward))
        self._true_gaps = totals - reward * held_out.n_exons
        self._has_true_path = self._true_gaps > -reward / 2

    def compute_loss(self, weights: Array) -> tuple[float, Array]:
        """Return the robust negative conditional log-likelihood, and its gradient."""
        scores = self.features @ weights - _SCORE_MARGIN * self.is_true
        posterior = self._trellis.posterior(scores)
        true = np.bincount(self._sequences, scores * self.is_true, len(self._true_gaps))
        excess = (posterior.log_totals - true - self._true_gaps).clip(min=0) / _LOSS_SCALE
        influence = (self._has_true_path / (1 + excess))[self._sequences]
        gradient = (influence * (posterior.segments - self.is_true)) @ self.features
        return _LOSS_SCALE * np.log1p(excess) @ self._has_true_path, gradient


@use_one_blas_thread_in_scipy()
def fit_weights(folds: Sequence[HeldOutFold]) -> Array:
    """Minimise the penalised loss of all the folds."""
    prior_weights = folds[0].prior_weights
    true = np.vstack([fold.features[fold.is_true] for fold in folds])
    # An approximate Hessian preconditions the search.
    hessian = 0.1 * true.T @ true + _RIDGE * np.eye(len(prior_weights))
    preconditioner = np.linalg.inv(np.linalg.cholesky(hessian)).T

    def loss(steps: Array) -> tuple[float, Array]:
        change = preconditioner @ steps
        losses, gradients = zip(
            *(fold.compute_loss(prior_weights + change) for fold in folds), strict=True
        )
        gradient = (sum(gradients) + _RIDGE * change) @ preconditioner
        return float(sum(losses) + _RIDGE * change @ change / 2), gradient

    return np.asarray(prior_weights + preconditioner @ minimise(loss, 0 * prior_weights, 30))
