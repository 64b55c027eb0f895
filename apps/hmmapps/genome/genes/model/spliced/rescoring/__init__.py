"""The second pass over the likely exons: their surroundings, repeats, CpG islands and hints."""
