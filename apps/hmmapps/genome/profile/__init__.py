"""`hmm profile`: profile HMMs of protein and DNA families."""

from hmmapps.genome.profile.app import adapter

__all__ = ["adapter"]
