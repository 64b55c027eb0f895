"""Finding genes without introns: a generalised HMM that trains itself on the genome."""
