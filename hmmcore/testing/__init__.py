"""Test kits for emission families and kinds of transitions of your own."""

from hmmcore.testing.families import check_family
from hmmcore.testing.transitions import check_transitions

__all__ = ["check_family", "check_transitions"]
