"""The results of `hmm cpg`: islands, and the posterior probability of each base."""
