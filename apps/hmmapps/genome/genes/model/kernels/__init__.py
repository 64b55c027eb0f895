"""Compiled loops over DNA. They trust every position to lie within a `BothStrands`' margins."""
