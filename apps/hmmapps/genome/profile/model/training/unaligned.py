"""Fit a profile to unaligned sequences.

One typical sequence seeds the profile. Baum-Welch then alternates with model surgery (Krogh et al.
1994): columns that most sequences delete are dropped, and common insertions become columns.
"""

from dataclasses import replace

import numpy as np

from hmmapps import track
from hmmapps.genome.profile.data.alignments import align_paths
from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.family import MAX_COLUMNS
from hmmapps.genome.profile.model.training.baum_welch import Expectation, TrainingSet
from hmmapps.genome.profile.model.training.counting import count_alignment, position_based_weights
from hmmapps.genome.profile.model.training.priors import (
    Counts,
    Estimate,
    estimate_parameters,
    estimate_transitions,
    log_bayes_factors,
)
from hmmcore import Spans
from hmmcore.arrays import Floats

_N_SEEDS, _N_SURGERIES, _MAX_ITERATIONS = 12, 4, 10
_SAMPLE_SEQUENCES = 150  # enough to choose the match columns
_TOLERANCE = 0.1  # bits gained per sequence in an iteration
_PREVALENCE = 0.01  # a low prior, so that a chance similarity does not make a member
_TRUNCATION = 0.5
_FLANK_COLUMNS, _FLANK_NATS = 10, 25  # a flank's minimum length and log Bayes factor


def fit_unaligned(alphabet: Alphabet, x: Spans) -> Expectation:
    whole = TrainingSet(alphabet, x, alphabet.background, _TRUNCATION)
    sample = replace(whole, x=x[np.random.default_rng(0).permutation(len(x))[:_SAMPLE_SEQUENCES]])
    model, weights = _choose_seed(sample), np.ones(len(sample.x))
    for _ in track(range(_N_SURGERIES), "columns"):
        found = _run_em(sample, model, weights)
        counts, weights = _realign(
            sample, estimate_parameters(alphabet, found.counts), found.membership
        )
        if not 0 < len(counts.emissions) <= MAX_COLUMNS:
            break
        model = estimate_parameters(alphabet, _trim_flanks(alphabet, counts))
    membership, _ = whole.compute_membership(
        whole.make_profile(model.emissions, model.transitions), _PREVALENCE
    )
    return _run_em(whole, model, _realign(whole, model, membership)[1])


def _choose_seed(data: TrainingSet) -> Estimate:
    """Return the best-supported profile built from a single sequence of typical length."""
    x, alphabet = data.x, data.alphabet
    typical = np.argsort(np.abs(x.lengths - np.quantile(x.lengths, 0.6)), kind="stable")
    typical = typical[x.lengths[typical] <= MAX_COLUMNS][:_N_SEEDS]
    rows = (x.symbols[None, x.begins[s] : x.ends[s]] for s in typical)

    def measure_support(model: Estimate) -> float:
        log_odds = data.make_profile(model.emissions, model.transitions).log_odds(x, *data.flanks)
        # The logarithm makes many weak matches outweigh one near-identical sequence.
        return float(np.log1p(np.logaddexp(0, log_odds)).sum())

    return max(
        (estimate_parameters(alphabet, count_alignment(alphabet, row)) for row in rows),
        key=measure_support,
    )


def _trim_flanks(alphabet: Alphabet, counts: Counts) -> Counts:
    """Drop end columns that the background explains better, such as the seed's own flanks."""
    # Enough gaps make any letters look conserved, so a column also pays for its transitions.
    gaps = (counts.transitions * np.log(estimate_transitions(counts.transitions).clip(1e-300)))[
        1:
    ].sum(axis=1)
    sums = np.append(0, np.cumsum(log_bayes_factors(alphabet, counts.emissions) + gaps))
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    if end == 0:
        return counts
    first, n = int(np.argmin(sums[:end])), len(counts.emissions)
    if first < _FLANK_COLUMNS or sums[first] > -_FLANK_NATS:
        first = 0
    if n - end < _FLANK_COLUMNS or sums[n] - sums[end] > -_FLANK_NATS:
        end = n
    return Counts(counts.emissions[first:end], counts.transitions[first : end + 1])


def _run_em(data: TrainingSet, model: Estimate, weights: Floats) -> Expectation:
    previous_bits = -np.inf
    for _ in range(_MAX_ITERATIONS):
        found = data.run_e_step(model.emissions, model.transitions, _PREVALENCE, weights)
        if found.bits - previous_bits < _TOLERANCE * len(data.x):
            break
        model, previous_bits = estimate_parameters(data.alphabet, found.counts), found.bits
    return found


def _realign(data: TrainingSet, model: Estimate, membership: Floats) -> tuple[Counts, Floats]:
    """Align the members by Viterbi. Return that alignment's counts, and all sequence weights."""
    chosen = np.flatnonzero(membership >= min(0.5, membership.max()))
    members = replace(data, x=data.x[chosen])
    paths = members.make_profile(model.emissions, model.transitions).viterbi(
        members.x, *members.flanks
    )
    symbols = [
        members.x.symbols[begin : begin + len(states)]
        for begin, states in zip(paths.begins, paths.states, strict=True)
    ]
    rows, is_match = align_paths(len(model.emissions), symbols, paths.states)
    weights = np.ones(len(data.x))
    weights[chosen[paths.sequences]] = position_based_weights(data.alphabet, rows[:, is_match])
    return count_alignment(data.alphabet, rows, mark_fragments=False), weights
