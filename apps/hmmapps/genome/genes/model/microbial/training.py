"""Train a genome's model, by self-training or from an annotation, and detect its genetic code."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import (
    Candidates,
    assign_folds,
    find_candidates,
)
from hmmapps.genome.genes.model.microbial.model import MicrobialModel, PriorModel
from hmmapps.genome.genes.model.microbial.posteriors import (
    Posteriors,
    compute_posteriors,
    score_bodies,
    shortlist_candidates,
)
from hmmapps.genome.genes.model.microbial.scores.coding import (
    N_FOLDS,
    count_gene_hexamers,
    estimate_fold_log_odds,
    to_gc_level,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import (
    count_distances,
    estimate_distances,
    score_distances,
)
from hmmapps.genome.genes.model.strands import BothStrands

_ITERATIONS, _CODING_ITERATIONS = 3, 2
_CONFIDENT, _FALSE_START = 0.8, 0.1
_MIN_INITIAL_SCORE, _CODE_WEIGHT = -3.0, 0.5
_USUAL_CODE, _RARE_CODE = 11, 4
# Log odds. In DNA no longer than a gene, one ORF that holds a TGA by chance gives up to 6.
_DETECTED, _DETECTED_IF_SHORT, _CERTAIN = 2.5, 7.0, 20.0
_SHORT_INPUT = 1000


class CodeGuess(NamedTuple):
    """The genetic code that some DNA seems to have.

    Attributes:
        code: 11 or 4.
        is_detected: False if the data do not decide, so that the usual code is assumed.
        is_certain: Whether the odds are high enough to refuse a model of the other code.
    """

    code: int
    is_detected: bool
    is_certain: bool


def detect_code(dna: BothStrands, prior: PriorModel) -> CodeGuess:
    """Compare the codes by the total score of all paths.

    The wrong code cuts genes at each TGA, or runs them on past their stops.
    """

    def score_code(code: int) -> float:
        candidates = find_candidates(dna, code, prior.coding)
        # With one weight, these two are odds against a background that is the same for both codes.
        scores = (
            _CODE_WEIGHT * (candidates.prior_coding + candidates.stop_free_scores)
            + candidates.length_scores
        )
        best, scores = _keep_best_starts(candidates, scores)
        return float(best.build_trellis(score_distances(prior.distances)).log_totals(scores).sum())

    log_ratio = score_code(_RARE_CODE) - score_code(_USUAL_CODE)
    threshold = _DETECTED_IF_SHORT if dna.n_unambiguous < _SHORT_INPUT else _DETECTED
    code = _RARE_CODE if log_ratio > threshold else _USUAL_CODE
    return CodeGuess(code, abs(log_ratio) > threshold, abs(log_ratio) > _CERTAIN)


def self_train(candidates: Candidates, code: int, prior: PriorModel) -> MicrobialModel:
    """Alternate between finding genes and re-estimating the model from the confident ones."""
    model = _initialise(code, prior)
    shortlist = _keep_best_starts(candidates, score_bodies(candidates))
    for iteration in track(range(_ITERATIONS + 1), "self-training"):
        genes, false_starts = _select_training_set(compute_posteriors(*shortlist, model))
        if iteration < _CODING_ITERATIONS:
            model = _update_coding(model, genes)
            shortlist = shortlist_candidates(candidates.rescore_coding(model.coding))
        if iteration > 0:  # The first pass had no choice of starts.
            model = _update_signals(model, genes, false_starts)
    return model


def train_supervised(
    candidates: Candidates, is_annotated: Array, code: int, prior: PriorModel
) -> MicrobialModel:
    """Estimate the model from the candidates that are annotated genes."""
    genes = candidates[is_annotated]
    model = _update_coding(_initialise(code, prior), genes)
    others, _ = shortlist_candidates(candidates.rescore_coding(model.coding))
    is_in_gene_orf = np.isin(others.ends, genes.ends)
    false_starts = others.begins[is_in_gene_orf & ~np.isin(others.begins, genes.begins)]
    for _ in range(_ITERATIONS):
        model = _update_signals(model, genes, false_starts)
    return model


def _initialise(code: int, prior: PriorModel) -> MicrobialModel:
    return MicrobialModel(code, np.zeros(0), prior.start_sites, prior.distances, 0, 0.0, prior)


def _keep_best_starts(candidates: Candidates, scores: Array) -> tuple[Candidates, Array]:
    """Keep the best candidate of each ORF that scores well enough."""
    kept = np.flatnonzero(candidates.is_best(scores) & (scores > _MIN_INITIAL_SCORE))
    return candidates[kept], scores[kept]


def _select_training_set(posteriors: Posteriors) -> tuple[Candidates, Array]:
    """Return the confident genes, and the positions of the improbable starts in their ORFs."""
    is_confident = posteriors.orfs > _CONFIDENT
    genes = posteriors.candidates[posteriors.is_best & is_confident]
    false_starts = posteriors.candidates.begins[is_confident & (posteriors.starts < _FALSE_START)]
    return genes[~genes.dna.is_duplicate(genes.begins, genes.ends)], false_starts


def _update_coding(model: MicrobialModel, genes: Candidates) -> MicrobialModel:
    dna = genes.dna
    folds = assign_folds(dna, genes.ends)
    counts = count_gene_hexamers(dna, genes.begins, genes.ends, folds, N_FOLDS)
    prior = model.prior.coding.adapt_to_code(model.code)[to_gc_level(dna.gc_content)]
    coding = estimate_fold_log_odds(counts, prior, model.code)
    density = 3 * genes.n_codons.sum() / max(dna.n_unambiguous, 1)
    return replace(model, coding=coding, n_genes=len(genes.ends), coding_density=float(density))


def _update_signals(
    model: MicrobialModel, genes: Candidates, false_starts: Array
) -> MicrobialModel:
    """Re-estimate the start sites and the intergenic distances."""
    dna, prior = genes.dna, model.prior
    start_sites = model.start_sites.refit(
        dna.codons, genes.begins[~genes.lacks_start], false_starts, prior.start_sites
    )
    lefts, rights, is_reverse = dna.to_forward(genes.begins, genes.ends)
    counts = count_distances(lefts, rights, is_reverse, dna.find_sequence(lefts))
    distances = estimate_distances(counts, prior.distances)
    return replace(model, start_sites=start_sites, distances=distances)
