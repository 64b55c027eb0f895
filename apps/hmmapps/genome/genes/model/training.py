"""Train one model on all the inputs: supervised if they are annotated, else by self-training."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

from hmmapps import BadInputError, say
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genetic_codes import check_code
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene, as_rows
from hmmapps.genome.genes.model.microbial import finder
from hmmapps.genome.genes.model.microbial.checks import MAX_MICROBIAL_BASES, check_size
from hmmapps.genome.genes.model.microbial.model import MicrobialModel
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE, SplicedModel
from hmmapps.genome.genes.model.spliced.selection.choice import train_unlabelled
from hmmapps.genome.genes.model.spliced.shipped import load_all_species
from hmmapps.genome.genes.model.spliced.training import loci
from hmmapps.genome.genes.model.spliced.training.fitting import MIN_SPLICED_GENES, train_spliced

# Baker's yeast has one intron to 20 genes. A bacterium's few joins are hardly ever GT-AG.
_MIN_INTRONS_PER_GENE = 0.01


@dataclass
class _TrainingData:
    """The loci of all the inputs, and as many of their first records as a microbe could have."""

    code: int
    selections: list[loci.LocusSelection] = field(default_factory=list)
    batches: list[Genome] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    reference: list[ReferenceGene] = field(default_factory=list)
    n_bases: int = 0
    n_genes: int = 0
    n_joined: int = 0
    n_introns: int = 0

    def add(self, batch: Genome, genes: list[ReferenceGene]) -> None:
        if self.n_bases <= MAX_MICROBIAL_BASES:
            self.reference += (g._replace(record=g.record + len(self.records)) for g in genes)
            self.batches.append(batch)
            self.records += batch.records
        self.n_bases += batch.n_bases
        self.n_genes += len(genes)
        self.n_joined += sum(len(gene.parts) > 1 for gene in genes)
        self.n_introns += loci.count_introns(batch.records, genes)
        self.selections.append(loci.select_loci(batch.records, genes, self.code))

    @property
    def has_introns(self) -> bool:
        enough = max(MIN_SPLICED_GENES, _MIN_INTRONS_PER_GENE * self.n_genes)
        return self.n_introns >= enough or 2 * self.n_joined > self.n_genes


def train_model(
    batches: Iterable[tuple[Genome, list[ReferenceGene]]], code: int | None, force: bool
) -> MicrobialModel | SplicedModel:
    """Train a model. It has introns if the known genes have, or unlabelled DNA is eukaryotic."""
    check_code(code)
    data = _TrainingData(code or STANDARD_CODE)
    for pair in batches:
        data.add(*pair)
        del pair  # before the next batch is read
    if data.has_introns:
        sequences = loci.list_coding_intervals(data.records, data.reference, MAX_MICROBIAL_BASES)
        relatives = list(load_all_species().values())
        return train_spliced(loci.join_selections(data.selections), sequences, data.code, relatives)
    assignment = finder.assign_by_shipped_prior(data.records)
    if not data.n_genes and not force and assignment.is_mostly_eukaryotic:
        records = list(compress(data.records, assignment.is_eukaryotic))
        spliced = train_unlabelled(records, code, load_all_species())
        say(
            f"learnt a model with introns from {spliced.n_genes:,} genes found in the DNA; "
            f"genetic code {spliced.code}"
        )
        return spliced
    check_size(data.n_bases)
    rows = as_rows(_list_unbroken(data)) if data.n_genes else None
    model = finder.train_microbial(data.records, code, rows, assignment)
    _check_microbial(model, data.batches if code is None else [])
    training_set = "known genes" if data.n_genes else "genes found in the DNA"
    say(f"learnt from {model.n_genes:,} {training_set}; genetic code {model.code}")
    return model


def _list_unbroken(data: _TrainingData) -> Iterable[ReferenceGene]:
    for gene in data.reference:
        record = data.records[gene.record]
        if len(gene.parts) == 1 and (record.is_circular or gene.parts[0][1] <= len(record.letters)):
            yield gene


def _check_microbial(model: MicrobialModel, batches: list[Genome]) -> None:
    for batch in batches if len(batches) > 1 else ():
        if rival := finder.find_rival_code(batch.records, model.code):
            raise BadInputError(
                f"a model has one genetic code, but {batch.origin} has code {rival} and most of "
                f"the DNA has code {model.code}; train on each alone"
            )
    if model.n_genes == 0:
        raise BadInputError("no gene was found in the DNA, so there is nothing to learn from")
