"""The rewritten genomes on which the test for eukaryotes is fitted, and its words of RNA."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate
from Bio.SeqUtils import gc_fraction

from genomes import plant_genes, random_dna
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.finder.corpus import Specimen
from hmmapps.genome.genes.finder.domains import filter_rna_kmers
from hmmapps.genome.genes.finder.simulation import build_compact_genome, decay_genes, extract_locus
from hmmapps.genome.genes.model.microbial.candidates import MARGIN
from hmmapps.genome.genes.model.microbial.pooling.features import count_rna_kmers
from hmmapps.genome.genes.model.strands import BothStrands

DNA, GENES = plant_genes(40)
LOCI = [extract_locus(DNA.encode(), ReferenceGene(0, ((a, b),), s)) for a, b, s in GENES]


def test_a_locus_is_spliced_and_read_along_its_gene():
    dna = b"CCATGGTTTAGAAATAAGG"
    forward = ReferenceGene(0, ((2, 5), (11, 17)), 1)
    backward = ReferenceGene(0, ((2, 8), (14, 17)), -1)
    assert extract_locus(dna, forward) == (b"CC", b"ATGAAATAA", b"GG")
    assert extract_locus(reverse_complement(dna.decode()).encode(), backward)[1] == b"ATGAAATAA"


def test_a_compact_genome_keeps_its_genes_and_switches_strand_as_told():
    genome = build_compact_genome(LOCI, 30, 0, 1, np.random.default_rng(0))
    assert [coding in genome for _, coding, _ in LOCI] == [False, True] * 20
    assert 30 < (len(genome) - sum(len(coding) for _, coding, _ in LOCI)) / 40 < 100


@pytest.mark.parametrize("shift", [-0.6, 0.6])
def test_shifting_the_gc_content_keeps_the_reading_frame_open(shift):
    coding = LOCI[0][1]
    shifted = build_compact_genome([(b"", coding, b"")], 1, shift, 0, np.random.default_rng(0))
    assert translate(shifted.decode()).index("*") == len(coding) // 3 - 1
    assert (gc_fraction(shifted.decode()) - gc_fraction(coding.decode())) / shift > 0.15


def test_only_some_genes_decay():
    decayed = decay_genes(DNA.encode(), np.array(GENES)[:, :2], 0.5, np.random.default_rng(0))
    assert 10 < sum(DNA[start:end].encode() in decayed for start, end, _ in GENES) < 30


def test_rna_kmers_are_those_between_genes_that_three_genera_share():
    rng = np.random.default_rng(0)
    of_three, of_two, coding = (random_dna(rng, 900) for _ in range(3))
    genes = np.array([[0, 0, 900, 1], [0, 2700, 3600, 1]])
    spacers = [of_three + of_two] * 2 + [of_three + random_dna(rng, 900)]
    corpus = [
        Specimen("", [Record("", (coding + spacer + coding).encode())], genes, genus=genus)
        for genus, spacer in zip("abca", [*spacers, spacers[0]], strict=True)
    ]
    probes = [of_three, reverse_complement(of_three), of_two, coding]
    dna = BothStrands([each.encode() for each in probes], MARGIN)
    counts = count_rna_kmers(dna, filter_rna_kmers(corpus))
    assert counts[:2].min() > 100
    assert counts[2:].max() == 0
