"""Fit the island model by Baum-Welch, with known islands or without."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, say
from hmmapps.genome.cpg.model.island_model import ISLAND, STATES, IslandModel, reversible_hmm
from hmmapps.genome.cpg.model.repeats import Repeats, learn_repeats
from hmmapps.genome.cpg.model.steps import (
    BREAK,
    LENGTHS,
    N_SYMBOLS,
    cpg_places,
    split_at_breaks,
    step_symbols,
)
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import Intervals, shared_lengths, total_length
from hmmcore import HMM, Categorical, Prior

PASSES = 15
FEWEST_BASES = 1_000
FEWEST_CPGS = 20
MOST_BASES = 300_000_000
# Just enough that nothing which the training data lacks becomes impossible.
PRIOR = Prior(start=1.0, transitions=0.01, emissions=0.5)

# Training starts from round figures for a mammal, by state.
CPGS_A_BASE = np.array([0.09, 0.035, 0.008, 0.04])
MATCH_SHARES = np.array([[0.94, 0.04, 0.01, 0.01]] * 3 + [[0.02, 0.08, 0.3, 0.6]])
# Where CpGs are commoner than in a mammal, islands start at this multiple of the mean.
LEAST_ENRICHMENT = 2.0

Labelled = list[tuple[Batch, Intervals]]


def gathered(labelled: Iterable[tuple[Batch, Intervals]]) -> Labelled:
    """All the training data, if there is neither too much nor too little."""
    kept, bases = [], 0
    for batch, islands in labelled:
        kept.append((batch, islands))
        if (bases := bases + len(batch.letters)) > MOST_BASES:
            raise BadInputError(
                f"training takes at most {MOST_BASES:,} bases; choose some with --region"
            )
    if (known := sum(_known_bases(batch) for batch, _ in kept)) < FEWEST_BASES:
        raise BadInputError(f"training needs over {FEWEST_BASES:,} known bases, and got {known:,}")
    say(f"training on {bases:,} bases")
    return kept


def check_labels(labelled: Labelled) -> None:
    if not any(batch.letters.count(b"CG", *row) > 1 for batch, rows in labelled for row in rows):
        raise BadInputError("no known island with CpGs in it lies in the DNA to train on")
    if all(total_length(islands) == len(batch.letters) for batch, islands in labelled):
        raise BadInputError("the known islands cover all the DNA; training needs background too")


def fit_to_known_islands(labelled: Labelled) -> IslandModel:
    """Labels say island or not, and leave the background's states to be learnt.

    So each symbol carries its label, and only the matching states can emit it.
    """
    symbols, repeats, guess = _prepared(labelled)
    table = np.pad(guess.emissions.probabilities, [(0, 0), (0, N_SYMBOLS)])
    table[ISLAND] = np.roll(table[ISLAND], N_SYMBOLS)
    marking = HMM(guess.start, guess.transitions, Categorical(table, unseen="missing"))
    fitted = marking.fit(split_at_breaks(symbols), max_iter=PASSES, tol=None, prior=PRIOR).model
    outside, inside = np.hsplit(fitted.emissions.probabilities, 2)
    return IslandModel(reversible_hmm(_flows(fitted), outside + inside), repeats)


def fit_without_labels(unlabelled: Labelled) -> IslandModel:
    """The island state keeps its emissions, or it would drift to any common kind of DNA."""
    symbols, repeats, guess = _prepared(unlabelled)
    is_held = np.zeros((len(STATES), N_SYMBOLS), bool)
    is_held[ISLAND] = True
    steps, frozen = split_at_breaks(symbols), {"probabilities": is_held}
    fitted = guess.fit(steps, max_iter=PASSES, tol=None, prior=PRIOR, frozen=frozen).model
    return IslandModel(reversible_hmm(_flows(fitted), fitted.emissions.probabilities), repeats)


def _prepared(labelled: Labelled) -> tuple[NDArray[np.uint8], Repeats, HMM]:
    """The symbols, raised by N_SYMBOLS in known islands; the repeats; and the first guess."""
    cpgs = [(batch, cpg_places(batch), islands) for batch, islands in labelled]
    if (count := sum(len(places) for _, places, _ in cpgs)) < FEWEST_CPGS:
        raise BadInputError(f"training needs at least {FEWEST_CPGS} CpGs, and got {count}")
    repeats = learn_repeats(
        [(batch, places[~_within(places, places + 2, rows)]) for batch, places, rows in cpgs]
    )
    pieces = []
    for batch, places, islands in cpgs:
        symbols = step_symbols(batch, places, repeats)
        symbols[_within(places[:-1], places[1:] + 2, islands) & (symbols != BREAK)] += N_SYMBOLS
        pieces += [symbols, np.array([BREAK], np.uint8)]
    mean_rate = count / sum(_known_bases(batch) for batch, _ in labelled)
    return np.concatenate(pieces), repeats, _first_guess(mean_rate)


def _first_guess(mean_rate: float) -> HMM:
    """Steps have geometric lengths, and each state lasts some tens of them."""
    rates = CPGS_A_BASE * max(1, LEAST_ENRICHMENT * mean_rate / CPGS_A_BASE[ISLAND])
    at_least = (1 - rates.clip(max=0.4)[:, None]) ** (LENGTHS - LENGTHS[0])
    lengths = -np.diff(at_least, append=0)
    table = (lengths[:, :, None] * MATCH_SHARES[:, None, :]).reshape(len(STATES), N_SYMBOLS)
    return reversible_hmm(np.eye(len(STATES)) + 0.01, table)


def _within(
    starts: NDArray[np.int64], ends: NDArray[np.int64], islands: Intervals
) -> NDArray[np.bool_]:
    return np.asarray(shared_lengths(np.column_stack([starts, ends]), islands) == ends - starts)


def _known_bases(batch: Batch) -> int:
    return len(batch.letters) - batch.letters.count(b"N")


def _flows(model: HMM) -> NDArray[np.float64]:
    return np.asarray(model.stationary()[:, None] * model.transitions)
