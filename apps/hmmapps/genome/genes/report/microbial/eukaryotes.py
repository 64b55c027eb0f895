"""How often eukaryotic and microbial DNA are taken for each other, with the species left out."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from hmmapps import Metrics
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.finder import domains
from hmmapps.genome.genes.finder.corpus import load_corpus, split_by_genus
from hmmapps.genome.genes.model.microbial.finder import load_shipped_prior
from hmmapps.genome.genes.model.microbial.model import PriorModel
from hmmapps.genome.genes.model.microbial.pooling.pools import assign_records
from hmmapps.genome.genes.model.network import use_one_blas_thread
from hmmapps.genome.genes.report.microbial.trials import SEED

MICROBES, CONTIGS = "microbial genomes", "contigs"
TRAINING_FRACTION = 0.2  # of the shipped network's examples, to save time
_LONE_PIECES = {3_000: 8, 10_000: 8, 50_000: 2, 200_000: 1}  # by length
_N_CONTIGS, _CONTIG_LENGTHS, _EUKARYOTE_ROUNDS = 20, (2_000, 50_000), 4


@use_one_blas_thread()
def count_errors() -> Metrics:
    """For each eukaryote, and the microbes together, count the records and the wrong verdicts."""
    corpus, prior, rng = load_corpus(), load_shipped_prior(), np.random.default_rng(SEED)
    eukaryotes = domains.load_eukaryotes()
    if len({each.group for each in eukaryotes}) < 2:  # None could be left out.
        return {}
    organisms = [*eukaryotes, *domains.list_microbes(corpus, prior.rna_kmers)]
    examples = domains.draw_examples(organisms, prior, TRAINING_FRACTION)
    groups = list(dict.fromkeys(domains.EUKARYOTES.values()))
    errors = {name: defaultdict[str, list[bool]](list) for name in (*domains.EUKARYOTES, MICROBES)}
    for group, genera in zip(groups, split_by_genus(corpus, len(groups)), strict=True):
        left_out = {group, *genera}
        seen = [each for each in examples if each.organism.group not in left_out]
        fitted = replace(prior, eukaryote=domains.fit_eukaryote_network(seen))
        for each in organisms:
            if each.group in left_out and each.kind in ("real", "genomes"):
                row = errors[each.name if each.is_eukaryote else MICROBES]
                for trial, lengths in _list_inputs(each.is_eukaryote):
                    row[trial] += _find_errors(each, lengths, fitted, rng)
    return {
        name: {trial: {"wrong": sum(each), "records": len(each)} for trial, each in row.items()}
        for name, row in errors.items()
        if row
    }


def _list_inputs(is_eukaryote: bool) -> list[tuple[str, list[int]]]:
    """Return each input's trial, and the lengths of its records."""
    inputs = [(f"{size // 1000} kb", [size]) for size, n in _LONE_PIECES.items() for _ in range(n)]
    contigs = np.geomspace(*_CONTIG_LENGTHS, _N_CONTIGS).astype(int).tolist()
    return [*inputs, (CONTIGS, contigs)] * (_EUKARYOTE_ROUNDS if is_eukaryote else 1)


def _find_errors(
    organism: domains.Organism, lengths: list[int], prior: PriorModel, rng: np.random.Generator
) -> list[bool]:
    starts = rng.integers(len(organism.letters) - np.array(lengths)).tolist()
    records = [
        Record("", organism.letters[a : a + n]) for a, n in zip(starts, lengths, strict=True)
    ]
    return [bool(x) != organism.is_eukaryote for x in assign_records(records, prior).is_eukaryotic]
