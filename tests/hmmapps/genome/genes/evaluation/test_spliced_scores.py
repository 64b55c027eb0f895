"""Matches by nucleotide, exon and gene."""

from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.spliced import count_matches


def test_scores_equal_a_count_by_hand():
    def make_gene(parts, strand):
        return Gene("", Record("c", b""), parts, strand, False, False, 1, 1, 1)

    reference = [
        ReferenceGene(0, ((0, 10), (20, 30)), 1),
        ReferenceGene(0, ((0, 10), (25, 40)), 1),  # another transcript of that gene
        ReferenceGene(0, ((12, 18),), 1),  # a gene in its intron
        ReferenceGene(0, ((50, 60), (70, 80)), -1),
    ]
    found = [
        make_gene(((0, 10), (25, 40)), 1),
        make_gene(((50, 60), (72, 80)), -1),
        make_gene(((70, 80),), 1),
    ]
    assert count_matches(found, reference).tolist() == [[43, 53, 56], [3, 5, 6], [1, 3, 3]]
