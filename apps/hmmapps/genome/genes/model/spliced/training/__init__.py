"""Train a model with introns from a reference annotation."""
