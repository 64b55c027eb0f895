"""What `label` prints: a `summary` of one series, or an `overview` of many."""
