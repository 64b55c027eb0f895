"""`hmm table`: label the rows of any CSV or TSV file."""

from hmmapps.table.app import adapter

__all__ = ["adapter"]
