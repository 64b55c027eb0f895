"""The report of `hmm cpg`, and its peers."""
