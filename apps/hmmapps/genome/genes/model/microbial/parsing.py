"""The generalised HMM: candidates are its segments, and the engine weighs all their paths."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.sites import Sites
from hmmapps.genome.genes.model.microbial.spacing import gap_scores

# Codons are far from independent, so their summed log odds overstate the evidence.
_OWN_WEIGHT, _TYPICAL_WEIGHT, _OPENNESS_WEIGHT = 0.34, 0.07, 1.2
_LONGEST_BONUS, _GENE_BONUS = 0.15, -0.3
# Candidates are dropped if they score under the first, or by the second under their frame's best.
_HOPELESS_WITHOUT_START, _HOPELESS = (-8.5, 18.0), (-7.0, 16.0)


class Parse(NamedTuple):
    candidates: Candidates
    site_scores: Array
    starts: Array
    """Each candidate's posterior."""
    frames: Array
    """That of its frame, with any start."""
    is_best: Array


def body_scores(candidates: Candidates) -> Array:
    """All but the start's part."""
    coding = _OWN_WEIGHT * candidates.own + _TYPICAL_WEIGHT * candidates.typical
    coding += _OPENNESS_WEIGHT * candidates.openness
    is_longest = np.diff(candidates.ends, append=-1) != 0
    return np.asarray(coding + candidates.length_scores + _LONGEST_BONUS * is_longest + _GENE_BONUS)


def plausible(candidates: Candidates) -> tuple[Candidates, Array]:
    """Those that a good start could still make a gene, and their `body_scores`."""
    scores = body_scores(candidates)
    kept = _kept(candidates, scores, *_HOPELESS_WITHOUT_START)
    return candidates[kept], scores[kept]


def parsed(candidates: Candidates, bodies: Array, sites: Sites, gaps: Array) -> Parse:
    site_scores = sites.scores(candidates.dna.codons, candidates.begins) * ~candidates.lacks_start
    scores = bodies + site_scores
    kept = _kept(candidates, scores, *_HOPELESS)
    candidates, scores, site_scores = candidates[kept], scores[kept], site_scores[kept]
    starts = candidates.trellis(gap_scores(gaps)).posterior(scores).segments
    frames = candidates.by_frame(np.add, starts).clip(max=1)
    return Parse(candidates, site_scores, starts, frames, candidates.is_best(starts))


def _kept(candidates: Candidates, scores: Array, least: float, behind: float) -> Array:
    floors = np.maximum(candidates.by_frame(np.maximum, scores) - behind, least)
    return np.flatnonzero(scores > floors)
