"""Made-up genomes whose genes are known."""

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import reverse_complement

# Roughly as common as in real proteins.
AMINO_ACIDS = "LLLLLLLLLLAAAAAAAAGGGGGGGVVVVVVVEEEEEEESSSSSSIIIIIIIKKKKKKRRRRDDDDDTTTTTPPPPNNNNQQQQFFFFYYYMMHHCW"  # noqa: E501


def random_dna(rng, length):
    return "".join(rng.choice(list("ACGT"), length, p=[0.3, 0.2, 0.2, 0.3]))


def plant_genes(n_genes, code=11, seed=0, binding_site="AGGAGG"):
    """The DNA, and each gene's start, end and strand."""
    rng, table = np.random.default_rng(seed), unambiguous_dna_by_id[code]
    codons = sorted(table.forward_table)
    usage = np.zeros(len(codons))
    for acid in sorted(set(AMINO_ACIDS)):
        synonyms = [k for k, codon in enumerate(codons) if table.forward_table[codon] == acid]
        usage[synonyms] = AMINO_ACIDS.count(acid) * rng.dirichlet([3] * len(synonyms))
    dna, genes = random_dna(rng, 50), []
    for _ in range(n_genes):
        body = "".join(rng.choice(codons, rng.integers(150, 450), p=usage / usage.sum()))
        gene = rng.choice(["ATG"] * 6 + ["GTG", "TTG"]) + body + rng.choice(table.stop_codons)
        leader = random_dna(rng, 20) + binding_site + random_dna(rng, rng.integers(6, 9))
        strand = int(rng.choice([1, -1]))
        start = len(dna) + (len(leader) if strand > 0 else 0)
        genes.append((start, start + len(gene), strand))
        dna += leader + gene if strand > 0 else reverse_complement(leader + gene)
        dna += random_dna(rng, rng.integers(20, 120))
    return dna, genes
