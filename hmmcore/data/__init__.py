"""Observations, labels and covariates: checked, and packed into arrays."""
