"""Looks beyond the next period: the risk of a sum of returns."""
