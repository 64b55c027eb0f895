"""`train`: one model from all the inputs, with their known genes if there are any."""

from collections.abc import Iterable
from typing import Any

from hmmapps import BadInputError, say
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.formats.genome import Genome, gathered
from hmmapps.genome.genes.formats.known import Known, as_rows, with_known_genes
from hmmapps.genome.genes.model.microbial.finder import GeneModel, guess_code, train
from hmmapps.genome.genes.model.spliced.loci import count_introns
from hmmapps.genome.genes.model.spliced.model import CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.training import FEWEST_WITH_INTRONS, trained
from hmmapps.genome.genes.model.suitability import check_no_introns

# Baker's yeast has one to 20 genes. A bacterium's few joins are hardly ever GT-AG.
_INTRONS_A_GENE = 0.01


def learnt(
    genomes: Iterable[Genome], labels: Any, code: int | None, force: bool, unlabelled: bool
) -> GeneModel | SplicedModel:
    """The model has introns if the known genes have."""
    if unlabelled and labels is not None:
        raise BadInputError("--unlabelled and --labels contradict each other; give one")
    known: list[Known] = []
    inputs: list[Genome] = []

    def records() -> Iterable[Record]:
        count = 0
        pairs = ((g, []) for g in genomes) if unlabelled else with_known_genes(genomes, labels)
        for genome, genes in pairs:
            known.extend(gene._replace(record=gene.record + count) for gene in genes)
            inputs.append(genome)
            count += len(genome.records)
            yield from genome.records

    pooled = gathered("the inputs together", records()).records
    has_introns = count_introns(pooled, known) >= max(
        FEWEST_WITH_INTRONS, _INTRONS_A_GENE * len(known)
    )
    if not has_introns and 2 * sum(len(gene.parts) > 1 for gene in known) <= len(known):
        return _without_introns(inputs, pooled, known, code, force)
    if code not in (None, CODE):
        raise BadInputError(
            f"a model with introns has genetic code {CODE}; leave out --code {code}"
        )
    return trained(pooled, known)


def _without_introns(
    inputs: list[Genome], pooled: list[Record], known: list[Known], code: int | None, force: bool
) -> GeneModel:
    origins: dict[int, str] = {}  # an input that surely has each genetic code
    for genome in inputs:
        if code is None and (guess := guess_code(genome.records)).is_beyond_doubt:
            origins.setdefault(guess.code, genome.origin)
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
    model = train(pooled, code, as_rows(unbroken) if known else None, force)
    if model.n_genes == 0:
        raise BadInputError("no gene was found in the DNA, so there is nothing to learn from")
    if not known and not force:
        check_no_introns(pooled, model.coding_share)
    teacher = "known genes" if known else "genes found in the DNA"
    say(f"learnt from {model.n_genes:,} {teacher}; genetic code {model.code}")
    return model
