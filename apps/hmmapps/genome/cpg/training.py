"""Fit the island model by Baum-Welch, with known islands or without."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, say, warn
from hmmapps.genome.batches import Batch
from hmmapps.genome.cpg.model import ISLAND, emission_table, first_guess, island_model
from hmmapps.genome.cpg.symbols import CPG, OTHER, UNKNOWN, split_at_gaps, symbols_of
from hmmapps.genome.intervals import Intervals
from hmmcore import HMM, Categorical, Prior, Sequences

PASSES = 10
FEWEST_BASES = 1_000
MOST_BASES = 300_000_000
INSIDE = 2  # added to a symbol in a known island
# Just enough that nothing which the training data lacks becomes impossible.
PRIOR = Prior(start=1.0, transitions=0.01, emissions=0.5)


def fit_to_known_islands(labelled: Iterable[tuple[Batch, Intervals]]) -> HMM:
    """Labels say island or not, and leave the background's states to be learnt.

    So each symbol carries its label, and only the matching states can emit it.
    """
    data = _joined(_marked(batch, islands) for batch, islands in labelled)
    if not np.any(data.values == CPG + INSIDE):
        raise BadInputError("no known island with a CpG in it lies in the DNA to train on")
    if not np.any(data.values == OTHER):
        raise BadInputError("the known islands cover all the DNA; training needs background too")
    guess = first_guess()
    table = np.pad(emission_table(guess), [(0, 0), (0, INSIDE)])
    table[ISLAND] = np.roll(table[ISLAND], INSIDE)
    marking = HMM(guess.start, guess.transitions, Categorical(table, unseen="missing"))
    fitted = _baum_welch(marking, data)
    table = emission_table(fitted)
    return island_model(_flows(fitted), table[:, CPG] + table[:, CPG + INSIDE])


def fit_without_labels(batches: Iterable[Batch]) -> HMM:
    """The state that ends up richest in CpGs is taken for the islands."""
    data = _joined(symbols_of(batch, 0, len(batch.letters)) for batch in batches)
    fitted = _baum_welch(first_guess(), data)
    rates = emission_table(fitted)[:, CPG]
    order = np.argsort(-rates)
    model = island_model(_flows(fitted)[np.ix_(order, order)], rates[order])
    if rates.max() < 2 * (model.start @ rates[order]):
        warn("no part of this DNA has twice its average rate of CpGs, so islands will mean little")
    return model


def _marked(batch: Batch, islands: Intervals) -> NDArray[np.uint8]:
    symbols = symbols_of(batch, 0, len(batch.letters))
    for start, end in islands:
        pairs = symbols[start : end - 1]  # the last base pairs with one outside
        pairs[pairs < UNKNOWN] += INSIDE
    return symbols


def _joined(pieces: Iterable[NDArray[np.uint8]]) -> Sequences:
    joined = bytearray()
    for piece in pieces:
        joined += piece.data
        if len(joined) > MOST_BASES:
            raise BadInputError(
                f"training takes at most {MOST_BASES:,} bases; choose some with --region"
            )
    symbols = np.frombuffer(joined, np.uint8)
    if (known := np.count_nonzero(symbols < UNKNOWN)) < FEWEST_BASES:
        raise BadInputError(f"training needs over {FEWEST_BASES:,} known bases, and got {known:,}")
    say(f"training on {len(symbols):,} bases")
    return split_at_gaps(symbols)


def _baum_welch(model: HMM, data: Sequences) -> HMM:
    return model.fit(data, max_iter=PASSES, tol=None, prior=PRIOR).model


def _flows(model: HMM) -> NDArray[np.float64]:
    return np.asarray(model.stationary()[:, None] * model.transitions)
