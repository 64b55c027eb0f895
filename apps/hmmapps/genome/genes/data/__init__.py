"""Genomes, predicted and reference genes, and genetic codes."""
