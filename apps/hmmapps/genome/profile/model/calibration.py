"""P-values of bit scores, and their calibration (Eddy 2008, PLoS Comput Biol 4:e1000069).

Optimal scores follow a Gumbel distribution, and forward scores have an exponential tail. Theory
gives the slope lambda, so a small simulation is enough to find each location.
"""

import math

import numpy as np

from hmmapps.genome.profile.data.alphabets import DNA, Alphabet
from hmmapps.genome.profile.data.family import EvalueParameters, Family, Tail
from hmmapps.genome.profile.model.scoring import (
    LN2,
    MULTIHIT_PROBABILITY,
    flank_self_transitions,
    make_local_profile,
    relative_entropy,
    to_bit_scores,
    to_msv_bit_scores,
)
from hmmcore import Profile, Spans
from hmmcore.arrays import Floats

TAIL_MASS = 0.04  # the top fraction of forward scores that is modelled as exponential

_EDGE_EFFECT = 1.44  # HMMER's finite-length correction to lambda
_MIN_BITS = 1.0
# The forward score also sums over any weak domains beside a strong one. Under the length model,
# they multiply its odds by up to e^1.5, which is 2.2 bits.
_WEAK_DOMAINS_BITS = 2.0


def choose_hit_tail(family: Family) -> Tail:
    """Return the distribution of a hit's score: a whole protein's, or a single domain's in DNA."""
    location, slope = family.evalue_parameters.forward
    return Tail(location - _WEAK_DOMAINS_BITS * (family.alphabet is DNA), slope)


def gumbel_threshold(tail: Tail, pvalue: float) -> float:
    """Return the MSV score that has this P-value, 1 - exp(-exp(-lambda (bits - mu)))."""
    return tail.location - math.log(-math.log1p(-pvalue)) / tail.slope if pvalue < 1 else -math.inf


def forward_pvalue(tail: Tail, bits: Floats | float) -> Floats:
    """Return exp(-lambda (bits - tau)), at most 1: the P-value of a forward score."""
    return np.asarray(np.exp(np.minimum(tail.slope * (tail.location - bits), 0)))


def forward_threshold(tail: Tail, pvalue: float) -> float:
    """Return the lowest forward score whose P-value is at most `pvalue`."""
    return tail.location - math.log(max(pvalue, 1e-300)) / tail.slope if pvalue < 1 else -math.inf


def calibrate(alphabet: Alphabet, emissions: Floats, transitions: Floats) -> EvalueParameters:
    """Fit the three score distributions on random sequences from the background."""
    profile, rng = make_local_profile(alphabet, emissions, transitions), np.random.default_rng(0)
    slope = LN2 + _EDGE_EFFECT / max(float(relative_entropy(alphabet, emissions).sum()), _MIN_BITS)

    def draw_sequences(count: int, length: int) -> Spans:
        symbols = rng.choice(alphabet.size, count * length, p=alphabet.background)
        return Spans.packed(symbols, [length] * count)

    x = draw_sequences(1000, 200)
    msv = to_msv_bit_scores(profile.best_diagonals(x), profile.n_columns, x.lengths)
    viterbi = _score_viterbi(profile, x[:200])
    x = draw_sequences(1000, 100)
    forward = to_bit_scores(
        profile.log_odds(x, flank_self_transitions(x.lengths), MULTIHIT_PROBABILITY), x.lengths
    )
    edge = _fit_gumbel_quantile(forward, 1 - TAIL_MASS)
    return EvalueParameters(
        Tail(_fit_gumbel_location(msv, slope), slope),
        Tail(_fit_gumbel_location(viterbi, slope), slope),
        Tail(edge + float(np.log(TAIL_MASS)) / slope, slope),
    )


def _score_viterbi(profile: Profile, x: Spans) -> Floats:
    """Score as HMMER's Viterbi filter does, which charges the flanks' loop for every residue."""
    loops = flank_self_transitions(x.lengths)
    domains = profile.viterbi(x, loops, MULTIHIT_PROBABILITY)
    inside = np.bincount(domains.sequences, list(map(len, domains.states)), len(x))
    return to_bit_scores(domains.log_odds + inside * np.log(loops), x.lengths)


def _fit_gumbel_location(scores: Floats, slope: float) -> float:
    """Return the maximum-likelihood location of a Gumbel distribution with a known slope."""
    lowest = scores.min()
    return float(lowest - np.log(np.exp(slope * (lowest - scores)).mean()) / slope)


def _fit_gumbel_quantile(scores: Floats, probability: float) -> float:
    """Return a quantile of the fitted Gumbel, which varies less than the sample's quantile."""
    above = scores - scores.min()
    scale = max(float(above.std()), 1e-6)
    for _ in range(50):
        fixed_point = above.mean() - np.average(above, weights=np.exp(-above / scale))
        scale = max((scale + float(fixed_point)) / 2, 1e-6)
    return _fit_gumbel_location(scores, 1 / scale) - scale * float(np.log(-np.log(probability)))
