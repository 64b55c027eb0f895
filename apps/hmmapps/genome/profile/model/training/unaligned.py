"""A family's profile from sequences that are not aligned.

One typical sequence seeds the profile. Baum-Welch then alternates with surgery (Krogh et al. 1994):
columns that most sequences skip are dropped, and inserts that most make become columns.
"""

from dataclasses import replace

import numpy as np

from hmmapps import track
from hmmapps.genome.profile.model.alphabets import Alphabet, Floats
from hmmapps.genome.profile.model.family import MOST_COLUMNS
from hmmapps.genome.profile.model.stacking import stacked
from hmmapps.genome.profile.model.training.baum_welch import Expectation, Lesson
from hmmapps.genome.profile.model.training.counting import counted, sequence_weights
from hmmapps.genome.profile.model.training.priors import (
    Counts,
    Estimate,
    conservation,
    estimated,
    mean_links,
)
from hmmcore import Spans

_SEEDS, _SURGERIES, _PASSES = 12, 4, 10
_SAMPLE = 150  # sequences that settle the columns
_SETTLED = 0.1  # bits gained by a sequence in a pass
_PREVALENCE = 0.01  # so low that a chance likeness does not make a member
_PARTIAL = 0.5
_FLANK_COLUMNS, _FLANK_NATS = 10, 25  # the least length of a flank, and evidence that it is one


def learnt_family(alphabet: Alphabet, x: Spans) -> Expectation:
    whole = Lesson(alphabet, x, alphabet.background, _PARTIAL)
    sample = replace(whole, x=x[np.random.default_rng(0).permutation(len(x))[:_SAMPLE]])
    model, weights = _seed(sample), np.ones(len(sample.x))
    for _ in track(range(_SURGERIES), "columns"):
        found = _converged(sample, model, weights)
        counts, weights = _realigned(sample, estimated(alphabet, found.counts), found.members)
        if not 0 < len(counts.emissions) <= MOST_COLUMNS:
            break
        model = estimated(alphabet, _trimmed(alphabet, counts))
    members, _ = whole.membership(whole.trellis(model.emissions, model.links), _PREVALENCE)
    return _converged(whole, model, _realigned(whole, model, members)[1])


def _seed(lesson: Lesson) -> Estimate:
    """The profile of the sequence that most others resemble, among those of a usual length."""
    x, alphabet = lesson.x, lesson.alphabet
    usual = np.argsort(np.abs(x.lengths - np.quantile(x.lengths, 0.6)), kind="stable")
    usual = usual[x.lengths[usual] <= MOST_COLUMNS][:_SEEDS]
    rows = (x.symbols[None, x.begins[s] : x.ends[s]] for s in usual)

    def support(model: Estimate) -> float:
        log_odds = lesson.trellis(model.emissions, model.links).log_odds(x, *lesson.flanks)
        return float(np.log1p(np.logaddexp(0, log_odds)).sum())  # Many count for more than a twin.

    return max((estimated(alphabet, counted(alphabet, row)) for row in rows), key=support)


def _trimmed(alphabet: Alphabet, counts: Counts) -> Counts:
    """Without the ends that the background explains better, such as the seed's own flanks."""
    # Enough gaps make any letters look conserved, so a column also pays for its links.
    gaps = (counts.links * np.log(mean_links(counts.links).clip(1e-300)))[1:].sum(axis=1)
    sums = np.append(0, np.cumsum(conservation(alphabet, counts.emissions) + gaps))
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    if end == 0:
        return counts
    first, n = int(np.argmin(sums[:end])), len(counts.emissions)
    if first < _FLANK_COLUMNS or sums[first] > -_FLANK_NATS:
        first = 0
    if n - end < _FLANK_COLUMNS or sums[n] - sums[end] > -_FLANK_NATS:
        end = n
    return Counts(counts.emissions[first:end], counts.links[first : end + 1])


def _converged(lesson: Lesson, model: Estimate, weights: Floats) -> Expectation:
    before = -np.inf
    for _ in range(_PASSES):
        found = lesson.expected(model.emissions, model.links, _PREVALENCE, weights)
        if found.bits - before < _SETTLED * len(lesson.x):
            break
        model, before = estimated(lesson.alphabet, found.counts), found.bits
    return found


def _realigned(lesson: Lesson, model: Estimate, members: Floats) -> tuple[Counts, Floats]:
    """The counts of the members' best paths, and a weight for every sequence."""
    chosen = np.flatnonzero(members >= min(0.5, members.max()))
    own = replace(lesson, x=lesson.x[chosen])
    passes = own.trellis(model.emissions, model.links).viterbi(own.x, *own.flanks)
    symbols = [
        own.x.symbols[begin : begin + len(states)]
        for begin, states in zip(passes.begins, passes.states, strict=True)
    ]
    rows, is_match = stacked(len(model.emissions), symbols, passes.states)
    weights = np.ones(len(lesson.x))
    weights[chosen[passes.sequences]] = sequence_weights(lesson.alphabet, rows[:, is_match])
    return counted(lesson.alphabet, rows, spare_fragments=False), weights
