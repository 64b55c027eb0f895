"""`train`: one model from all the inputs, with their known genes if there are any."""

from collections.abc import Iterable
from typing import Any

from hmmapps import BadInputError, say
from hmmapps.genome.genes.finder import GeneModel, guess_code, train
from hmmapps.genome.genes.genome import Genome, gathered
from hmmapps.genome.genes.known import Known, as_rows, with_known_genes
from hmmapps.genome.records import Record


def learnt(
    genomes: Iterable[Genome], labels: Any, code: int | None, force: bool, unlabelled: bool
) -> GeneModel:
    if unlabelled and labels is not None:
        raise BadInputError("--unlabelled and --labels contradict each other; give one")
    known: list[Known] = []
    origins: dict[int, str] = {}  # an input that surely has each genetic code

    def records() -> Iterable[Record]:
        count = 0
        pairs = ((g, []) for g in genomes) if unlabelled else with_known_genes(genomes, labels)
        for genome, genes in pairs:
            known.extend(gene._replace(record=gene.record + count) for gene in genes)
            if code is None and (guess := guess_code(genome.records)).is_beyond_doubt:
                origins.setdefault(guess.code, genome.origin)
            count += len(genome.records)
            yield from genome.records

    pooled = gathered("the inputs together", records()).records
    if len(origins) > 1:
        codes = " and ".join(f"{origin} has code {own}" for own, origin in origins.items())
        raise BadInputError(f"a model has one genetic code, but {codes}; train on each alone")
    unbroken = [
        gene
        for gene in known
        if len(gene.parts) == 1
        and (
            pooled[gene.record].is_circular or gene.parts[0][1] <= len(pooled[gene.record].letters)
        )
    ]
    if 2 * len(unbroken) < len(known):
        raise BadInputError("most known genes are in several parts; the model has no introns")
    model = train(pooled, code, as_rows(unbroken) if known else None, force)
    if model.n_genes == 0:
        raise BadInputError("no gene was found in the DNA, so there is nothing to learn from")
    teacher = "known genes" if known else "genes found in the DNA"
    say(f"learnt from {model.n_genes:,} {teacher}; genetic code {model.code}")
    return model
