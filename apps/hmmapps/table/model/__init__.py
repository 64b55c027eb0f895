"""A table's HMM and its emission family."""
