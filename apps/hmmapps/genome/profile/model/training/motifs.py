"""Find a motif of a given width, as MEME's ZOOPS model does (Bailey and Elkan 1995).

The sequences' own k-mers are tried as seeds, and EM refines the best few. Only the final EM run
allows gaps.
"""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from hmmapps import track
from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.family import MM
from hmmapps.genome.profile.model.scoring import compute_match_odds
from hmmapps.genome.profile.model.training.baum_welch import Expectation, TrainingSet
from hmmapps.genome.profile.model.training.priors import estimate_emissions, estimate_transitions
from hmmcore import Profile, Spans
from hmmcore.arrays import Floats

_MAX_KMERS, _N_SEEDS, _N_FINALISTS = 4000, 50, 4
_SEED_ITERATIONS, _MAX_ITERATIONS = 4, 50
_TOLERANCE = 0.01  # bits
_SAMPLE_LETTERS = 100_000  # letters in which the motif is sought; all of them then refine it
_MIN_SAMPLE_SEQUENCES = 20

_bits = attrgetter("bits")


def find_motif(alphabet: Alphabet, x: Spans, width: int) -> Expectation:
    # The background is the sequences' own composition, or common letters would look like a motif.
    letters = np.bincount(x.symbols[x.steps()], minlength=256)[: alphabet.size]
    background = (letters + alphabet.background) / (letters.sum() + 1)
    whole = TrainingSet(alphabet, x, background, truncation=0.0)
    x = x[np.random.default_rng(0).permutation(len(x))]
    sample = replace(
        whole, x=x[: max(np.cumsum(x.lengths).searchsorted(_SAMPLE_LETTERS), _MIN_SAMPLE_SEQUENCES)]
    )
    tried = [
        _run_em(sample, seed, _SEED_ITERATIONS)
        for seed in track(_choose_seeds(sample, width), "seeds")
    ]
    finalists = sorted(tried, key=_bits)[-_N_FINALISTS:]
    best = max((_correct_phase(sample, found) for found in finalists), key=_bits)
    return _run_em(whole, best.counts.emissions, _MAX_ITERATIONS, with_gaps=True)


def _choose_seeds(data: TrainingSet, width: int) -> list[Floats]:
    """Return the k-mers with the highest total ungapped scores, each as emission counts."""
    alphabet, x = data.alphabet, data.x
    starts = x.at(x.begins, x.ends - width + 1).steps()[:_MAX_KMERS]
    kmers = np.unique(x.symbols[starts[:, None] + np.arange(width)], axis=0)
    odds = compute_match_odds(
        alphabet, estimate_emissions(alphabet, alphabet.expansion), data.background
    )
    transitions, ends = _make_ungapped_transitions(width)[1:-1], np.ones(width)
    scores = [
        Profile(odds[kmer], transitions, ends, ends).best_diagonals(x).sum() for kmer in kmers
    ]
    return list(alphabet.expansion[kmers[np.argsort(scores, kind="stable")[-_N_SEEDS:]]])


def _make_ungapped_transitions(width: int) -> Floats:
    return np.tile(np.arange(len(Profile.LINKS)) == MM, (width + 1, 1)).astype(float)


def _run_em(
    data: TrainingSet, counts: Floats, max_iterations: int, with_gaps: bool = False
) -> Expectation:
    transitions, prevalence, previous_bits = _make_ungapped_transitions(len(counts)), 0.5, -np.inf
    for _ in track(range(max_iterations), "Baum-Welch"):
        found = data.run_e_step(estimate_emissions(data.alphabet, counts), transitions, prevalence)
        if abs(found.bits - previous_bits) < _TOLERANCE:
            break
        counts, previous_bits = found.counts.emissions, found.bits
        prevalence = (found.membership.sum() + 1) / (len(data.x) + 2)
        transitions = estimate_transitions(found.counts.transitions) if with_gaps else transitions
    return found


def _correct_phase(data: TrainingSet, found: Expectation) -> Expectation:
    """Try shifts of one or two columns, since EM cannot leave a motif that is out of phase."""
    best = _run_em(data, found.counts.emissions, _MAX_ITERATIONS)
    width = len(best.counts.emissions)
    for _ in range(width):
        padded = np.pad(best.counts.emissions, ((2, 2), (0, 0)))
        shifted = [_run_em(data, padded[at : at + width], _SEED_ITERATIONS) for at in (0, 1, 3, 4)]
        candidate = max(shifted, key=_bits)
        if candidate.bits <= best.bits + _TOLERANCE:
            break
        best = _run_em(data, candidate.counts.emissions, _MAX_ITERATIONS)
    return best
