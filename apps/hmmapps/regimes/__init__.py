"""Bull and bear markets, labelled without look-ahead: `hmm regimes`."""

from hmmapps.regimes.app import adapter, label, simulate, update

__all__ = ["adapter", "label", "simulate", "update"]
