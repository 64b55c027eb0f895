"""Learning a genome's model, from its own likeliest genes or from known ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hmmapps import track
from hmmapps.genome.genes.model.microbial.candidates import Candidates, candidates_in, folds_of
from hmmapps.genome.genes.model.microbial.coding import N_FOLDS, gc_level, own_odds
from hmmapps.genome.genes.model.microbial.dna import Dna
from hmmapps.genome.genes.model.microbial.kernels.orfs import Array
from hmmapps.genome.genes.model.microbial.model import GeneModel, Typical
from hmmapps.genome.genes.model.microbial.parsing import Parse, body_scores, parsed, plausible
from hmmapps.genome.genes.model.microbial.spacing import gap_counts, gap_scores, gap_shares

_ROUNDS, _ROUNDS_OF_CODING = 3, 2
_SURE, _RIVAL = 0.8, 0.1
_FIRST_FLOOR, _CODE_WEIGHT = -3.0, 0.5
_USUAL_CODE, _RARE_CODE = 11, 4
# Log odds. In DNA no longer than a gene, one open frame that holds a TGA by chance gives up to 6.
_TELLING, _TELLING_IF_SHORT, _BEYOND_DOUBT = 2.5, 7.0, 20.0
_SHORT = 1000


class CodeGuess(NamedTuple):
    code: int
    is_told: bool
    """False if it is the usual code for want of evidence."""
    is_beyond_doubt: bool


def likeliest_code(dna: Dna, typical: Typical) -> CodeGuess:
    """The wrong code cuts genes at each TGA, or runs them on past their stops."""

    def log_odds(code: int) -> float:
        found = candidates_in(dna, code, typical.coding)
        # Weighed alike, these two are odds against a background that is the same for both codes.
        scores = _CODE_WEIGHT * (found.typical + found.openness) + found.length_scores
        best, scores = _best_starts(found, scores)
        return float(best.trellis(gap_scores(typical.gaps)).log_totals(scores).sum())

    lead = log_odds(_RARE_CODE) - log_odds(_USUAL_CODE)
    telling = _TELLING_IF_SHORT if dna.n_known < _SHORT else _TELLING
    code = _RARE_CODE if lead > telling else _USUAL_CODE
    return CodeGuess(code, abs(lead) > telling, abs(lead) > _BEYOND_DOUBT)


def self_trained(candidates: Candidates, code: int, typical: Typical) -> GeneModel:
    model = _untrained(code, typical)
    shortlist = _best_starts(candidates, body_scores(candidates))
    for lap in track(range(_ROUNDS + 1), "self-training"):
        genes, rivals = _sure_genes_and_rivals(parsed(*shortlist, model.sites, model.gaps))
        if lap < _ROUNDS_OF_CODING:
            model = _with_coding(model, genes)
            shortlist = plausible(candidates.with_own_odds(model.coding))
        if lap > 0:  # The first parse had no choice of starts.
            model = _with_signals(model, genes, rivals)
    return model


def trained_on(candidates: Candidates, is_known: Array, code: int, typical: Typical) -> GeneModel:
    genes = candidates[is_known]
    model = _with_coding(_untrained(code, typical), genes)
    others, _ = plausible(candidates.with_own_odds(model.coding))
    rivals = others.begins[np.isin(others.ends, genes.ends) & ~np.isin(others.begins, genes.begins)]
    for _ in range(_ROUNDS):
        model = _with_signals(model, genes, rivals)
    return model


def _untrained(code: int, typical: Typical) -> GeneModel:
    return GeneModel(code, np.zeros(0), typical.sites, typical.gaps, 0, 0.0, typical)


def _best_starts(candidates: Candidates, scores: Array) -> tuple[Candidates, Array]:
    kept = np.flatnonzero(candidates.is_best(scores) & (scores > _FIRST_FLOOR))
    return candidates[kept], scores[kept]


def _sure_genes_and_rivals(parse: Parse) -> tuple[Candidates, Array]:
    """The rivals are where the unlikely starts of those genes' frames lie."""
    genes = parse.candidates[parse.is_best & (parse.frames > _SURE)]
    rivals = parse.candidates.begins[(parse.frames > _SURE) & (parse.starts < _RIVAL)]
    return genes[~genes.dna.is_repeated(genes.begins, genes.ends)], rivals


def _with_coding(model: GeneModel, genes: Candidates) -> GeneModel:
    dna = genes.dna
    counts = dna.pair_counts(genes.begins, genes.ends, folds_of(dna, genes.ends), N_FOLDS)
    typical = model.typical.coding.under(model.code)[gc_level(dna.gc)]
    coding, share = (
        own_odds(counts, typical, model.code),
        3 * genes.n_codons.sum() / max(dna.n_known, 1),
    )
    return replace(model, coding=coding, n_genes=len(genes.ends), coding_share=float(share))


def _with_signals(model: GeneModel, genes: Candidates, rivals: Array) -> GeneModel:
    dna, typical = genes.dna, model.typical
    sites = model.sites.learnt(dna.codons, genes.begins[~genes.lacks_start], rivals, typical.sites)
    lefts, rights, is_reverse = dna.on_one_strand(genes.begins, genes.ends)
    gaps = gap_shares(gap_counts(lefts, rights, is_reverse, dna.record_of(lefts)), typical.gaps)
    return replace(model, sites=sites, gaps=gaps)
