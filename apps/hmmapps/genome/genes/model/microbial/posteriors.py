"""Score the candidates, and run forward-backward over all the gene sets that they allow."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.scores.lengths import score_distances

# Codons are far from independent, so their summed log odds must be scaled down.
_GENOME_CODING_WEIGHT, _PRIOR_CODING_WEIGHT, _STOP_FREE_WEIGHT = 0.34, 0.07, 1.2
_LONGEST_BONUS, _GENE_BONUS = 0.15, -0.3
# A candidate is pruned if it scores under the first, or trails its ORF's best by the second.
_PRUNING_WITHOUT_START, _PRUNING = (-8.5, 18.0), (-7.0, 16.0)


class Posteriors(NamedTuple):
    """The result of forward-backward. Each array has shape (candidates,).

    Attributes:
        candidates: Those that survived pruning.
        site_scores: The score of each one's start site.
        starts: The posterior probability of the candidate, with exactly its start.
        orfs: The posterior probability that its ORF is a gene, with any start.
        is_best: Whether it is its ORF's most probable candidate.
    """

    candidates: Candidates
    site_scores: Array
    starts: Array
    orfs: Array
    is_best: Array


def score_bodies(candidates: Candidates) -> Array:
    """Return each candidate's score without the term for its start site."""
    coding = (
        _GENOME_CODING_WEIGHT * candidates.genome_coding
        + _PRIOR_CODING_WEIGHT * candidates.prior_coding
    )
    coding += _STOP_FREE_WEIGHT * candidates.stop_free_scores
    is_longest = np.diff(candidates.ends, append=-1) != 0
    return np.asarray(coding + candidates.length_scores + _LONGEST_BONUS * is_longest + _GENE_BONUS)


def shortlist_candidates(candidates: Candidates) -> tuple[Candidates, Array]:
    """Return those that a good start site could still make a gene, and their `score_bodies`."""
    scores = score_bodies(candidates)
    kept = _prune(candidates, scores, *_PRUNING_WITHOUT_START)
    return candidates[kept], scores[kept]


def compute_posteriors(
    candidates: Candidates, body_scores: Array, model: MicrobialModel
) -> Posteriors:
    site_scores = model.start_sites.score(candidates.dna.codons, candidates.begins)
    site_scores *= ~candidates.lacks_start
    scores = body_scores + site_scores
    kept = _prune(candidates, scores, *_PRUNING)
    candidates, scores, site_scores = candidates[kept], scores[kept], site_scores[kept]
    starts = candidates.build_trellis(score_distances(model.distances)).posterior(scores).segments
    orfs = candidates.reduce_by_orf(np.add, starts).clip(max=1)
    return Posteriors(candidates, site_scores, starts, orfs, candidates.is_best(starts))


def _prune(candidates: Candidates, scores: Array, min_score: float, beam: float) -> Array:
    """Return the indices of the candidates to keep."""
    floors = np.maximum(candidates.reduce_by_orf(np.maximum, scores) - beam, min_score)
    return np.flatnonzero(scores > floors)
