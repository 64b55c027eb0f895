"""Profile HMMs of families: their training, and the search."""
