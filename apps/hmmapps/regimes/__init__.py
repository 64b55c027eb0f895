"""Bull and bear markets, labelled without looking ahead: `hmm regimes`."""

import os
from typing import TYPE_CHECKING, Any

from hmmapps import BadInputError
from hmmapps.regimes.app import RegimesAdapter

if TYPE_CHECKING:
    import pandas as pd

    from hmmapps.regimes.model.regime_model import RegimeModel

adapter = RegimesAdapter()

__all__ = ["adapter", "label", "update"]


def label(*prices: Any, **options: Any) -> "pd.DataFrame":
    """The daily table, with a `series` column if there are several.

    The inputs and options are those of `adapter.label`.
    """
    from hmmapps.regimes.formats.writing import as_one

    return as_one(adapter.label(*prices, **options))


def update(
    table: "pd.DataFrame",
    prices: Any,
    model: "RegimeModel | str | os.PathLike[str]",
    indicators: Any = None,
) -> "pd.DataFrame":
    """The table with rows for new days, as `label` with that model would give them.

    `prices` is a Series, or a dict from dates to prices; for several series, a DataFrame.
    A model that has `indicators` needs their whole history again.
    """
    from hmmapps.regimes.formats.indicators import read_indicators
    from hmmapps.regimes.model.updating import updated

    saved = adapter.load(model) if isinstance(model, str | os.PathLike) else model
    if saved is None:
        raise BadInputError("give a model; `adapter.train` makes one")
    return updated(table, prices, saved, read_indicators(indicators))
