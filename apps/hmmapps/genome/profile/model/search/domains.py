"""Domain definition and the null2 bias correction, after HMMER3.

Posterior decoding finds the regions that contain domains. A region is one domain's envelope, or is
split into several by sampling. Each envelope is then scored and aligned alone.
"""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.hits import DomainCounts
from hmmapps.genome.profile.model.scoring import (
    LN2,
    MULTIHIT_PROBABILITY,
    flank_self_transitions,
    to_bit_scores,
)
from hmmapps.genome.profile.model.search.ensembles import split_region
from hmmapps.genome.profile.model.search.regions import Regions, find_regions
from hmmcore import Profile, Spans
from hmmcore.arrays import Array, Floats, Ints

_NULL2_PRIOR = 1 / 256  # the prior probability of null2, which HMMER calls omega


class Domains(NamedTuple):
    """The domains of a set of sequences, with one entry per domain in each field.

    Attributes:
        sequences: The index of its sequence in `DomainScores`.
        lengths: That sequence's length.
        envelopes: The segment that was scored.
        begins: The start of its alignment, in the concatenated symbols.
        states: That alignment.
        accuracy: Its mean posterior probability.
        bits: Its bit score, after subtracting `bias`.
        bias: Its null2 correction, in bits.
    """

    sequences: Ints
    lengths: Ints
    envelopes: Spans
    begins: Ints
    states: list[Ints]
    accuracy: Floats
    bits: Floats
    bias: Floats


class DomainScores(NamedTuple):
    """The bit score of each sequence after subtracting its null2 `bias`, and all their domains."""

    bits: Floats
    bias: Floats
    counts: list[DomainCounts]
    domains: Domains


class _Envelopes(NamedTuple):
    """The segments that each hold one domain, in order.

    Attributes:
        spans: The segments.
        regions: The index of each one's region.
        null2: Its log odds under null2, if its region was sampled.
        region_null2: The same for each region as a whole, or 0.
    """

    spans: Spans
    regions: Ints
    null2: Floats
    region_null2: Floats


def define_domains(
    alphabet: Alphabet, profile: Profile, x: Spans, min_bits: Floats
) -> DomainScores | None:
    """Find and score the domains of the sequences whose forward score reaches `min_bits`.

    Returns None if there is no such sequence.
    """
    shifts = to_bit_scores(np.zeros(len(x)), x.lengths)
    coverage = profile.coverage(
        x, flank_self_transitions(x.lengths), MULTIHIT_PROBABILITY, (min_bits - shifts) * LN2
    )
    if not coverage.covered.any():
        return None
    x, forward_bits = x[coverage.covered], (coverage.log_odds / LN2 + shifts)[coverage.covered]
    loops = flank_self_transitions(x.lengths)
    odds = profile.odds[:, : alphabet.size] @ alphabet.expansion.T
    regions = find_regions(x, profile.n_columns, coverage.inside, coverage.continuing)
    envelopes = _find_envelopes(profile, odds, regions, loops)
    spans, owners = envelopes.spans, regions.sequences[envelopes.regions]

    # Each envelope is scored as if it were its sequence's only domain.
    lengths = x.lengths[owners]
    aligned = profile.align(spans, flank_self_transitions(lengths, 2))
    is_alone = ~regions.is_multidomain[envelopes.regions]
    null2 = np.where(is_alone, _score_null2(odds, spans, aligned.matches), envelopes.null2)
    outside, domain_bias = (lengths - spans.lengths) * np.log(loops[owners]), _to_bias_bits(null2)
    domain_bits = to_bit_scores(aligned.log_odds + outside, lengths) - domain_bias

    def sum_by_sequence(values: Array) -> Floats:
        return np.bincount(owners, values, len(x)).astype(float)

    sampled = np.bincount(regions.sequences, envelopes.region_null2, len(x))
    whole_bias = _to_bias_bits(sampled + sum_by_sequence(null2 * is_alone))
    # A biased region elsewhere must not cancel good domains, so the sequence is also scored on
    # only those that beat null2, and gets the higher score. HMMER calls it reconstruction.
    is_kept = aligned.log_odds > null2
    outside = (x.lengths - sum_by_sequence(spans.lengths * is_kept)) * np.log(loops)
    kept_bias = _to_bias_bits(sum_by_sequence(null2 * is_kept))
    kept_odds = sum_by_sequence(aligned.log_odds * is_kept) + outside
    kept_bits = to_bit_scores(kept_odds, x.lengths) - kept_bias
    is_better = (sum_by_sequence(is_kept) > 0) & (kept_bits > forward_bits - whole_bias)
    alignments = aligned.begins, aligned.states, aligned.accuracy
    return DomainScores(
        np.where(is_better, kept_bits, forward_bits - whole_bias),
        np.where(is_better, kept_bias, whole_bias),
        _count_domains(regions, envelopes),
        Domains(owners, lengths, spans, *alignments, domain_bits, domain_bias),
    )


def _find_envelopes(profile: Profile, odds: Floats, regions: Regions, loops: Floats) -> _Envelopes:
    spans, rows = regions.spans, list[tuple[int, int, int, float]]()
    region_null2 = np.zeros(len(spans))
    for r, (begin, end) in enumerate(zip(spans.begins.tolist(), spans.ends.tolist(), strict=True)):
        if not regions.is_multidomain[r]:
            rows.append((begin, end, r, 0.0))
            continue
        found, null2 = split_region(profile, odds, spans[r : r + 1], loops[regions.sequences[r]])
        rows += [(begin + first, begin + last, r, null2[first:last].sum()) for first, last in found]
        region_null2[r] = null2.sum()
    table = np.reshape(rows, (-1, 4)).T
    begins, ends, owners = table[:3].astype(np.int64)
    return _Envelopes(spans.at(begins, ends), owners, table[3], region_null2)


def _count_domains(regions: Regions, envelopes: _Envelopes) -> list[DomainCounts]:
    spans, owners = envelopes.spans, regions.sequences[envelopes.regions]
    do_overlap = (spans.begins[1:] < spans.ends[:-1]) & (owners[1:] == owners[:-1])
    members = regions.sequences, regions.sequences[regions.is_multidomain], owners[1:][do_overlap]
    n = len(regions.expected)
    counts = (np.bincount(each, minlength=n).tolist() for each in (*members, owners))
    return list(map(DomainCounts, regions.expected.tolist(), *counts))


def _score_null2(odds: Floats, x: Spans, matches: Floats) -> Floats:
    """Return each envelope's log odds under null2, the mean composition of the states it uses.

    Residues that match no column, in an insertion or a flank, have the background's.
    """
    unmatched = np.maximum(x.lengths - matches.sum(axis=1), 1e-9)
    log_odds = np.log((matches @ odds + unmatched[:, None]) / x.lengths[:, None])
    owners = np.repeat(np.arange(len(x)), x.lengths)
    return np.bincount(owners, log_odds[owners, x.symbols[x.steps()]], len(x)).astype(float)


def _to_bias_bits(log_odds: Floats) -> Floats:
    """Return the null2 correction, log2(1 + omega * odds)."""
    return np.asarray(np.logaddexp(0, log_odds + np.log(_NULL2_PRIOR)) / LN2)
