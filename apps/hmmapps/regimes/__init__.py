"""Bull and bear markets, labelled without looking ahead: `hmm regimes`."""

from typing import TYPE_CHECKING, Any

from hmmapps.regimes.app import RegimesAdapter

if TYPE_CHECKING:
    import pandas as pd

adapter = RegimesAdapter()

__all__ = ["adapter", "label"]


def label(prices: Any, **options: Any) -> "pd.DataFrame":
    """The daily table of one Series or file. The options are those of `adapter.label`."""
    return adapter.label(prices, **options)[0]
