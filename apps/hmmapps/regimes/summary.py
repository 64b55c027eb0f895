"""What was read, in a few words."""

import pandas as pd

from hmmapps.regimes.reading.quotes import Quotes


def describe_quotes(quotes: Quotes, prices: "pd.Series[float]") -> str:
    text = (
        f"{len(prices):,} prices from the column {prices.name!r}, "
        f"{prices.index[0]:%Y-%m-%d} to {prices.index[-1]:%Y-%m-%d}"
    )
    if quotes.kind not in (None, "prices"):
        text += f", compounded from {quotes.kind}"
    if missing := quotes.values.isna().sum():
        text += f"; rows without a value: {missing:,}"
    return text
