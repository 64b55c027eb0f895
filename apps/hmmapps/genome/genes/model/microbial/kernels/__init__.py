"""Loops over codons. They trust their input: every position lies inside the margins of a `Dna`."""
