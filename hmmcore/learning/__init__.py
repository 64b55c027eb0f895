"""Learners, written once over the parts of a model."""
