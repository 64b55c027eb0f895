"""`hmm genes`: the protein-coding genes of prokaryotes and phages, and those with introns."""

from hmmapps.genome.genes.app import adapter

__all__ = ["adapter"]
