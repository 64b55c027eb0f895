"""Fit the shipped models of genes with introns, from the annotated species of the catalogue."""
