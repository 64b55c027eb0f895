"""A made-up species whose genes have introns. It is unlike the fly in all but GT, AG and ATG."""

from typing import NamedTuple

import numpy as np
from Bio.Data.CodonTable import standard_dna_table
from Bio.Seq import reverse_complement

CODONS = sorted(standard_dna_table.forward_table)
USAGE = np.random.default_rng(0).dirichlet([2] * len(CODONS))


class Planted(NamedTuple):
    dna: str
    genes: list
    """Each one's exons, left to right, and its strand."""

    def gff(self, name="c"):
        return "".join(
            f"{name}\t.\tCDS\t{start + 1}\t{end}\t.\t{'-+'[strand > 0]}\t.\tID=g{number}\n"
            for number, (exons, strand) in enumerate(self.genes)
            for start, end in exons
        )


def random_filler(rng, shortest, longest):
    length = rng.integers(shortest, longest)
    return "".join(rng.choice(list("ACGT"), length, p=[0.22, 0.28, 0.28, 0.22]))


def random_intron(rng):
    donor = rng.choice(["GTATGT", "GTACGT", "GCATGT"], p=[0.6, 0.3, 0.1])
    return donor + random_filler(rng, 100, 500) + "TACTAAC" + random_filler(rng, 12, 20) + "TTTCAG"


def plant_genes(n_genes, seed=0, bodies=None):
    """`bodies` gives each gene's codons between its start and stop, which are otherwise random."""
    rng = np.random.default_rng(seed)
    dna, genes = random_filler(rng, 300, 400), []
    for number in range(n_genes):
        body = "".join(rng.choice(CODONS, rng.integers(200, 400), p=USAGE))
        coding = (
            "ATG"
            + (bodies[number] if bodies else body)
            + rng.choice(standard_dna_table.stop_codons)
        )
        cuts = sorted(rng.choice(range(50, len(coding) - 50, 70), rng.integers(4), replace=False))
        locus, exons = "AACCAAA", []
        for start, end in zip([0, *cuts], [*cuts, len(coding)], strict=True):
            locus += random_intron(rng) if start else ""
            exons.append((len(locus), len(locus) + int(end - start)))
            locus += coding[start:end]
        strand = int(rng.choice([1, -1]))
        if strand < 0:
            locus, exons = reverse_complement(locus), mirror_exons(exons, len(locus))
        genes.append((tuple((len(dna) + a, len(dna) + b) for a, b in exons), strand))
        dna += locus + random_filler(rng, 200, 900)
    return Planted(dna, genes)


def mirror_exons(exons, size):
    return tuple((size - end, size - start) for start, end in reversed(exons))
