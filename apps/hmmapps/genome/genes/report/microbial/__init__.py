"""The report on genes without introns, and its peer."""
