"""The report of `hmm profile`, and its peer."""
