"""Run both finders on the stretches that are left out of training."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from hmmapps import Metrics
from hmmapps.genome.formats.records import NO_INTRONS, Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import group_isoforms
from hmmapps.genome.genes.model.prediction import Settings, annotate_genome
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.selection.choice import Choice, choose_model
from hmmapps.genome.genes.model.spliced.shipped import load_all_species
from hmmapps.genome.genes.model.spliced.training.tables import fit_tables
from hmmapps.genome.genes.report.spliced.augustus import run_augustus
from hmmapps.genome.genes.report.spliced.scores import score_confidences, score_stretches
from hmmapps.genome.genes.species import corpus, rebuild
from hmmapps.genome.genes.species.corpus import SMALL_SPECIES, TEST_FOLD, Stretch

PLAIN, HINTED, NO_ISLANDS = "plain", "hints", "no islands"

load_stretches = cache(corpus.load_stretches)


def list_tests(species: str) -> list[Stretch]:
    """Return the test fold or, of a small species, each fold in turn."""
    stretches = sorted(load_stretches(species), key=lambda stretch: stretch.fold)
    return [each for each in stretches if each.fold == TEST_FOLD or species in SMALL_SPECIES]


def try_left_out(species: str) -> Metrics:
    """Label each test fold with no option, among shipped models of which this one never saw it."""
    tests, chosen = list_tests(species), list[str]()
    found = dict[str, list[list[Gene]]]()
    for fold, group in groupby(tests, lambda stretch: stretch.fold):
        records = [stretch.record for stretch in group]
        library = load_all_species() | {species: _refit_without(species, fold)}
        choice = choose_model(_drop_hints(records), None, library)
        chosen.append(species if choice.model is library[species] else choice.description)
        trials = {PLAIN: (choice, _drop_hints(records))}
        if species in SMALL_SPECIES and len(records[0].introns):
            trials[HINTED] = choice, records
        if choice.model.has_islands:
            blind = choice._replace(model=replace(choice.model, has_islands=False))
            trials[NO_ISLANDS] = blind, _drop_hints(records)
        for name, trial in trials.items():
            found.setdefault(name, []).extend(_label(*trial))
    return {name: score_stretches(tests, genes) for name, genes in found.items()} | {
        "calibration": score_confidences(tests, found[PLAIN]),
        "chosen": sorted(set(chosen)),
        "bases": sum(len(stretch.record.letters) for stretch in tests),
        "genes": sum(len(group_isoforms(stretch.reference)) for stretch in tests),
    }


def try_self_trained(species: str) -> Metrics:
    """Label all the DNA with no option, given only the models that owe nothing to its tables."""
    library = {
        name: model
        for name, model in load_all_species().items()
        if name != species and name not in SMALL_SPECIES
    }
    records = _drop_hints([stretch.record for stretch in load_stretches(species)])
    choice, tests = choose_model(records, None, library), list_tests(species)
    found = _label(choice, _drop_hints([stretch.record for stretch in tests]))
    is_shipped = any(choice.model is model for model in library.values())
    return score_stretches(tests, found) | {"is_self_trained": not is_shipped}


def try_augustus(species: str) -> Metrics:
    tests = list_tests(species)
    records = [stretch.record for stretch in tests]
    trials = {PLAIN: _drop_hints(records)}
    if species in SMALL_SPECIES and len(records[0].introns):
        trials[HINTED] = records
    return {
        name: score_stretches(tests, run_augustus(species, each)) for name, each in trials.items()
    }


def _refit_without(species: str, fold: int) -> SplicedModel:
    library = load_all_species()
    rest = [stretch for stretch in load_stretches(species) if stretch.fold != fold]
    relatives, shipped = rebuild.choose_relatives(species, library), library[species]
    tables = fit_tables(rebuild.list_loci(rest), STANDARD_CODE, relatives)
    return replace(
        rebuild.complete_tables(tables, rest),
        weights=shipped.weights,
        rescorer=shipped.rescorer,
        calibration=shipped.calibration,
    )


def _drop_hints(records: Sequence[Record]) -> list[Record]:
    return [record._replace(introns=NO_INTRONS) for record in records]


def _label(choice: Choice, records: list[Record]) -> list[list[Gene]]:
    found = annotate_genome(Genome("test", records, choice=choice), None, Settings())
    return [genes for _, genes in found.by_record()]
