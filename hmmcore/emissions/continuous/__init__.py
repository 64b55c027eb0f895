"""Emission families for real numbers. location_scale.py and missing.py hold what they share."""
