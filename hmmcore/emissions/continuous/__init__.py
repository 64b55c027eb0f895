"""Emission families for real numbers, one to a file."""
