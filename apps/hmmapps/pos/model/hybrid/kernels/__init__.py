"""Compiled loops over words and features. Any change to a hash here changes the model format."""
