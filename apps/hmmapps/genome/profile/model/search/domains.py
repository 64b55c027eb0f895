"""Domain definition and the null2 bias correction, after HMMER3.

Posterior decoding finds the regions that contain domains. Viterbi splits each region into one
envelope per domain, and each envelope is rescored by the forward algorithm.
"""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.data.alphabets import Alphabet, Array, Floats, Ints
from hmmapps.genome.profile.model.scoring import (
    LN2,
    MULTIHIT_PROBABILITY,
    flank_self_transitions,
    to_bit_scores,
)
from hmmcore import Profile, Spans

_NULL2_PRIOR = 1 / 256  # the prior probability of null2, which HMMER calls omega
# A region's posterior of lying in a domain must reach the first, and it ends below the second.
_PEAK_THRESHOLD, _EDGE_THRESHOLD = 0.25, 0.1
_MULTIDOMAIN_THRESHOLD = 1.2  # the expected number of domains from which a region has several
_MAX_CELLS = 1 << 24


class Domains(NamedTuple):
    """The domains of a set of sequences, with one entry per domain in each field.

    Attributes:
        sequences: The index of its sequence in `DomainScores`.
        begins: Its start in the concatenated symbols.
        states: Its Viterbi path.
        bits: Its bit score, after subtracting `bias`.
        bias: Its null2 correction, in bits.
    """

    sequences: Ints
    begins: Ints
    states: list[Ints]
    bits: Floats
    bias: Floats


class DomainScores(NamedTuple):
    """The bit score of each sequence after subtracting its null2 `bias`, and all their domains."""

    bits: Floats
    bias: Floats
    domains: Domains


class _Regions(NamedTuple):
    """The segments that contain domains. Each sequence has at least one.

    Attributes:
        spans: The segments.
        sequences: The index of each one's sequence.
        is_multidomain: Whether each is expected to contain several domains.
        inside: The posterior of lying in a domain, for each of their residues.
    """

    spans: Spans
    sequences: Ints
    is_multidomain: Array
    inside: Floats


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
    regions = _find_regions(x, profile.n_columns, coverage.inside, coverage.continuing)
    paths = profile.viterbi(regions.spans, loops[regions.sequences], MULTIHIT_PROBABILITY)
    sizes = np.array([len(states) for states in paths.states], np.int64)
    envelopes = _find_envelopes(regions.spans, paths.sequences, paths.begins, paths.begins + sizes)
    owners = regions.sequences[paths.sequences]

    # Each envelope is scored as if it were its sequence's only domain.
    lengths = x.lengths[owners]
    usage = profile.usage(envelopes, flank_self_transitions(lengths, 2), Profile.LEAST)
    is_multidomain = regions.is_multidomain[paths.sequences]
    null2 = _score_null2(
        alphabet, profile, envelopes, usage.matches, is_multidomain, regions.inside
    )
    outside = (lengths - envelopes.lengths) * np.log(loops[owners])
    domain_bits = to_bit_scores(usage.log_odds + outside, lengths) - _to_bias_bits(null2)

    def sum_by_sequence(values: Floats | Ints, chosen: Floats | float = 1.0) -> Floats:
        return np.bincount(owners, values * chosen, len(x)).astype(float)

    # A biased region elsewhere must not cancel good domains, so the sequence is also scored on
    # only those that beat null2, and gets the higher score. HMMER calls it reconstruction.
    is_kept = (usage.log_odds > null2).astype(float)
    outside = (x.lengths - sum_by_sequence(envelopes.lengths, is_kept)) * np.log(loops)
    kept_bias, whole_bias = (
        _to_bias_bits(sum_by_sequence(null2, is_kept)),
        _to_bias_bits(sum_by_sequence(null2)),
    )
    kept_bits = (
        to_bit_scores(sum_by_sequence(usage.log_odds, is_kept) + outside, x.lengths) - kept_bias
    )
    is_better = (sum_by_sequence(is_kept) > 0) & (kept_bits > forward_bits - whole_bias)
    return DomainScores(
        np.where(is_better, kept_bits, forward_bits - whole_bias),
        np.where(is_better, kept_bias, whole_bias),
        Domains(owners, paths.begins, paths.states, domain_bits, _to_bias_bits(null2)),
    )


def _find_regions(x: Spans, n_columns: int, inside: Floats, continuing: Floats) -> _Regions:
    firsts = np.append(0, np.flatnonzero(continuing[:-1] < _EDGE_THRESHOLD) + 1)
    # Only a long run of repeats is cut, which keeps its trellis within memory.
    longest = max(2 * n_columns, _MAX_CELLS // n_columns)
    sizes = np.diff(firsts, append=len(inside))
    for first, size in zip(firsts[sizes > longest], sizes[sizes > longest], strict=True):
        firsts = np.union1d(firsts, np.arange(first, first + size, longest))
    sizes = np.diff(firsts, append=len(inside))
    peaks, (owners, begins) = np.maximum.reduceat(inside, firsts), x.locate(firsts)
    highest = np.maximum.reduceat(inside, np.cumsum(x.lengths) - x.lengths)
    kept = peaks >= np.minimum(_PEAK_THRESHOLD, highest)[owners]
    return _Regions(
        x.at(begins[kept], (begins + sizes)[kept]),
        owners[kept],
        np.add.reduceat(inside - continuing, firsts)[kept] >= _MULTIDOMAIN_THRESHOLD,
        inside[np.repeat(kept, sizes)],
    )


def _find_envelopes(regions: Spans, owners: Ints, begins: Ints, ends: Ints) -> Spans:
    """Give each domain its region, cut halfway to any neighbouring domain in that region."""
    firsts, lasts = regions.begins[owners], regions.ends[owners]
    shared = np.flatnonzero(owners[1:] == owners[:-1])
    lasts[shared] = firsts[shared + 1] = (ends[shared] + begins[shared + 1]) // 2
    return regions.at(firsts, lasts)


def _score_null2(
    alphabet: Alphabet,
    profile: Profile,
    x: Spans,
    matches: Floats,
    is_multidomain: Array,
    inside: Floats,
) -> Floats:
    """Return each envelope's log odds under null2, the mean composition of the states it uses.

    A single domain averages over all its states. In a multidomain region, each residue is weighted
    by its posterior of lying in a domain, or the linkers would dilute the match states.
    """
    used = matches.sum(axis=1)
    odds = np.einsum("dk,kl->dl", matches / used[:, None], profile.odds[:, : alphabet.size])
    odds = np.einsum("dl,sl->ds", odds, alphabet.expansion)
    owners = np.repeat(np.arange(len(x)), x.lengths)
    fractions = np.where(is_multidomain[owners], inside, (used / x.lengths)[owners]).clip(
        0, 1 - 1e-9
    )
    scores = np.log1p(fractions * (odds[owners, x.symbols[x.steps()]] - 1))
    return np.bincount(owners, scores, len(x)).astype(float)


def _to_bias_bits(log_odds: Floats) -> Floats:
    """Return the null2 correction, log2(1 + omega * odds)."""
    return np.asarray(np.logaddexp(0, log_odds + np.log(_NULL2_PRIOR)) / LN2)
