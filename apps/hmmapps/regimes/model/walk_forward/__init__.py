"""Applies the models with an expanding window, without look-ahead. Start at `daily_table`."""
