"""Fit a species' model: the tables on all its genes, and the weights by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmapps import BadInputError, say, track, warn
from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.genome.genes.model.spliced.model import Rescorer, SplicedModel
from hmmapps.genome.genes.model.spliced.storage import round_as_stored
from hmmapps.genome.genes.model.spliced.training.loci import Locus, LocusSelection, subsample_loci
from hmmapps.genome.genes.model.spliced.training.tables import (
    MAX_BASES,
    fit_tables,
    learn_from_dna,
    use_true_lengths,
)
from hmmapps.genome.genes.model.spliced.training.training_set import TrainingSet
from hmmapps.genome.genes.model.spliced.training.weights import HeldOutFold, fit_weights

MIN_GENES, MIN_SPLICED_GENES, ENOUGH_GENES = 20, 8, 200
N_FOLDS = 4
_MAX_HELD_OUT_BASES = 1_000_000


@use_one_blas_thread()
def train_spliced(
    selection: LocusSelection,
    sequences: Sequence[tuple[bytes | bytearray, Intervals]],
    code: int,
    relatives: Sequence[SplicedModel],
) -> SplicedModel:
    """Train a model on the valid transcripts, and say which were left out.

    `sequences` is some of the DNA, with its coding intervals. The model borrows from the
    `relatives`, other species' models, and takes over their second pass.
    """
    loci = selection.loci
    _check_selection(selection)
    used = subsample_loci(loci, MAX_BASES)
    if len(used) < len(loci):
        say(f"taking {len(used):,} of the {len(loci):,} genes, evenly spread, which is enough")
    folds = _split_into_folds(used)
    weights = fit_fold_weights(cross_fit_tables(folds, code, relatives), folds)
    model = use_true_lengths(fit_tables(used, code, relatives), selection)
    introns = [locus.letters[end : end + 2] for locus in used for end in locus.exons[:-1, 1]]
    say(
        f"learnt a model with introns from {len(used):,} known genes and their {len(introns):,} "
        f"introns, of which {introns.count(b'GC'):,} are GC-AG"
    )
    model = adopt_second_pass(learn_from_dna(model, sequences), relatives)
    return round_as_stored(replace(model, weights=weights))


def adopt_second_pass(model: SplicedModel, relatives: Sequence[SplicedModel]) -> SplicedModel:
    """Give a new model the relatives' general networks, and their median calibration."""
    return replace(
        model,
        rescorer=min((relative.rescorer for relative in relatives), key=_count_inputs),
        calibration=np.median([relative.calibration for relative in relatives], axis=0),
    )


def cross_fit_tables(
    folds: Sequence[Sequence[Locus]], code: int, relatives: Sequence[SplicedModel]
) -> list[SplicedModel]:
    """Return, for each fold, the tables of all the others."""
    return [
        fit_tables([locus for fold in folds if fold is not held for locus in fold], code, relatives)
        for held in track(folds, "folds")
    ]


def fit_fold_weights(models: Sequence[SplicedModel], folds: Sequence[Sequence[Locus]]) -> Array:
    """Tables overfit their own genes, so each fold is scored by tables that have not seen it."""
    return fit_weights(
        [
            HeldOutFold(model, TrainingSet(subsample_loci(fold, _MAX_HELD_OUT_BASES)))
            for model, fold in zip(models, folds, strict=True)
        ]
    )


def _count_inputs(rescorer: Rescorer) -> float:
    return rescorer.correction.n_inputs if rescorer.correction else np.inf


def _check_selection(selection: LocusSelection) -> None:
    loci, left_out = selection.loci, selection.left_out
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    n_transcripts = len(loci) + left_out.total()
    omitted = f"left out {left_out.total():,} of the {n_transcripts:,} transcripts: {reasons}"
    n_spliced = sum(len(locus.exons) > 1 for locus in loci)
    if len(loci) < MIN_GENES or n_spliced < MIN_SPLICED_GENES:
        raise BadInputError(
            f"a model with introns needs {MIN_GENES} whole genes, {MIN_SPLICED_GENES} of them "
            f"with introns, but there are {len(loci):,} and {n_spliced:,}"
            + (f"; {omitted}" if left_out else "")
        )
    if left_out:
        warn(omitted)
    if len(loci) < ENOUGH_GENES:
        warn(f"{len(loci)} genes make a weak model; {ENOUGH_GENES} or more are better")


def _split_into_folds(loci: Sequence[Locus]) -> list[list[Locus]]:
    """Neighbours are often copies of each other, so they share a fold."""
    folds = np.empty(len(loci), int)
    has_introns = np.array([len(locus.exons) > 1 for locus in loci])
    for group in has_introns, ~has_introns:
        size = int(group.sum())
        folds[group] = np.arange(size) // max(size // (5 * N_FOLDS), 1) % N_FOLDS
    return [[loci[k] for k in np.flatnonzero(folds == fold).tolist()] for fold in range(N_FOLDS)]
