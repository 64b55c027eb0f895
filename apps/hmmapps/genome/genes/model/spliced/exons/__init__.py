"""Candidate exons: how they are listed, scored by a species' tables, and chained into genes."""
