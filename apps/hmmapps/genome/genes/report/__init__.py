"""The reports of `hmm genes`, and the finders that they compare it with."""
