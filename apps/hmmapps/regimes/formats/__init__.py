"""Readers of prices, indicators and recessions, and writers of results. Start at `inputs`."""
