"""Judging a fitted model: the number of states, residuals, and label switching."""
