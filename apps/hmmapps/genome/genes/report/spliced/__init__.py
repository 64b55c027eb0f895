"""The report on genes with introns. Its benchmark uses the same data and peer."""
