"""Training a profile from an alignment, or from unaligned sequences."""
