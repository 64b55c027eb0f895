"""Training of the hybrid model: trigram counts, the lexicon, and then the CRF weights."""
