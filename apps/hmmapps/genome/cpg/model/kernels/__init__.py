"""Compiled loops, in a folder apart since a change to any file beside them recompiles them."""
