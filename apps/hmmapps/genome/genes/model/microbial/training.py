"""Train a pool's model, by self-training or from an annotation."""

from dataclasses import replace

import numpy as np

from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates, assign_folds
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.posteriors import (
    Pruning,
    compute_posteriors,
    keep_best_starts,
    score_bodies,
    score_candidates,
)
from hmmapps.genome.genes.model.microbial.scores.coding import (
    N_FOLDS,
    count_gene_hexamers,
    estimate_fold_log_odds,
    select_table,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import count_distances, estimate_distances

_ITERATIONS, _CODING_ITERATIONS, _SUPERVISED_ITERATIONS = 3, 2, 3
_CONFIDENT, _FALSE_START = 0.8, 0.1
_MIN_INITIAL_SCORE, _PRUNING = -3.0, Pruning(-4.0, 12.0)


def self_train(candidates: Candidates, code: int, prior: PriorModel, domain: int) -> MicrobialModel:
    """Alternate between finding genes and re-estimating the model from the confident ones."""
    model = _initialise(code, prior, domain)
    scores = score_bodies(candidates)
    best = keep_best_starts(candidates, scores, _MIN_INITIAL_SCORE)
    genes, _ = _select_training_set(candidates[best], scores[best], model)
    for iteration in range(_ITERATIONS):
        if iteration < _CODING_ITERATIONS:
            model = _update_coding(model, genes, prior, domain)
            candidates = candidates.rescore_coding(model.coding)
        scored = score_candidates(candidates, model, _PRUNING)
        genes, false_starts = _select_training_set(scored.candidates, scored.scores, model)
        model = _update_signals(model, genes, false_starts, prior, domain)
    return model


def train_supervised(
    genes: Candidates, shortlist: Candidates, code: int, prior: PriorModel, domain: int
) -> MicrobialModel:
    """Estimate the model from annotated genes. Their ORFs' other starts come from `shortlist`."""
    model = _update_coding(_initialise(code, prior, domain), genes, prior, domain)
    is_in_gene_orf = np.isin(shortlist.ends, genes.ends)
    false_starts = shortlist.begins[is_in_gene_orf & ~np.isin(shortlist.begins, genes.begins)]
    for _ in range(_SUPERVISED_ITERATIONS):
        model = _update_signals(model, genes, false_starts, prior, domain)
    return model


def _initialise(code: int, prior: PriorModel, domain: int) -> MicrobialModel:
    return MicrobialModel(code, np.zeros(0), prior.start_sites[domain], prior.distances, 0, 0.0)


def _select_training_set(
    candidates: Candidates, scores: Array, model: MicrobialModel
) -> tuple[Candidates, Array]:
    """Return the confident genes, and the positions of the improbable starts in their ORFs."""
    posteriors = compute_posteriors(candidates, scores, model.distances)
    is_confident = posteriors.orfs > _CONFIDENT
    genes = candidates[np.flatnonzero(posteriors.is_best & is_confident)]
    is_false = is_confident & (posteriors.starts < _FALSE_START) & ~candidates.lacks_start
    return genes[~genes.dna.is_duplicate(genes.begins, genes.ends)], candidates.begins[is_false]


def _update_coding(
    model: MicrobialModel, genes: Candidates, prior: PriorModel, domain: int
) -> MicrobialModel:
    dna = genes.dna
    folds = assign_folds(dna, genes.ends)
    counts = count_gene_hexamers(dna, genes.begins, genes.ends, folds, N_FOLDS)
    expected = prior.coding.tabulate(model.code).probabilities[select_table(domain, dna.gc_content)]
    coding = estimate_fold_log_odds(counts, expected, model.code)
    density = 3 * genes.n_codons.sum() / max(dna.n_unambiguous, 1)
    return replace(model, coding=coding, n_genes=len(genes.ends), coding_density=float(density))


def _update_signals(
    model: MicrobialModel, genes: Candidates, false_starts: Array, prior: PriorModel, domain: int
) -> MicrobialModel:
    """Re-estimate the start sites and the intergenic distances."""
    dna = genes.dna
    start_sites = model.start_sites.refit(
        dna.codons, genes.begins[~genes.lacks_start], false_starts, prior.start_sites[domain]
    )
    lefts, rights, is_reverse = dna.to_forward(genes.begins, genes.ends)
    counts = count_distances(lefts, rights, is_reverse, dna.find_sequence(lefts))
    distances = estimate_distances(counts, prior.distances)
    return replace(model, start_sites=start_sites, distances=distances)
