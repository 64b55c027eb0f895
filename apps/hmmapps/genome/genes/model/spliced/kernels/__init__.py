"""Compiled loops over the words of DNA."""
