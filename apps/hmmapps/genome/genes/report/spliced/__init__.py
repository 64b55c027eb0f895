"""The report on genes with introns, and the comparison that its benchmark shares."""
