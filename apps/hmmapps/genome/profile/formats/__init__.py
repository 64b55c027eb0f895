"""Sequences, alignments, profiles and hits in files."""
