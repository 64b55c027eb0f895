"""The printed summary of a daily table: its last day, and statistics of each regime."""

import pandas as pd

from hmmapps import Metrics, Table, format_metrics, printable
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.data.frequency import DAYS_PER_YEAR, periods_per_year, to_local_dates
from hmmapps.regimes.formats.printing.phrases import (
    format_change,
    format_days,
    format_percent,
    format_probability,
    name_event,
    name_horizon,
    name_model,
    name_period,
)
from hmmapps.regimes.model.walk_forward.switch_probability import HORIZONS


def summarise(table: pd.DataFrame) -> str:
    today, episodes, period = table.iloc[-1], _find_episodes(table), name_period(table)
    annualised = today["volatility"] * periods_per_year(to_local_dates(table.index[-61:])) ** 0.5
    durations = episodes.loc[episodes["regime"] == today["regime"], "days"].dropna()
    switches = {name: today.get(f"p_switch_{name}") for name in HORIZONS}
    first_day = episodes["first"].iloc[0]
    is_levels = get_quantity(table) == LEVELS
    show, fall = (format_change, "a fall of ") if is_levels else (format_percent, "")
    changes = "Changes" if is_levels else "Log returns"
    facts: Metrics = {
        "regime": today["regime"],
        "probability": _format_event(table),
        "since": _format_start(episodes),
        "past episodes lasted": _format_durations(durations),
        "probability of a switch": ", ".join(
            f"{format_probability(p)} within a {name}"
            for name, p in switches.items()
            if p is not None and pd.notna(p)
        )
        or None,
        f"next {period}'s volatility": f"{show(today['volatility'])} ({show(annualised)} a year)",
    }
    tails = {"var": "value at risk", "es": "shortfall"}

    def format_tail(column: str) -> str:
        return fall + ", ".join(f"{show(today[column.format(n)])} at {n}%" for n in (95, 99))

    for key, name in tails.items():
        if f"{key}_99" in table:
            facts[f"next {period}'s {name}"] = format_tail(key + "_{}")
    if "volatility_horizon" in table:
        facts[f"over {name_horizon(table.attrs['horizon'], period)}"] = {
            "volatility": show(today["volatility_horizon"]),
            **{name: format_tail(key + "_{}_horizon") for key, name in tails.items()},
        }
    facts[f"Regimes since {first_day:%Y-%m-%d}"] = _tabulate_regimes(table, episodes, period)
    return (
        f"{printable(table.attrs['name'])} on {table.index[-1]:%Y-%m-%d}, "
        f"by the {name_model(table)}\n\n{format_metrics(facts)}\n"
        f"  {changes}, volatility and transitions are those of the {period} after each label."
    )


def describe_last_day(table: pd.DataFrame) -> str:
    episode = _find_episodes(table).iloc[-1]
    return (
        f"On {episode['last']:%Y-%m-%d} the regime is {episode['regime']}, as it has been since "
        f"{episode['first']:%Y-%m-%d}. The probability is {_format_event(table)}."
    )


def describe_bear_episodes(table: pd.DataFrame) -> str:
    bears = _find_episodes(table).query("regime == 'bear'").nlargest(3, "days").sort_values("first")
    spans = [f"{b['first']:%Y-%m} to {b['last']:%Y-%m}" for _, b in bears.iterrows()]
    return f"Longest bear episodes, as seen at the time: {', '.join(spans) or 'none'}."


def _find_episodes(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of one `regime`: its `first` and `last` date, and its calendar `days`.

    The first and last episodes are censored, so their `days` are NaN.
    """
    regime = table["regime"].dropna()
    labelled = pd.DataFrame({"regime": regime.to_numpy(), "date": to_local_dates(regime.index)})
    runs = labelled.groupby((labelled["regime"] != labelled["regime"].shift()).cumsum()).agg(
        regime=("regime", "first"), first=("date", "first"), last=("date", "last")
    )
    return runs.assign(days=(runs["first"].shift(-1) - runs["first"]).dt.days.iloc[1:])


def _tabulate_regimes(table: pd.DataFrame, episodes: pd.DataFrame, period: str) -> Table:
    labelled = table[table["regime"].notna()]
    following = labelled.shift(-1)
    years = (pd.Series(labelled.index).diff().dt.days.shift(-1) / DAYS_PER_YEAR).to_numpy()
    quantity = get_quantity(table)
    show, word = (format_change, "change") if quantity == LEVELS else (format_percent, "return")
    regimes, rows = [name for name in quantity.regimes if f"p_{name}" in table], Table()
    for name in regimes:
        in_regime = (labelled["regime"] == name).to_numpy()
        after = following[in_regime].dropna(subset="regime")
        own = episodes[episodes["regime"] == name]
        per_year = 1 / pd.Series(years[in_regime]).mean()
        row = {
            "regime": name,
            f"share of {period}s": f"{in_regime.mean():.0%}",
            "episodes": len(own),
            "median length": format_days(own["days"].median()),
            f"{word} a year": show(after[quantity.change].mean() * per_year),
            "volatility": show(after[quantity.change].std() * per_year**0.5),
        }
        for to in regimes:
            row[f"to {to}"] = f"{(after['regime'] == to).mean():.1%}" if len(after) else "n/a"
        rows.append(row)
    return rows


def _format_start(episodes: pd.DataFrame) -> str:
    episode = episodes.iloc[-1]
    age = (episode["last"] - episode["first"]).days
    note = "the first label" if len(episodes) == 1 else f"{format_days(age)} ago" if age else "new"
    return f"{episode['first']:%Y-%m-%d} ({note})"


def _format_durations(days: "pd.Series[float]") -> str:
    if days.empty:
        return "unknown: none is complete yet"
    if len(days) == 1:
        return f"{format_days(days.iloc[0])} (the only complete one)"
    return (
        f"median {format_days(days.median())}, mean {format_days(days.mean())}, "
        f"longest {format_days(days.max())} ({len(days)} episodes)"
    )


def _format_event(table: pd.DataFrame) -> str:
    """With a threshold, the label may be bear at a probability under a half."""
    today, down = table.iloc[-1], get_quantity(table).regimes[-1]
    if table.attrs.get("threshold") is not None:
        return f"{format_probability(today[f'p_{down}'])} that this is {name_event(table)}"
    probability = format_probability(today[f"p_{today['regime']}"])
    return f"{probability} that the model is in its {today['regime']} state"
