"""Genomes and genes, and the files that hold them."""
