"""What was read and what was found, in a few words."""

import pandas as pd

from hmmapps.regimes.reading.quotes import Quotes


def spells(table: pd.DataFrame) -> pd.DataFrame:
    """Each run of one regime: `regime`, its `first` and `last` date, and its number of `rows`."""
    labelled = table["regime"].dropna().reset_index()
    runs = labelled.groupby((labelled["regime"] != labelled["regime"].shift()).cumsum())
    return runs.agg(
        regime=("regime", "first"),
        first=("date", "first"),
        last=("date", "last"),
        rows=("date", "size"),
    )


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


def describe_today(table: pd.DataFrame) -> str:
    spell, p_bear = spells(table).iloc[-1], table["p_bear"].iloc[-1]
    probability = max(p_bear, 1 - p_bear)
    odds = "over 99%" if probability > 0.99 else f"{probability:.0%}"
    return (
        f"On {spell['last']:%Y-%m-%d} the regime is {spell['regime']} (probability {odds}), "
        f"as it has been since {spell['first']:%Y-%m-%d}."
    )


def describe_bears(table: pd.DataFrame) -> str:
    bears = spells(table).query("regime == 'bear'").nlargest(3, "rows").sort_values("first")
    spans = [f"{b['first']:%Y-%m} to {b['last']:%Y-%m}" for _, b in bears.iterrows()]
    return f"Longest bear spells, as seen at the time: {', '.join(spans) or 'none'}."
