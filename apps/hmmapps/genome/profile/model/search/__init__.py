"""Searching sequences with profiles."""
