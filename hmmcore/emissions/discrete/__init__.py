"""Emission families for symbols and counts. counts.py and histogram.py hold what they share."""
