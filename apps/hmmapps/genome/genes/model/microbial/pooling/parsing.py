"""A quick parse of a sample into genes without introns, by the prior's coding score alone."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates, find_candidates
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.posteriors import keep_best_starts
from hmmapps.genome.genes.model.microbial.scores.lengths import score_distances
from hmmapps.genome.genes.model.strands import BothStrands

_CODING_WEIGHT, _GENE_PENALTY, _MIN_SCORE, _MIN_POSTERIOR = 0.5, 2.0, -3.0, 0.05


class Parse(NamedTuple):
    """The result of forward-backward under one genetic code.

    Attributes:
        code: The genetic code.
        totals: Each record's log total of all paths, shape (records,).
        candidates: All the candidates.
        scores: Their log scores, shape (candidates,).
        genes: The index of the best candidate of each likely ORF, shape (genes,).
        posteriors: Their probabilities, shape (genes,).
        records: The indices of their records, shape (genes,).
    """

    code: int
    totals: Array
    candidates: Candidates
    scores: Array
    genes: Array
    posteriors: Array
    records: Array

    def total(self, values: Array) -> Array:
        """Return the expected sum of the genes' values in each record."""
        return np.bincount(self.records, self.posteriors * values, len(self.totals))

    def select(self, is_kept: Array) -> "Parse":
        """Keep only some of the genes."""
        genes, posteriors, records = (each[is_kept] for each in self[-3:])
        return self._replace(genes=genes, posteriors=posteriors, records=records)

    def locate(self) -> tuple[BothStrands, Array, Array]:
        """Return the DNA, and the genes' begins and ends in it."""
        candidates = self.candidates
        return candidates.dna, candidates.begins[self.genes], candidates.ends[self.genes]


def parse_dna(dna: BothStrands, code: int, prior: PriorModel) -> Parse:
    candidates = find_candidates(dna, code, prior.coding)
    # With one weight, these two are odds against a background that is the same for all codes.
    scores = _CODING_WEIGHT * (candidates.prior_coding + candidates.stop_free_scores)
    scores += candidates.length_scores - _GENE_PENALTY
    best = keep_best_starts(candidates, scores, _MIN_SCORE)
    genes = candidates[best]
    trellis = genes.build_trellis(score_distances(prior.distances))
    totals, posteriors = trellis.posterior(scores[best])
    parse = Parse(code, totals, candidates, scores, best, posteriors, genes.find_records())
    return parse.select(posteriors > _MIN_POSTERIOR)
