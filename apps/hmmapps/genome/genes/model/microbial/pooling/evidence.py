"""Weigh each record's evidence for each genetic code, and for each domain of life."""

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
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.features import describe_records
from hmmapps.genome.genes.model.microbial.pooling.parsing import Parse, parse_dna
from hmmapps.genome.genes.model.microbial.scores.coding import (
    ARCHAEA,
    BACTERIA,
    count_codons,
    score_hexamers,
    select_table,
)
from hmmapps.genome.genes.model.strands import BothStrands

CODE_PRIOR = np.array([0.975, 0.015, 0.005, 0.005])
"""The probabilities of `DETECTABLE_CODES` for a lone record."""

_PARSED_CODES = DETECTABLE_CODES[:3]  # Code 25 has the stops of code 4.
_DOMAIN_WEIGHT, _MAX_LOG_ODDS = 0.3, 30.0
# TAG is rare in GC-rich DNA, so code 15 gains a little in wrong frames. Over many reads that would
# add up to a verdict.
_HANDICAP_OF_15 = 0.7
# One TGA's context has this weight. Species differ, so that of many has at most this many times it.
_CONTEXT_WEIGHT, _MAX_CONTEXTS, _WORD_WEIGHT = 0.5, 150.0, 0.7
_NEUTRAL_CONTEXT = 0.025  # midway between the mean scores of tryptophans and of glycines
# Beta priors: of tryptophan against glycine across species, and of TGA against its synonyms.
_AMINO_ACID_PRIOR, _TRYPTOPHAN_PRIOR, _GLYCINE_PRIOR = (15.0, 85.0), (2.0, 1.0), (1.5, 4.0)


class Evidence(NamedTuple):
    """What a sample says of each record. The first axis of each array is the record.

    Attributes:
        codes: The log odds of `DETECTABLE_CODES`, shape (records, 4).
        domains: Those of `BACTERIA` and `ARCHAEA`, shape (records, 2).
        eukaryote: The log odds of a eukaryote against a microbe, shape (records,).
        features: Those from which the network gives these, shape (records, features).
    """

    codes: Array
    domains: Array
    eukaryote: Array
    features: Array


def weigh_evidence(sample: BothStrands, prior: PriorModel) -> Evidence:
    """Parse the sample under each set of stop codons, and compare the parses.

    Stop codons are compared by the total score of all paths: the wrong ones cut genes short, or
    run them on past their ends. Codes 4 and 25 have the same stops, so their proteins decide.
    """
    parses = usual, with_tga, _ = [parse_dna(sample, code, prior) for code in _PARSED_CODES]
    totals = {parse.code: parse.totals for parse in parses}
    totals[15] = totals[15] - _HANDICAP_OF_15
    chosen = (np.column_stack([*totals.values()]) + np.log(CODE_PRIOR[:3])).argmax(axis=1)
    reads_through = (with_tga.totals > usual.totals)[with_tga.records]
    for_glycine = _weigh_glycine(with_tga.select(reads_through), prior)
    totals[25], totals[4] = totals[4] + for_glycine.clip(max=0), totals[4] - for_glycine.clip(min=0)
    features = describe_records(parses, chosen, prior)
    return Evidence(
        np.column_stack([totals[code] for code in DETECTABLE_CODES]),
        np.column_stack([_weigh_domain(usual, domain, prior) for domain in (BACTERIA, ARCHAEA)]),
        prior.eukaryote.evaluate(features).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS).astype(float),
        features.T,
    )


def _weigh_glycine(likely: Parse, prior: PriorModel) -> Array:
    """Return the log odds that TGA is glycine and not tryptophan, by frequency and by context."""
    if not len(likely.genes):
        return np.zeros(len(likely.totals))
    where = likely.locate()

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


def _weigh_domain(likely: Parse, domain: int, prior: PriorModel) -> Array:
    tables = prior.coding.tabulate(USUAL_CODE).log_odds
    indices = select_table(domain, likely.candidates.gc[likely.genes])
    return _DOMAIN_WEIGHT * likely.total(score_hexamers(*likely.locate(), tables, indices))
