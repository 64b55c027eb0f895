"""The weights of the evidence: those that make the known genes likeliest, given their DNA."""

from collections.abc import Sequence

import numpy as np

from hmmapps.genome.genes.model.spliced.evidence import evidence
from hmmapps.genome.genes.model.spliced.exons import candidates
from hmmapps.genome.genes.model.spliced.kernels.kmers import Array
from hmmapps.genome.genes.model.spliced.model import SplicedModel
from hmmapps.genome.genes.model.spliced.optimising import minimum
from hmmapps.genome.genes.model.spliced.training_set import Lesson

_PULL = 3.0  # towards the starting weights
_MARGIN = 0.5  # by which a true exon should win
# Past this, a piece's loss grows only as its logarithm: introns and flanks hold transposons and
# other genes that nobody labelled, and these must not teach that coding DNA counts for little.
_USUAL_LOSS = 2.0
_HOPELESS, _NO_RIVAL = -8.0, 1e-6


class Trial:
    """The candidates of a lesson, under tables that were learnt without it."""

    def __init__(self, model: SplicedModel, lesson: Lesson) -> None:
        exons, lengths = candidates(model, lesson.dna, lesson.sites), lesson.dna.lengths
        is_true = lesson.is_true(exons)
        weights, columns = zip(*evidence(model, exons), strict=True)
        self.start = np.array(weights)
        scores = np.asarray(sum(w * column for w, column in zip(weights, columns, strict=True)))
        kept = np.flatnonzero((scores > _HOPELESS) | is_true)
        trellis = exons.placed(scores, kept).trellis(lengths, model.gaps)
        kept = kept[(trellis.posterior(scores[kept]).segments > _NO_RIVAL) | is_true[kept]]

        placed, self.is_true = exons.placed(scores, kept), is_true[kept]
        self.columns = np.column_stack([column[kept] for column in columns])
        self._pieces, self._trellis = placed.records, placed.trellis(lengths, model.gaps)
        # A reward that no path can pass up leaves the true one, and so the score of its gaps.
        reward, true = 1e4, placed.at(self.is_true)
        totals = true.trellis(lengths, model.gaps).log_totals(np.full(len(true.scores), reward))
        self._true_gaps = totals - reward * lesson.counts
        self._has_true_path = self._true_gaps > -reward / 2

    def loss(self, weights: Array) -> tuple[float, Array]:
        """And its slope by each weight."""
        scores = self.columns @ weights - _MARGIN * self.is_true
        posterior = self._trellis.posterior(scores)
        true = np.bincount(self._pieces, scores * self.is_true, len(self._true_gaps))
        excess = (posterior.log_totals - true - self._true_gaps).clip(min=0) / _USUAL_LOSS
        heeded = (self._has_true_path / (1 + excess))[self._pieces]
        slopes = (heeded * (posterior.segments - self.is_true)) @ self.columns
        return _USUAL_LOSS * np.log1p(excess) @ self._has_true_path, slopes


def best_weights(trials: Sequence[Trial]) -> Array:
    start = trials[0].start
    true = np.vstack([trial.columns[trial.is_true] for trial in trials])
    # Steps are taken in units of a guess at the curvature.
    unit = np.linalg.inv(np.linalg.cholesky(0.1 * true.T @ true + _PULL * np.eye(len(start)))).T

    def loss(steps: Array) -> tuple[float, Array]:
        moved = unit @ steps
        losses, slopes = zip(*(trial.loss(start + moved) for trial in trials), strict=True)
        return float(sum(losses) + _PULL * moved @ moved / 2), (sum(slopes) + _PULL * moved) @ unit

    return np.asarray(start + unit @ minimum(loss, len(start)))
