"""Find genes without introns: a generalised HMM over ORFs, which self-trains on the genome."""
