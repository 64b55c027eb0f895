"""Call genes: calibrate the posteriors, and pick the compatible set with the most confidence."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.confidence import compute_confidence_features, select_orfs
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.microbial.posteriors import (
    Posteriors,
    compute_posteriors,
    score_bodies,
    shortlist_candidates,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import MAX_OVERLAP

_START_WEIGHT = 1e-3  # A gene gives up its best start rather than push out a neighbour.


class GeneCalls(NamedTuple):
    """Predicted genes, sorted by record and start. Each array has shape (genes,).

    Attributes:
        records: The index of the gene's record.
        starts: Its left end, 0-based.
        ends: The position after its right end; past the record's length if across the origin.
        strands: 1 or -1.
        lacks_start: Whether its 5' end runs into the record's end, or into a run of Ns.
        lacks_stop: The same for its 3' end.
        confidences: The calibrated probability that it is a gene.
        start_confidences: The posterior probability of this start, given that the ORF is a gene.
        coding_scores: The gene's log score without its start site.
        site_scores: The log score of its start site, or 0 if it lacks one.
        rbs_spacers: How many bases lie between its six-base ribosome-binding site and its start
            codon, or -1 if it more likely has no such site.
    """

    records: Array
    starts: Array
    ends: Array
    strands: Array
    lacks_start: Array
    lacks_stop: Array
    confidences: Array
    start_confidences: Array
    coding_scores: Array
    site_scores: Array
    rbs_spacers: Array


def apply_model(model: MicrobialModel, candidates: Candidates) -> Posteriors:
    """Run forward-backward with a trained model."""
    shortlist = shortlist_candidates(candidates.rescore_coding(model.coding))
    return compute_posteriors(*shortlist, model)


def measure_coding_density(model: MicrobialModel, candidates: Candidates) -> float:
    """Return the fraction of the DNA that likely genes cover."""
    calls = call_genes(model, candidates, 0.5)
    return float((calls.ends - calls.starts).sum() / max(candidates.dna.n_unambiguous, 1))


def call_genes(model: MicrobialModel, candidates: Candidates, min_confidence: float) -> GeneCalls:
    posteriors = apply_model(model, candidates)
    orfs, confidences = select_orfs(posteriors), np.zeros(len(posteriors.starts))
    features = compute_confidence_features(posteriors, orfs)
    confidences[orfs] = 1 / (1 + np.exp(-features @ model.prior.confidence_weights))
    confidences = posteriors.candidates.reduce_by_orf(np.maximum, confidences)

    kept = np.flatnonzero(
        (confidences > min_confidence) & (posteriors.starts > 0.01 * posteriors.orfs)
    )
    genes, confidences = posteriors.candidates[kept], confidences[kept]
    start_confidences = (posteriors.starts[kept] / posteriors.orfs[kept]).clip(max=1)
    gains = (confidences - min_confidence) * (1 + _START_WEIGHT * start_confidences)
    chosen = genes.build_trellis(np.zeros((3, 3, MAX_OVERLAP + 1))).viterbi(gains).states

    dna = genes.dna
    chosen = chosen[~dna.is_duplicate(genes.begins[chosen], genes.ends[chosen])]
    genes = genes[chosen]
    return GeneCalls(
        *dna.locate(genes.begins, genes.ends),
        np.where(genes.begins >= dna.size, -1, 1),
        genes.lacks_start,
        genes.lacks_stop,
        confidences[chosen],
        start_confidences[chosen],
        score_bodies(genes),
        posteriors.site_scores[kept[chosen]],
        np.where(genes.lacks_start, -1, model.start_sites.find_rbs(dna.codons, genes.begins)),
    )
