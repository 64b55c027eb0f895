"""What a daily table says about its last day, and about its regimes."""

import pandas as pd

from hmmapps import Metrics, Table, format_metrics, printable
from hmmapps.regimes.formats.frequency import DAYS_A_YEAR, yearly_steps
from hmmapps.regimes.formats.quotes import local_days
from hmmapps.regimes.model.odds import HORIZONS

REGIMES = ("bull", "choppy", "bear")

_PERIODS = {"day": 1.0, "week": 7.0, "month": DAYS_A_YEAR / 12, "quarter": DAYS_A_YEAR / 4}


def summary(table: pd.DataFrame) -> str:
    today, runs = table.iloc[-1], spells(table)
    recent = pd.Series(table.index[-61:]).diff().dt.days
    step = next(
        (name for name, n in _PERIODS.items() if abs(recent.median() / n - 1) < 0.2), "step"
    )
    yearly = today["volatility"] * yearly_steps(local_days(table.index[-61:])) ** 0.5
    ended = runs.loc[runs["regime"] == today["regime"], "days"].dropna()
    odds = {name: today[f"p_switch_{name}"] for name in HORIZONS}
    facts: Metrics = {
        "regime": f"{today['regime']}, probability {_chance(today['p_' + today['regime']])}",
        "since": _since(runs),
        "such spells last": _durations(ended),
        "odds of a switch": ", ".join(
            f"{_chance(p)} within a {name}" for name, p in odds.items() if pd.notna(p)
        )
        or None,
        f"next {step}'s volatility": f"{_size(today['volatility'])} ({_size(yearly)} a year)",
        f"next {step}'s value at risk": (
            f"{_size(today['var_95'])} at 95%, {_size(today['var_99'])} at 99%"
        ),
        f"Regimes since {runs['first'].iloc[0]:%Y-%m-%d}": _statistics(table, runs, step),
    }
    model = f"{'joint ' if table.attrs['joint'] else ''}{table.attrs['method']} model"
    if drivers := table.attrs["indicators"]:
        model += f", driven by {printable(', '.join(drivers))}"
    return (
        f"{printable(table.attrs['name'])} on {table.index[-1]:%Y-%m-%d}, by the {model}\n\n"
        f"{format_metrics(facts)}\n"
        f"  Log returns, volatility and moves are those of the {step} after each label."
    )


def spells(table: pd.DataFrame) -> pd.DataFrame:
    """Each run of one regime: its `first` and `last` date, and its length in calendar `days`.

    The first run may have begun earlier and the last goes on, so those two have no length.
    """
    regime = table["regime"].dropna()
    labelled = pd.DataFrame({"regime": regime.to_numpy(), "date": local_days(regime.index)})
    runs = labelled.groupby((labelled["regime"] != labelled["regime"].shift()).cumsum()).agg(
        regime=("regime", "first"), first=("date", "first"), last=("date", "last")
    )
    return runs.assign(days=(runs["first"].shift(-1) - runs["first"]).dt.days.iloc[1:])


def describe_today(table: pd.DataFrame) -> str:
    spell = spells(table).iloc[-1]
    probability = _chance(table[f"p_{spell['regime']}"].iloc[-1])
    return (
        f"On {spell['last']:%Y-%m-%d} the regime is {spell['regime']} (probability {probability}), "
        f"as it has been since {spell['first']:%Y-%m-%d}."
    )


def describe_bears(table: pd.DataFrame) -> str:
    bears = spells(table).query("regime == 'bear'").nlargest(3, "days").sort_values("first")
    spans = [f"{b['first']:%Y-%m} to {b['last']:%Y-%m}" for _, b in bears.iterrows()]
    return f"Longest bear spells, as seen at the time: {', '.join(spans) or 'none'}."


def _statistics(table: pd.DataFrame, runs: pd.DataFrame, step: str) -> Table:
    labelled = table[table["regime"].notna()]
    following = labelled.shift(-1)
    years = (pd.Series(labelled.index).diff().dt.days.shift(-1) / DAYS_A_YEAR).to_numpy()
    regimes, rows = [name for name in REGIMES if f"p_{name}" in table], Table()
    for name in regimes:
        is_it = (labelled["regime"] == name).to_numpy()
        after, own = following[is_it].dropna(subset="regime"), runs[runs["regime"] == name]
        steps_a_year = 1 / pd.Series(years[is_it]).mean()
        row = {
            "regime": name,
            f"share of {step}s": f"{is_it.mean():.0%}",
            "spells": len(own),
            "median spell": _span(own["days"].median()),
            "return a year": _size(after["log_return"].mean() * steps_a_year),
            "volatility": _size(after["log_return"].std() * steps_a_year**0.5),
        }
        moves = {f"to {to}": (after["regime"] == to).mean() for to in regimes}
        rows.append(row | {to: f"{p:.1%}" if len(after) else "n/a" for to, p in moves.items()})
    return rows


def _since(runs: pd.DataFrame) -> str:
    spell = runs.iloc[-1]
    age = (spell["last"] - spell["first"]).days
    note = "the first label" if len(runs) == 1 else f"{_span(age)} ago" if age else "new"
    return f"{spell['first']:%Y-%m-%d} ({note})"


def _durations(days: "pd.Series[float]") -> str:
    if len(days) < 2:
        return (
            f"{_span(days.iloc[0])} (the only whole one)"
            if len(days)
            else "unknown: no whole one yet"
        )
    return (
        f"{_span(days.median())} at the median, {_span(days.mean())} on average, "
        f"{_span(days.max())} at most ({len(days)} spells)"
    )


def _span(days: float) -> str:
    if pd.isna(days):
        return "n/a"
    if days < 100:
        return "1 day" if round(days) == 1 else f"{days:.0f} days"
    years = days / DAYS_A_YEAR
    return f"{12 * years:.0f} months" if years < 2 else f"{years:.1f} years"


def _chance(probability: float) -> str:
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _size(percent: float) -> str:
    if pd.isna(percent):
        return "n/a"
    return f"{percent:.{1 if abs(percent) >= 10 else 2 if abs(percent) >= 0.1 else 4}f}%"
