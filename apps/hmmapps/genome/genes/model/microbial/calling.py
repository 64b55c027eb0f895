"""Call genes: calibrate the posteriors, and pick the compatible set with the most confidence."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.model.arrays import Array, sigmoid
from hmmapps.genome.genes.model.microbial.candidates import Candidates
from hmmapps.genome.genes.model.microbial.features.confidence import describe_orfs, select_orfs
from hmmapps.genome.genes.model.microbial.features.correction import describe_candidates
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.posteriors import (
    Posteriors,
    Pruning,
    Scored,
    compute_posteriors,
    score_candidates,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import MAX_OVERLAP
from hmmapps.genome.genes.model.network import Network

_START_WEIGHT = 1e-3  # A gene gives up its best start rather than push out a neighbour.
_BEFORE_CORRECTION, _AFTER_CORRECTION = Pruning(-8.0, 14.0), Pruning(-7.0, 8.0)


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


def apply_model(model: MicrobialModel, shortlist: Candidates) -> Scored:
    """Score the candidates with a trained model."""
    return score_candidates(shortlist.rescore_coding(model.coding), model, _BEFORE_CORRECTION)


def correct_scores(
    scored: Scored, model: MicrobialModel, correction: Network
) -> tuple[Scored, Posteriors]:
    """Add the network's corrections, and run forward-backward."""
    scores = scored.scores + correction.evaluate(describe_candidates(scored, model))
    scored = scored._replace(scores=scores).prune(_AFTER_CORRECTION)
    return scored, compute_posteriors(scored.candidates, scored.scores, model.distances)


def call_genes(
    model: MicrobialModel, shortlist: Candidates, prior: PriorModel, min_confidence: float
) -> GeneCalls:
    scored, posteriors = correct_scores(apply_model(model, shortlist), model, prior.correction)
    orfs, confidences = select_orfs(posteriors), np.zeros(len(posteriors.starts))
    log_odds = prior.confidence.evaluate(describe_orfs(scored, posteriors, orfs, model))
    confidences[orfs] = sigmoid(log_odds.astype(float))
    dna, begins, ends = shortlist.dna, scored.candidates.begins, scored.candidates.ends
    is_counted = ~dna.is_duplicate(begins, ends)
    confidences = scored.candidates.reduce_by_orf(np.maximum, confidences)

    kept = np.flatnonzero(
        (confidences > min_confidence) & (posteriors.starts > 0.01 * posteriors.orfs)
    )
    start_confidences = (posteriors.starts / posteriors.orfs.clip(min=1e-300)).clip(max=1)
    gains = (confidences - min_confidence) * (1 + _START_WEIGHT * start_confidences)
    trellis = scored.candidates[kept].build_trellis(np.zeros((3, 3, MAX_OVERLAP + 1)))
    chosen = kept[trellis.viterbi(gains[kept]).states]
    chosen = chosen[is_counted[chosen]]

    genes, site_scores = scored.candidates[chosen], scored.site_terms[:, chosen].sum(axis=0)
    return GeneCalls(
        *dna.locate(genes.begins, genes.ends),
        np.where(genes.begins >= dna.size, -1, 1),
        genes.lacks_start,
        genes.lacks_stop,
        confidences[chosen],
        start_confidences[chosen],
        scored.scores[chosen] - site_scores,
        site_scores,
        np.where(genes.lacks_start, -1, model.start_sites.find_rbs(dna.codons, genes.begins)),
    )


def build_genes(genome: Genome, calls: GeneCalls, codes: Array | int) -> list[Gene]:
    """Turn the finder's arrays into `Gene`s. `codes` has each record's, or one for all."""
    records = [genome.records[index] for index in calls.records.tolist()]
    fields = zip(
        genome.make_gene_ids(record.name for record in records),
        records,
        zip(zip(calls.starts.tolist(), calls.ends.tolist(), strict=True)),
        calls.strands.tolist(),
        calls.lacks_start.tolist(),
        calls.lacks_stop.tolist(),
        calls.confidences.tolist(),
        calls.start_confidences.tolist(),
        np.broadcast_to(codes, len(genome.records))[calls.records].tolist(),
        repeat(0),  # the phase
        repeat(()),  # the exons' confidences
        calls.coding_scores.tolist(),
        calls.site_scores.tolist(),
        calls.rbs_spacers.tolist(),
    )
    return list(map(Gene._make, fields))
