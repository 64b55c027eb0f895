"""Plots of tagged sentences and of evaluation scores."""
