"""The default tagger: a trigram HMM's estimates, corrected by weights that see the context."""

from hmmapps.pos.model.hybrid.model import Hybrid
from hmmapps.pos.model.hybrid.training import train_hybrid

__all__ = ["Hybrid", "train_hybrid"]
