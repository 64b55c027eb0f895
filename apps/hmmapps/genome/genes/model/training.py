"""Train one model on all the inputs: supervised if they are annotated, else by self-training."""

from collections.abc import Iterable

from hmmapps import BadInputError, say
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome, build_genome
from hmmapps.genome.genes.data.reference import ReferenceGene, as_rows
from hmmapps.genome.genes.model.microbial.finder import find_rival_code, train_microbial
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.training.fitting import MIN_SPLICED_GENES, train_spliced
from hmmapps.genome.genes.model.spliced.training.loci import count_introns
from hmmapps.genome.genes.model.suitability import check_no_introns

# Baker's yeast has one intron to 20 genes. A bacterium's few joins are hardly ever GT-AG.
_MIN_INTRONS_PER_GENE = 0.01


def train_model(
    genomes: Iterable[tuple[Genome, list[ReferenceGene]]], code: int | None, force: bool
) -> MicrobialModel | SplicedModel:
    """Train a model, which has introns if the reference genes have."""
    reference: list[ReferenceGene] = []
    inputs: list[Genome] = []

    def pool_records() -> Iterable[Record]:
        count = 0
        for genome, genes in genomes:
            reference.extend(gene._replace(record=gene.record + count) for gene in genes)
            inputs.append(genome)
            count += len(genome.records)
            yield from genome.records

    pooled = build_genome("the inputs together", pool_records()).records
    has_introns = count_introns(pooled, reference) >= max(
        MIN_SPLICED_GENES, _MIN_INTRONS_PER_GENE * len(reference)
    )
    if not has_introns and 2 * sum(len(gene.parts) > 1 for gene in reference) <= len(reference):
        return _train_without_introns(inputs, pooled, reference, code, force)
    if code not in (None, STANDARD_CODE):
        raise BadInputError(
            f"a model with introns has genetic code {STANDARD_CODE}; leave out --code {code}"
        )
    return train_spliced(pooled, reference)


def _train_without_introns(
    inputs: list[Genome],
    pooled: list[Record],
    reference: list[ReferenceGene],
    code: int | None,
    force: bool,
) -> MicrobialModel:
    contiguous = [
        gene
        for gene in reference
        if len(gene.parts) == 1
        and (
            pooled[gene.record].is_circular or gene.parts[0][1] <= len(pooled[gene.record].letters)
        )
    ]
    model = train_microbial(pooled, code, as_rows(contiguous) if reference else None, force)
    for genome in inputs if code is None else ():
        if rival := find_rival_code(genome.records, model.code):
            raise BadInputError(
                f"a model has one genetic code, but {genome.origin} has code {rival} and most of "
                f"the DNA has code {model.code}; train on each alone"
            )
    if model.n_genes == 0:
        raise BadInputError("no gene was found in the DNA, so there is nothing to learn from")
    if not reference and not force:
        check_no_introns(pooled, model.coding_density)
    training_set = "known genes" if reference else "genes found in the DNA"
    say(f"learnt from {model.n_genes:,} {training_set}; genetic code {model.code}")
    return model
