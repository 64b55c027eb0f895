"""Weigh each record's evidence for each genetic code, and for each domain."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.genes.data.genetic_codes import (
    CODONS,
    DETECTABLE_CODES,
    TGA,
    TGG,
    USUAL_CODE,
)
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.microbial.candidates import Candidates, find_candidates
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.posteriors import keep_best_starts
from hmmapps.genome.genes.model.microbial.scores.coding import (
    ARCHAEA,
    BACTERIA,
    count_codons,
    score_hexamers,
    select_table,
)
from hmmapps.genome.genes.model.microbial.scores.lengths import score_distances
from hmmapps.genome.genes.model.strands import BothStrands

_CODING_WEIGHT, _GENE_PENALTY, _MIN_SCORE, _DOMAIN_WEIGHT = 0.5, 2.0, -3.0, 0.3
# TAG is rare in GC-rich DNA, so code 15 gains a little in wrong frames. Over many reads that would
# add up to a verdict.
_HANDICAP_OF_15 = 0.7
# One TGA's context has this weight. Species differ, so that of many has at most this many times it.
_CONTEXT_WEIGHT, _MAX_CONTEXTS, _WORD_WEIGHT = 0.5, 150.0, 0.7
_NEUTRAL_CONTEXT = 0.025  # midway between the mean scores of tryptophans and of glycines
# Beta priors: of tryptophan against glycine across species, and of TGA against its synonyms.
_AMINO_ACID_PRIOR, _TRYPTOPHAN_PRIOR, _GLYCINE_PRIOR = (15.0, 85.0), (2.0, 1.0), (1.5, 4.0)


class _LikelyGenes(NamedTuple):
    """Candidates, with their posteriors and the indices of their records."""

    genes: Candidates
    posteriors: Array
    records: Array

    def total(self, values: Array) -> Array:
        """Return the expected sum of the genes' values in each record."""
        return np.bincount(self.records, self.posteriors * values, len(self.genes.dna.lengths))

    def select(self, which: Array) -> "_LikelyGenes":
        return _LikelyGenes(self.genes[which], self.posteriors[which], self.records[which])


def weigh_evidence(sample: BothStrands, prior: PriorModel) -> tuple[Array, Array]:
    """Return log odds by record: for `DETECTABLE_CODES`, (records, 4), and domains, (records, 2).

    Stop codons are compared by the total score of all paths: the wrong ones cut genes short, or
    run them on past their ends. Codes 4 and 25 have the same stops, so their proteins decide.
    """
    totals, likely = {}, {}
    for code in USUAL_CODE, 4, 15:
        totals[code], likely[code] = _sum_paths(sample, code, prior)
    totals[15] -= _HANDICAP_OF_15
    reads_through = (totals[4] > totals[USUAL_CODE])[likely[4].records]
    for_glycine = _weigh_glycine(likely[4].select(np.flatnonzero(reads_through)), prior)
    totals[25], totals[4] = totals[4] + for_glycine.clip(max=0), totals[4] - for_glycine.clip(min=0)
    domains = [_weigh_domain(likely[USUAL_CODE], domain, prior) for domain in (BACTERIA, ARCHAEA)]
    return np.column_stack([totals[code] for code in DETECTABLE_CODES]), np.column_stack(domains)


def _sum_paths(dna: BothStrands, code: int, prior: PriorModel) -> tuple[Array, _LikelyGenes]:
    """Return each record's log total, and the best candidates of its ORFs."""
    candidates = find_candidates(dna, code, prior.coding)
    # With one weight, these two are odds against a background that is the same for all codes.
    scores = _CODING_WEIGHT * (candidates.prior_coding + candidates.stop_free_scores)
    scores += candidates.length_scores - _GENE_PENALTY
    best = keep_best_starts(candidates, scores, _MIN_SCORE)
    genes = candidates[best]
    trellis = genes.build_trellis(score_distances(prior.distances))
    totals, posteriors = trellis.posterior(scores[best])
    likely = _LikelyGenes(genes, posteriors, genes.find_records())
    return totals, likely.select(np.flatnonzero(posteriors > 0.05))


def _weigh_glycine(likely: _LikelyGenes, prior: PriorModel) -> Array:
    """Return the log odds that TGA is glycine and not tryptophan, by frequency and by context."""
    where = likely.genes.dna, likely.genes.begins, likely.genes.ends

    def count(codons: list[int]) -> Array:
        return np.rint(likely.total(count_codons(*where, codons))).astype(int)

    n_tga, n_tgg = count([TGA]), count([TGG])
    n_ggn = count([k for k, codon in enumerate(CODONS) if codon.startswith("GG")])
    frequency = (
        _score_draws(n_tgg, n_tga + n_ggn, *_AMINO_ACID_PRIOR)
        + _score_draws(n_tga, n_ggn, *_GLYCINE_PRIOR)
        - _score_draws(n_tga + n_tgg, n_ggn, *_AMINO_ACID_PRIOR)
        - _score_draws(n_tga, n_tgg, *_TRYPTOPHAN_PRIOR)
    )
    as_glycine, as_tryptophan = (prior.proteins.score(*where, code, True) for code in (25, 4))
    context, words, _ = map(likely.total, as_glycine - as_tryptophan)
    context = (context - _NEUTRAL_CONTEXT * n_tga) * _CONTEXT_WEIGHT / (1 + n_tga / _MAX_CONTEXTS)
    return np.asarray(frequency + context + _WORD_WEIGHT * words)


def _score_draws(firsts: Array, seconds: Array, alpha: float, beta: float) -> Array:
    """Return the log probability of a sequence of draws of two kinds, under a beta prior."""

    def log_rising_factorial(base: float, counts: Array) -> Array:
        logs = np.log(base + np.arange(counts.max(initial=0)))
        return np.asarray(np.append(0, logs.cumsum())[counts])

    numerators = log_rising_factorial(alpha, firsts) + log_rising_factorial(beta, seconds)
    return np.asarray(numerators - log_rising_factorial(alpha + beta, firsts + seconds))


def _weigh_domain(likely: _LikelyGenes, domain: int, prior: PriorModel) -> Array:
    genes, tables = likely.genes, prior.coding.tabulate(USUAL_CODE).log_odds
    indices = select_table(domain, genes.gc)
    scores = score_hexamers(genes.dna, genes.begins, genes.ends, tables, indices)
    return _DOMAIN_WEIGHT * likely.total(scores)
