"""From a table's columns to sequences, and back."""
