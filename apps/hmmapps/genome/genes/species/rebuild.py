"""Fit the shipped models: `python -m hmmapps.genome.genes.species.rebuild FOLDER`."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from hmmapps.genome.formats.intervals import NO_INTERVALS
from hmmapps.genome.formats.records import NO_INTRONS
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.genome.genes.model.spliced import shipped
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, Rescorer, SplicedModel
from hmmapps.genome.genes.model.spliced.training import fitting, loci, tables
from hmmapps.genome.genes.model.storage import pack_model
from hmmapps.genome.genes.species.calibration import fit_calibration
from hmmapps.genome.genes.species.corpus import (
    SMALL_SPECIES,
    TEST_FOLD,
    TEST_SPECIES,
    Stretch,
    fragment,
    load_stretches,
    pool_stretches,
)
from hmmapps.genome.genes.species.networks import (
    Example,
    average_corrections,
    fit_correction,
    fit_hints,
    weigh_islands,
)
from hmmapps.io.model_files import write_model
from hmmcore import map_in_threads

# Its labels are mostly an old gene finder's, whose errors the networks should not learn.
_POORLY_LABELLED = "zymoseptoria"


class FirstPass(NamedTuple):
    """A species' model of all its stretches, and those that left out each fold."""

    model: SplicedModel
    by_fold: list[SplicedModel]
    stretches: list[Stretch]


def complete_tables(model: SplicedModel, stretches: Sequence[Stretch]) -> SplicedModel:
    """Add to a model's tables the lengths, repeats and composition of these stretches."""
    pool = pool_stretches(stretches)
    model = tables.use_true_lengths(model, loci.select_loci(*pool, STANDARD_CODE))
    return tables.learn_from_dna(model, loci.list_coding_intervals(*pool))


def list_loci(stretches: Sequence[Stretch]) -> list[loci.Locus]:
    return loci.select_loci(*pool_stretches(stretches), STANDARD_CODE).loci


def choose_relatives(name: str, models: Mapping[str, SplicedModel]) -> list[SplicedModel]:
    if name not in SMALL_SPECIES:
        return []
    return [model for other, model in models.items() if other not in SMALL_SPECIES]


def fit_first_pass(stretches: list[Stretch], relatives: Sequence[SplicedModel]) -> FirstPass:
    numbers = range(fitting.N_FOLDS)
    folds = [list_loci([each for each in stretches if each.fold == fold]) for fold in numbers]
    by_fold = fitting.cross_fit_tables(folds, STANDARD_CODE, relatives)
    weights = fitting.fit_fold_weights(by_fold[TEST_FOLD + 1 :], folds[TEST_FOLD + 1 :])
    whole = tables.fit_tables(list_loci(stretches), STANDARD_CODE, relatives)
    *by_fold, whole = (
        replace(complete_tables(model, [s for s in stretches if s.fold != fold]), weights=weights)
        for fold, model in enumerate([*by_fold, whole])
    )
    return FirstPass(whole, by_fold, stretches)


def make_examples(first: FirstPass, stretches: Iterable[Stretch]) -> list[Example]:
    """Score those of the stretches that are not for testing."""
    chosen = [stretch for stretch in stretches if stretch.fold != TEST_FOLD]
    return list(map_in_threads(lambda each: Example(first.by_fold[each.fold], each), chosen))


def vary_stretches(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Return the masked stretches unmasked, and a third of all as a draft assembly."""
    unmasked = [
        each.with_record(repeats=NO_INTERVALS) for each in stretches if len(each.record.repeats)
    ]
    return [
        each.with_record(introns=NO_INTRONS) for each in [*unmasked, *map(fragment, stretches[::3])]
    ]


def fit_second_pass(firsts: Mapping[str, FirstPass]) -> dict[str, SplicedModel]:
    """Species with many good labels share a network that knows them. The rest get a general one."""
    examples = {
        name: make_examples(
            first, (each.with_record(introns=NO_INTRONS) for each in first.stretches)
        )
        for name, first in firsts.items()
    }
    training_species = [name for name in firsts if name not in (TEST_SPECIES, _POORLY_LABELLED)]
    plain, hinted = [each for name in training_species for each in examples[name]], list[Example]()
    island_weight = weigh_islands(plain)
    for first in (firsts[name] for name in training_species):
        plain += make_examples(first, vary_stretches(first.stretches))
        hinted += make_examples(first, (s for s in first.stretches if len(s.record.introns)))

    def fit(job: tuple[bool, int]) -> Rescorer:
        is_general, fold = job
        rest = [each for each in plain if each.stretch.fold != fold]
        return fit_correction(rest, island_weight, is_general)

    # A calibration needs genes that its network has not seen. The mean of those networks ships.
    jobs = list(product([False, True], range(fitting.N_FOLDS)))
    rescorers = dict(zip(jobs, map_in_threads(fit, jobs), strict=True))
    means = [
        average_corrections([rescorers[is_general, fold] for fold in range(fitting.N_FOLDS)])
        for is_general in (False, True)
    ]
    hints, models = fit_hints(hinted, means[True]).hints, {}
    for name, first in firsts.items():
        is_general = name in (*SMALL_SPECIES, _POORLY_LABELLED)
        calibration = fit_calibration(
            (each.decode(rescorers[is_general, each.stretch.fold]), each.stretch.reference)
            for each in examples[name]
        )
        rescorer = means[is_general]._replace(hints=hints)
        models[name] = replace(first.model, rescorer=rescorer, calibration=calibration)
    return models


@use_one_blas_thread()
def fit_species(corpus: Mapping[str, list[Stretch]]) -> dict[str, SplicedModel]:
    firsts = dict[str, FirstPass]()
    for name in sorted(corpus, key=SMALL_SPECIES.__contains__):
        models = {other: first.model for other, first in firsts.items()}
        firsts[name] = fit_first_pass(corpus[name], choose_relatives(name, models))
    return fit_second_pass(firsts)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit the shipped models of genes with introns.")
    parser.add_argument("folder", type=Path, help=f"the shipped ones are in {shipped.FOLDER}")
    folder = parser.parse_args(arguments).folder
    for name, model in fit_species(
        {name: load_stretches(name) for name in shipped.SPECIES}
    ).items():
        write_model(folder / f"{name}.hmmz", "genes", pack_model(model))


if __name__ == "__main__":
    main()
