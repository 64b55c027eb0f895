"""What a CpG island is, the islands that are called, and the posterior of each base."""
