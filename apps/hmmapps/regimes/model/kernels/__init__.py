"""Compiled loops. Editing a file here recompiles them all."""
