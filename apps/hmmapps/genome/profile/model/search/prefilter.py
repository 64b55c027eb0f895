"""An MSV-like prefilter: discard sequences whose best ungapped segment scores poorly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import hmmcore
from hmmapps.genome.profile.data.family import Family
from hmmapps.genome.profile.model.calibration import (
    choose_hit_tail,
    forward_threshold,
    gumbel_threshold,
)
from hmmapps.genome.profile.model.scoring import (
    LN2,
    compute_entry_cost,
    compute_match_log_odds,
    relative_entropy,
    to_msv_bit_scores,
)
from hmmcore import Spans
from hmmcore.arrays import Floats

# The fractions of random sequences that pass the ungapped filter, and the forward filter.
_STRICT_MSV_PVALUE, _MSV_PVALUE, _FORWARD_PVALUE = 0.005, 0.02, 0.003
_MIN_SCALE = 0.5
_SATURATED_BITS = 63.7


class Candidates(NamedTuple):
    """The sequences that may be hits of a profile, and the forward score that each needs."""

    number: int
    spans: Spans
    min_bits: Floats


def apply_prefilter(
    families: Sequence[Family], max_pvalues: Sequence[float], x: Spans, background: Floats
) -> Iterator[Candidates]:
    """Yield the sequences that may reach each profile's `max_pvalues`, if it has any."""
    emissions = np.concatenate([family.emissions for family in families])
    log_odds = compute_match_log_odds(families[0].alphabet, emissions, background)
    n_columns = [len(family.emissions) for family in families]
    all_segments = hmmcore.best_diagonals(log_odds, n_columns, x) / LN2
    # A segment's bit score is its raw score less the cost of choosing its place in both.
    target_costs = -to_msv_bit_scores(np.zeros(len(x)), 1, x.lengths)
    best_scores = (all_segments - target_costs).max(axis=1, initial=-np.inf).tolist()
    for number, (family, max_pvalue) in enumerate(zip(families, max_pvalues, strict=True)):
        tails, profile_cost = family.evalue_parameters, compute_entry_cost(n_columns[number])
        needed, scaled_needed = (
            gumbel_threshold(tails.msv, p) for p in _choose_pvalues(max_pvalue)
        )
        if best_scores[number] - profile_cost < needed:
            continue
        costs, segments = target_costs + profile_cost, all_segments[number]
        passed = np.flatnonzero(segments - costs >= needed)
        spans, costs, segments = x[passed], costs[passed], segments[passed]
        scales = _estimate_composition_scales(family, spans, background)
        kept = (segments * scales - costs >= scaled_needed) | (segments >= _SATURATED_BITS)
        if kept.any():
            needed = forward_threshold(tails.forward, max(_FORWARD_PVALUE, max_pvalue))
            scaled = (needed + costs[kept]) / scales[kept] - costs[kept]
            min_bits = np.maximum(scaled, forward_threshold(choose_hit_tail(family), max_pvalue))
            yield Candidates(number, spans[kept], min_bits)


def _choose_pvalues(max_pvalue: float) -> tuple[float, float]:
    """Return the thresholds for a segment's score, as it is and scaled for composition.

    A strong hit has a good segment. In a small database weak hits count, and there is time.
    """
    usual = max(_MSV_PVALUE, 10 * max_pvalue)
    strict = max(max_pvalue ** (1 / 3), _STRICT_MSV_PVALUE)
    return min(strict, usual), usual


def _estimate_composition_scales(family: Family, x: Spans, background: Floats) -> Floats:
    """Return a factor that shrinks the scores of sequences whose composition the profile favours.

    It is Karlin and Altschul's lambda for each sequence's own composition, to first order.
    """
    symbol_odds = family.alphabet.expansion @ (family.emissions.mean(axis=0) / background)
    odds = symbol_odds.take(x.symbols.take(x.steps()))
    means = np.add.reduceat(odds, np.cumsum(x.lengths) - x.lengths) / x.lengths
    bits = relative_entropy(family.alphabet, family.emissions, background).mean()
    return np.asarray(np.clip(1 - np.log(means + 1e-30) / max(bits * LN2, 1e-6), _MIN_SCALE, 1))
