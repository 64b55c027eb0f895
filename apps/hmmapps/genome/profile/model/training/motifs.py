"""A motif of a given width, by the method of MEME (Bailey and Elkan 1995).

Words of the sequences are tried as seeds, and Baum-Welch refines the best few without gaps.
"""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from hmmapps import track
from hmmapps.genome.profile.model.alphabets import Alphabet, Floats
from hmmapps.genome.profile.model.family import MM, odds_of
from hmmapps.genome.profile.model.training.baum_welch import Expectation, Lesson
from hmmapps.genome.profile.model.training.priors import mean_emissions, mean_links
from hmmcore import Profile, Spans

_WORDS, _SEEDS, _FINALISTS = 4000, 50, 4
_TRIAL_PASSES, _PASSES = 4, 50
_SETTLED = 0.01  # bits
_SAMPLE = 100_000  # letters in which the motif is sought; all of them then refine it
_FEWEST_SAMPLED = 20

_bits = attrgetter("bits")


def learnt_motif(alphabet: Alphabet, x: Spans, width: int) -> Expectation:
    # Against their own composition, or the commonest letters would be the motif.
    letters = np.bincount(x.symbols[x.steps()], minlength=256)[: alphabet.size]
    background = (letters + alphabet.background) / (letters.sum() + 1)
    whole = Lesson(alphabet, x, background, partial=0.0)
    x = x[np.random.default_rng(0).permutation(len(x))]
    sample = replace(whole, x=x[: max(np.cumsum(x.lengths).searchsorted(_SAMPLE), _FEWEST_SAMPLED)])
    tried = [
        _refined(sample, seed, _TRIAL_PASSES) for seed in track(_seeds(sample, width), "seeds")
    ]
    finalists = sorted(tried, key=_bits)[-_FINALISTS:]
    best = max((_in_phase(sample, found) for found in finalists), key=_bits)
    return _refined(whole, best.counts.emissions, _PASSES, with_gaps=True)


def _seeds(lesson: Lesson, width: int) -> list[Floats]:
    """The counts of the words that the sequences' best matches resemble most."""
    alphabet, x = lesson.alphabet, lesson.x
    starts = x.at(x.begins, x.ends - width + 1).steps()[:_WORDS]
    words = np.unique(x.symbols[starts[:, None] + np.arange(width)], axis=0)
    odds = odds_of(alphabet, mean_emissions(alphabet, alphabet.shares), lesson.background)
    links, ends = _straight(width)[1:-1], np.ones(width)
    scores = [Profile(odds[word], links, ends, ends).best_diagonals(x).sum() for word in words]
    return list(alphabet.shares[words[np.argsort(scores, kind="stable")[-_SEEDS:]]])


def _straight(width: int) -> Floats:
    return np.tile(np.arange(len(Profile.LINKS)) == MM, (width + 1, 1)).astype(float)


def _refined(lesson: Lesson, counts: Floats, passes: int, with_gaps: bool = False) -> Expectation:
    links, prevalence, before = _straight(len(counts)), 0.5, -np.inf
    for _ in track(range(passes), "Baum-Welch"):
        found = lesson.expected(mean_emissions(lesson.alphabet, counts), links, prevalence)
        if abs(found.bits - before) < _SETTLED:
            break
        counts, before = found.counts.emissions, found.bits
        prevalence = (found.members.sum() + 1) / (len(lesson.x) + 2)
        links = mean_links(found.counts.links) if with_gaps else links
    return found


def _in_phase(lesson: Lesson, found: Expectation) -> Expectation:
    """Baum-Welch cannot slide a motif that it has caught a few columns off, so try that."""
    best = _refined(lesson, found.counts.emissions, _PASSES)
    width = len(best.counts.emissions)
    for _ in range(width):
        padded = np.pad(best.counts.emissions, ((2, 2), (0, 0)))
        slid = [_refined(lesson, padded[at : at + width], _TRIAL_PASSES) for at in (0, 1, 3, 4)]
        rival = max(slid, key=_bits)
        if rival.bits <= best.bits + _SETTLED:
            break
        best = _refined(lesson, rival.counts.emissions, _PASSES)
    return best
