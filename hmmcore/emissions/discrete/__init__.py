"""Emission families for symbols and counts, one to a file."""
