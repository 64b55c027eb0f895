"""Learners that give a posterior over the parameters."""

from hmmcore.emissions.base import Belief
from hmmcore.learning.bayes.gibbs import fit_gibbs
from hmmcore.learning.bayes.infinite import fit_infinite
from hmmcore.learning.bayes.variational import fit_variational

__all__ = ["Belief", "fit_gibbs", "fit_infinite", "fit_variational"]
