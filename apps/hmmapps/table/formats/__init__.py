"""Reads tables and the options that name their columns, and writes labelled tables."""
