"""Find genes with introns: a generalised HMM over exons, trained on a species' annotation."""
