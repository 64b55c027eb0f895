"""Fit the default model by Baum-Welch, with or without known islands."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hmmapps import BadInputError, say
from hmmapps.genome.cpg.data.definition import MIN_LENGTH
from hmmapps.genome.cpg.model.calling import Model, filter_candidates
from hmmapps.genome.cpg.model.island_model import ISLAND, STATES, IslandModel, make_reversible_hmm
from hmmapps.genome.cpg.model.steps.extents import SPACINGS, USUAL_SPACING
from hmmapps.genome.cpg.model.steps.observations import (
    BREAK,
    DISTANCE_BINS,
    N_SYMBOLS,
    encode_steps,
    find_breaks,
    find_cpgs,
    split_at_breaks,
)
from hmmapps.genome.cpg.model.steps.repeats import RepeatKmers, learn_repeats
from hmmapps.genome.cpg.model.textbook import fit_by_counting
from hmmapps.genome.formats.batches import Batch
from hmmapps.genome.formats.intervals import (
    Intervals,
    count_overlaps,
    merge_intervals,
    total_length,
)
from hmmcore import HMM, Categorical, Prior

N_ITERATIONS = 15
MIN_BASES = 1_000
MIN_CPGS = 20
MAX_BASES = 300_000_000
# Weak pseudocounts, so that an event absent from the training data remains possible.
PRIOR = Prior(start=1.0, transitions=0.01, emissions=0.5)

# Initial values for each state, typical of a mammal. Densities are in CpGs per base.
CPG_DENSITIES = np.array([0.09, 0.035, 0.008, 0.04])
REPEAT_BIN_PROBABILITIES = np.array([[0.94, 0.04, 0.01, 0.01]] * 3 + [[0.02, 0.08, 0.3, 0.6]])
# In CpG-rich genomes, the island state's initial density is this multiple of the mean.
MIN_ENRICHMENT = 2.0

TrainingSet = list[tuple[Batch, Intervals]]


def fit_supervised(labelled: Iterable[tuple[Batch, Intervals]], textbook: bool) -> Model:
    """Fit the default or the textbook model to batches with their known islands."""
    training_set = _collect(labelled)
    _check_labels(training_set)
    return fit_by_counting(training_set) if textbook else _fit_island_model(training_set)


def fit_unsupervised(batches: Iterable[Batch]) -> IslandModel:
    """Fit the default model without labels.

    The island state's emissions are frozen, or it would drift to any common kind of DNA.
    """
    symbols, repeats, density = _prepare(
        _collect((batch, merge_intervals([])) for batch in batches)
    )
    initial = _make_initial_hmm(density)
    is_frozen = np.zeros((len(STATES), N_SYMBOLS), bool)
    is_frozen[ISLAND] = True
    steps, frozen = split_at_breaks(symbols), {"probabilities": is_frozen}
    fitted = initial.fit(steps, max_iter=N_ITERATIONS, tol=None, prior=PRIOR, frozen=frozen).model
    hmm = make_reversible_hmm(_compute_joint(fitted), fitted.emissions.probabilities)
    # Where CpGs are common, a segment at the usual spacing would run on far past its island.
    is_depleted = MIN_ENRICHMENT * density * USUAL_SPACING <= 1
    return IslandModel(hmm, repeats, USUAL_SPACING if is_depleted else None)


def _collect(labelled: Iterable[tuple[Batch, Intervals]]) -> TrainingSet:
    """Read the whole training set into memory, and check its size."""
    kept, bases = [], 0
    for batch, islands in labelled:
        kept.append((batch, islands))
        if (bases := bases + len(batch.letters)) > MAX_BASES:
            raise BadInputError(
                f"training takes at most {MAX_BASES:,} bases; choose some with --region"
            )
    if (known := sum(_count_known_bases(batch) for batch, _ in kept)) < MIN_BASES:
        raise BadInputError(f"training needs at least {MIN_BASES:,} known bases, and got {known:,}")
    say(f"training on {bases:,} bases")
    return kept


def _check_labels(labelled: TrainingSet) -> None:
    if not any(batch.letters.count(b"CG", *row) > 1 for batch, rows in labelled for row in rows):
        raise BadInputError("no known island with CpGs in it lies in the DNA to train on")
    if all(total_length(islands) == len(batch.letters) for batch, islands in labelled):
        raise BadInputError("the known islands cover all the DNA; training needs background too")


def _fit_island_model(labelled: TrainingSet) -> IslandModel:
    """Run Baum-Welch with partial labels, which fix the island state but not the other three.

    The alphabet is doubled: only the island state emits the upper half, and only the other states
    emit the lower half.
    """
    symbols, repeats, density = _prepare(labelled)
    initial = _make_initial_hmm(density)
    table = np.pad(initial.emissions.probabilities, [(0, 0), (0, N_SYMBOLS)])
    table[ISLAND] = np.roll(table[ISLAND], N_SYMBOLS)
    constrained = HMM(initial.start, initial.transitions, Categorical(table, unseen="missing"))
    steps = split_at_breaks(symbols)
    fitted = constrained.fit(steps, max_iter=N_ITERATIONS, tol=None, prior=PRIOR).model
    outside, inside = np.hsplit(fitted.emissions.probabilities, 2)
    hmm = make_reversible_hmm(_compute_joint(fitted), outside + inside)
    model = IslandModel(hmm, repeats, spacing=None)
    return model._replace(spacing=_choose_spacing(model, labelled))


def _choose_spacing(model: IslandModel, labelled: TrainingSet) -> int | None:
    """Return the spacing that gives the best base F1. Of equals, the most usual wins."""
    spacings = [*sorted(SPACINGS, key=lambda spacing: abs(spacing - USUAL_SPACING)), None]
    shared, totals = np.zeros((2, len(spacings)))
    for batch, known in labelled:
        scan = model.scan(batch)
        for index, spacing in enumerate(spacings):
            called, _ = filter_candidates(model, batch, scan.find_candidates(spacing), MIN_LENGTH)
            shared[index] += count_overlaps(called, known).sum()
            totals[index] += total_length(called) + total_length(known)
    return spacings[int(np.argmax(shared / totals))]


def _prepare(labelled: TrainingSet) -> tuple[NDArray[np.uint8], RepeatKmers, float]:
    """Return the symbols, the repeat k-mers and the mean number of CpGs a base.

    Symbols inside known islands are offset by `N_SYMBOLS`. CpGs in lower case are kept, so that
    the model learns to tell repeats in DNA that is not masked.
    """
    cpgs = [(batch, find_cpgs(batch), islands) for batch, islands in labelled]
    if (count := sum(len(positions) for _, positions, _ in cpgs)) < MIN_CPGS:
        raise BadInputError(f"training needs at least {MIN_CPGS} CpGs, and got {count}")
    repeats = learn_repeats(
        [
            (batch, positions[~_is_within(positions, positions + 2, rows)])
            for batch, positions, rows in cpgs
        ]
    )
    pieces = []
    for batch, positions, islands in cpgs:
        symbols = encode_steps(
            positions, repeats.count_matches(batch, positions), find_breaks(batch)
        )
        in_island = _is_within(positions[:-1], positions[1:] + 2, islands)
        symbols[in_island & (symbols != BREAK)] += N_SYMBOLS
        pieces += [symbols, np.array([BREAK], np.uint8)]
    mean_density = count / sum(_count_known_bases(batch) for batch, _ in labelled)
    return np.concatenate(pieces), repeats, mean_density


def _make_initial_hmm(mean_density: float) -> HMM:
    """Build an HMM with geometric distances between CpGs, whose states last tens of steps."""
    rates = CPG_DENSITIES * max(1, MIN_ENRICHMENT * mean_density / CPG_DENSITIES[ISLAND])
    survival = (1 - rates.clip(max=0.4)[:, None]) ** (DISTANCE_BINS - DISTANCE_BINS[0])
    distances = -np.diff(survival, append=0)
    table = distances[:, :, None] * REPEAT_BIN_PROBABILITIES[:, None, :]
    return make_reversible_hmm(np.eye(len(STATES)) + 0.01, table.reshape(len(STATES), N_SYMBOLS))


def _is_within(
    starts: NDArray[np.int64], ends: NDArray[np.int64], islands: Intervals
) -> NDArray[np.bool_]:
    return np.asarray(count_overlaps(np.column_stack([starts, ends]), islands) == ends - starts)


def _count_known_bases(batch: Batch) -> int:
    return len(batch.letters) - batch.letters.count(b"N")


def _compute_joint(model: HMM) -> NDArray[np.float64]:
    """Return the stationary probability of each pair of consecutive states."""
    return np.asarray(model.stationary()[:, None] * model.transitions)
