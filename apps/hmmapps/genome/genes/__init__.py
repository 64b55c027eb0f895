"""`hmm genes`: find protein-coding genes in prokaryotes, phages and eukaryotes."""

from hmmapps.genome.genes.app import adapter

__all__ = ["adapter"]
