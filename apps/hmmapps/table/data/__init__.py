"""A table's columns and their roles, its sequences, its observations, and the labelled result."""
