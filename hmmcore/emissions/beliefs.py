"""The base class of conjugate priors."""

from hmmcore.emissions.base import Belief

__all__ = ["Belief"]
