"""The folds and contigs of the report on genes with introns."""

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.report.spliced.datasets import Dataset, split_folds


def test_the_reports_datasets_keep_their_genes():
    records = [Record(str(k), b"ACGT" * 25) for k in range(130)]
    dataset = Dataset(
        Genome("", records), [ReferenceGene(k, ((10, 40), (60, 90)), -1) for k in range(130)]
    )
    held = [record.name for _, part in split_folds(dataset) for record in part.genome.records]
    assert sorted(held, key=int) == [record.name for record in records]
    for rest, part in split_folds(dataset):
        assert len(rest.reference) + len(part.reference) == 130
        assert not {r.name for r in rest.genome.records} & {r.name for r in part.genome.records}
    assert dataset.select([3, 7]).cut(130).reference == [
        ReferenceGene(0, ((10, 40), (60, 90)), -1),
        ReferenceGene(0, ((110, 130),), -1),
        ReferenceGene(1, ((0, 10), (30, 60)), -1),
    ]
