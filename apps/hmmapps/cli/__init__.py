"""The `hmm` command."""

from hmmapps.cli.program import main

__all__ = ["main"]
