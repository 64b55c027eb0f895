"""Predicted genes against known ones."""
