"""Inputs, outputs, model files and tables."""
