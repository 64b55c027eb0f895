"""Split the sequences that score well into domains, and discount their biased composition."""

from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.model.alphabets import Alphabet, Array, Floats, Ints
from hmmapps.genome.profile.model.family import BIT, REPEAT, bits_of, loops_for
from hmmcore import Profile, Spans

_BIAS_PRIOR = 1 / 256  # that a stretch shares a domain's composition without being one
_CORE, _RIM = 0.25, 0.1  # probabilities of lying in a domain: at a region's peak, and at its ends
_SEVERAL = 1.2  # expected domains, from which on a region is not taken for a single one
_MOST_CELLS = 1 << 24


class Domains(NamedTuple):
    sequences: Ints
    begins: Ints
    """Among the symbols."""
    states: list[Ints]
    bits: Floats
    bias: Floats


class Parse(NamedTuple):
    bits: Floats
    """Each sequence's score, less its `bias`."""
    bias: Floats
    domains: Domains


class _Regions(NamedTuple):
    """The stretches in which domains lie. Each sequence has at least one."""

    spans: Spans
    sequences: Ints
    has_several: Array
    inside: Floats
    """For each of their steps, the probability that it lies in a domain."""


def parsed(alphabet: Alphabet, trellis: Profile, x: Spans, least_bits: Floats) -> Parse | None:
    """Of the sequences whose forward score is high enough, if there are any."""
    shifts = bits_of(np.zeros(len(x)), x.lengths)
    coverage = trellis.coverage(x, loops_for(x.lengths), REPEAT, (least_bits - shifts) * BIT)
    if not coverage.covered.any():
        return None
    x, forward_bits = x[coverage.covered], (coverage.log_odds / BIT + shifts)[coverage.covered]
    loops = loops_for(x.lengths)
    regions = _regions(x, trellis.n_columns, coverage.inside, coverage.continuing)
    passes = trellis.viterbi(regions.spans, loops[regions.sequences], REPEAT)
    sizes = np.array([len(states) for states in passes.states], np.int64)
    envelopes = _envelopes(regions.spans, passes.sequences, passes.begins, passes.begins + sizes)
    owners = regions.sequences[passes.sequences]

    # Each envelope is scored as if it were its sequence's only domain.
    lengths = x.lengths[owners]
    usage = trellis.usage(envelopes, loops_for(lengths, 2), Profile.LEAST)
    has_several = regions.has_several[passes.sequences]
    biases = _biases(alphabet, trellis, envelopes, usage.matches, has_several, regions.inside)
    outside = (lengths - envelopes.lengths) * np.log(loops[owners])
    own_bits = bits_of(usage.log_odds + outside, lengths) - _discount(biases)

    def total(values: Floats | Ints, chosen: Floats | float = 1.0) -> Floats:
        return np.bincount(owners, values * chosen, len(x)).astype(float)

    # A biased stretch elsewhere must not cancel the domains that stand up by themselves.
    is_sound = (usage.log_odds > biases).astype(float)
    outside = (x.lengths - total(envelopes.lengths, is_sound)) * np.log(loops)
    sound_bias, whole_bias = _discount(total(biases, is_sound)), _discount(total(biases))
    sound = bits_of(total(usage.log_odds, is_sound) + outside, x.lengths) - sound_bias
    is_better = (total(is_sound) > 0) & (sound > forward_bits - whole_bias)
    return Parse(
        np.where(is_better, sound, forward_bits - whole_bias),
        np.where(is_better, sound_bias, whole_bias),
        Domains(owners, passes.begins, passes.states, own_bits, _discount(biases)),
    )


def _regions(x: Spans, n_columns: int, inside: Floats, continuing: Floats) -> _Regions:
    firsts = np.append(0, np.flatnonzero(continuing[:-1] < _RIM) + 1)
    # Only a long run of repeats is cut, which keeps its trellis within memory.
    longest = max(2 * n_columns, _MOST_CELLS // n_columns)
    sizes = np.diff(firsts, append=len(inside))
    for first, size in zip(firsts[sizes > longest], sizes[sizes > longest], strict=True):
        firsts = np.union1d(firsts, np.arange(first, first + size, longest))
    sizes = np.diff(firsts, append=len(inside))
    peaks, (owners, begins) = np.maximum.reduceat(inside, firsts), x.locate(firsts)
    highest = np.maximum.reduceat(inside, np.cumsum(x.lengths) - x.lengths)
    kept = peaks >= np.minimum(_CORE, highest)[owners]
    return _Regions(
        x.at(begins[kept], (begins + sizes)[kept]),
        owners[kept],
        np.add.reduceat(inside - continuing, firsts)[kept] >= _SEVERAL,
        inside[np.repeat(kept, sizes)],
    )


def _envelopes(regions: Spans, owners: Ints, begins: Ints, ends: Ints) -> Spans:
    """Each pass's region, cut halfway to any neighbour in it."""
    firsts, lasts = regions.begins[owners], regions.ends[owners]
    shared = np.flatnonzero(owners[1:] == owners[:-1])
    lasts[shared] = firsts[shared + 1] = (ends[shared] + begins[shared + 1]) // 2
    return regions.at(firsts, lasts)


def _biases(
    alphabet: Alphabet,
    trellis: Profile,
    x: Spans,
    matches: Floats,
    has_several: Array,
    inside: Floats,
) -> Floats:
    """The log odds of each envelope's letters in any order, under the states that it uses.

    A single domain mixes all its states. Among several, each letter is drawn from the match
    states as far as it lies in a domain, for otherwise the gaps would dilute them.
    """
    used = matches.sum(axis=1)
    odds = np.einsum("dk,kl->dl", matches / used[:, None], trellis.odds[:, : alphabet.size])
    odds = np.einsum("dl,sl->ds", odds, alphabet.shares)
    owners = np.repeat(np.arange(len(x)), x.lengths)
    shares = np.where(has_several[owners], inside, (used / x.lengths)[owners]).clip(0, 1 - 1e-9)
    scores = np.log1p(shares * (odds[owners, x.symbols[x.steps()]] - 1))
    return np.bincount(owners, scores, len(x)).astype(float)


def _discount(log_odds: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, log_odds + np.log(_BIAS_PRIOR)) / BIT)
