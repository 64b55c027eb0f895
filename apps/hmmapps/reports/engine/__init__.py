"""`hmm report models`: the report on the engine's models and learners. It belongs to no app."""

from hmmapps.reports.engine.paper import report

__all__ = ["report"]
