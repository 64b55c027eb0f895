"""The report of `hmm genes`, and its peer."""
