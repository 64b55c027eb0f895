"""Test kits for parts of your own."""

from hmmcore.testing.families import check_family

__all__ = ["check_family"]
