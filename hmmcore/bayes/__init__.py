"""Learners that give a posterior over the parameters."""

from .beliefs import Belief
from .gibbs import fit_gibbs
from .infinite import fit_infinite
from .variational import fit_variational

__all__ = ["Belief", "fit_gibbs", "fit_infinite", "fit_variational"]
