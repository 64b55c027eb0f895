"""The paper on genes without introns, written from the figures."""

from hmmapps.genome.genes.report.microbial.paper.outline import report

__all__ = ["report"]
