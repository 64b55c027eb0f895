"""`hmm cpg`: CpG islands in DNA."""

from hmmapps.genome.cpg.app import adapter, find

__all__ = ["adapter", "find"]
