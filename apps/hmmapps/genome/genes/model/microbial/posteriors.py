"""Score the candidates, and run forward-backward over all the gene sets that they allow."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates, find_candidates
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.scores.lengths import score_distances
from hmmapps.genome.genes.model.strands import BothStrands

# Codons are far from independent, so their summed log odds must be scaled down.
_POOL_CODING_WEIGHT, _PRIOR_CODING_WEIGHT, _STOP_FREE_WEIGHT = 0.26, 0.1, 1.2
_PEPTIDE_WEIGHT, _WORD_WEIGHT, _SHORT_WORD_WEIGHT = 0.1, 0.2, 0.8
_LONGEST_BONUS, _GENE_BONUS = 0.15, -0.3


class Pruning(NamedTuple):
    """A candidate is dropped if it scores under `floor`, or trails its ORF's best by `beam`."""

    floor: float
    beam: float


_SHORTLIST = Pruning(-10.0, 22.0)
_BEFORE_SITES = 3.0  # what a start site may yet make up


class Scored(NamedTuple):
    """Candidates under a model.

    Attributes:
        candidates: Those that survived pruning.
        scores: Each one's log score, shape (candidates,).
        site_terms: The part of it that is due to the start site, by term: shape (4, candidates).
    """

    candidates: Candidates
    scores: Array
    site_terms: Array

    def prune(self, pruning: Pruning) -> "Scored":
        kept = _select(self.candidates, self.scores, pruning)
        return Scored(self.candidates[kept], self.scores[kept], self.site_terms[:, kept])


class Posteriors(NamedTuple):
    """The result of forward-backward. Each array has shape (candidates,).

    Attributes:
        starts: The posterior probability of the candidate, with exactly its start.
        orfs: The posterior probability that its ORF is a gene, with any start.
        is_best: Whether it is its ORF's most probable candidate.
    """

    starts: Array
    orfs: Array
    is_best: Array


def shortlist_candidates(
    dna: BothStrands, code: int, prior: PriorModel, domains: Array | int, closed: bool = False
) -> Candidates:
    """Return the candidates that a pool's own model could still make genes. See `find_genes`."""
    candidates = find_candidates(dna, code, prior.coding, domains)
    if closed:
        candidates = candidates[candidates.is_complete]
    kept = _select(candidates, score_bodies(candidates), _SHORTLIST)
    return candidates[kept].rescore_proteins(prior.proteins, code)


def score_bodies(candidates: Candidates) -> Array:
    """Return each candidate's score without the terms for its start site."""
    scores = candidates.length_scores + np.float32(_GENE_BONUS)
    scores += _POOL_CODING_WEIGHT * candidates.pool_coding
    scores += _PRIOR_CODING_WEIGHT * candidates.prior_coding
    scores += _STOP_FREE_WEIGHT * candidates.stop_free_scores
    scores += _PEPTIDE_WEIGHT * candidates.peptide_scores + _WORD_WEIGHT * candidates.n_words
    scores += _SHORT_WORD_WEIGHT * candidates.n_short_words
    scores += np.float32(_LONGEST_BONUS) * (candidates.skipped == 0)
    return np.asarray(scores)


def score_candidates(candidates: Candidates, model: MicrobialModel, pruning: Pruning) -> Scored:
    """Add the start sites to the scores of candidates that have the model's `pool_coding`."""
    bodies = score_bodies(candidates)
    kept = _select(
        candidates, bodies, Pruning(pruning.floor - _BEFORE_SITES, pruning.beam + _BEFORE_SITES)
    )
    terms = model.start_sites.score(candidates.dna.codons, candidates.begins[kept])
    terms *= ~candidates.lacks_start[kept]
    scores = np.full(len(bodies), -np.inf, np.float32)
    scores[kept] = bodies[kept] + terms.sum(axis=0)
    survivors = _select(candidates, scores, pruning)
    return Scored(candidates[survivors], scores[survivors], terms[:, kept.searchsorted(survivors)])


def compute_posteriors(candidates: Candidates, scores: Array, distances: Array) -> Posteriors:
    starts = candidates.build_trellis(score_distances(distances)).posterior(scores).segments
    orfs = candidates.reduce_by_orf(np.add, starts).clip(max=1)
    return Posteriors(starts, orfs, candidates.is_best(starts))


def keep_best_starts(candidates: Candidates, scores: Array, floor: float) -> Array:
    """Return the index of each ORF's best candidate, if that scores over `floor`."""
    best = candidates.find_best(scores)
    return np.asarray(best[scores[best] > floor])


def _select(candidates: Candidates, scores: Array, pruning: Pruning) -> Array:
    """Return the indices of the candidates that survive."""
    floors = np.maximum(candidates.reduce_by_orf(np.maximum, scores) - pruning.beam, pruning.floor)
    return np.flatnonzero(scores > floors)
