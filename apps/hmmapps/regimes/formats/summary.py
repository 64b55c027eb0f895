"""The printed summary of a daily table: its last day, and statistics of each regime."""

import pandas as pd

from hmmapps import Metrics, Table, format_metrics, printable
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.data.frequency import DAYS_PER_YEAR, periods_per_year, to_local_dates
from hmmapps.regimes.model.walk_forward.switch_probability import HORIZONS

_PERIOD_DAYS = {"day": 1.0, "week": 7.0, "month": DAYS_PER_YEAR / 12, "quarter": DAYS_PER_YEAR / 4}


def summarise(table: pd.DataFrame) -> str:
    today, episodes = table.iloc[-1], _find_episodes(table)
    interval = pd.Series(table.index[-61:]).diff().dt.days.median()
    period = next((name for name, n in _PERIOD_DAYS.items() if abs(interval / n - 1) < 0.2), "step")
    annualised = today["volatility"] * periods_per_year(to_local_dates(table.index[-61:])) ** 0.5
    durations = episodes.loc[episodes["regime"] == today["regime"], "days"].dropna()
    switches = {name: today[f"p_switch_{name}"] for name in HORIZONS}
    probability = _format_probability(today[f"p_{today['regime']}"])
    first_day = episodes["first"].iloc[0]
    is_levels = get_quantity(table) == LEVELS
    show, fall = (_format_change, "a fall of ") if is_levels else (_format_percent, "")
    changes = "Changes" if is_levels else "Log returns"
    facts: Metrics = {
        "regime": f"{today['regime']}, probability {probability}",
        "since": _format_start(episodes),
        "past episodes lasted": _format_durations(durations),
        "probability of a switch": ", ".join(
            f"{_format_probability(p)} within a {name}"
            for name, p in switches.items()
            if pd.notna(p)
        )
        or None,
        f"next {period}'s volatility": (f"{show(today['volatility'])} ({show(annualised)} a year)"),
        f"next {period}'s value at risk": (
            f"{fall}{show(today['var_95'])} at 95%, {show(today['var_99'])} at 99%"
        ),
        f"Regimes since {first_day:%Y-%m-%d}": _tabulate_regimes(table, episodes, period),
    }
    model = f"{'joint ' if table.attrs['joint'] else ''}{table.attrs['method']} model"
    if indicators := table.attrs["indicators"]:
        model += f", with covariates {printable(', '.join(indicators))}"
    return (
        f"{printable(table.attrs['name'])} on {table.index[-1]:%Y-%m-%d}, by the {model}\n\n"
        f"{format_metrics(facts)}\n"
        f"  {changes}, volatility and transitions are those of the {period} after each label."
    )


def describe_last_day(table: pd.DataFrame) -> str:
    episode = _find_episodes(table).iloc[-1]
    probability = _format_probability(table[f"p_{episode['regime']}"].iloc[-1])
    return (
        f"On {episode['last']:%Y-%m-%d} the regime is {episode['regime']} "
        f"(probability {probability}), as it has been since {episode['first']:%Y-%m-%d}."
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
    show, word = (_format_change, "change") if quantity == LEVELS else (_format_percent, "return")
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
            "median length": _format_days(own["days"].median()),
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
    note = "the first label" if len(episodes) == 1 else f"{_format_days(age)} ago" if age else "new"
    return f"{episode['first']:%Y-%m-%d} ({note})"


def _format_durations(days: "pd.Series[float]") -> str:
    if days.empty:
        return "unknown: none is complete yet"
    if len(days) == 1:
        return f"{_format_days(days.iloc[0])} (the only complete one)"
    return (
        f"median {_format_days(days.median())}, mean {_format_days(days.mean())}, "
        f"longest {_format_days(days.max())} ({len(days)} episodes)"
    )


def _format_days(days: float) -> str:
    if pd.isna(days):
        return "n/a"
    if days < 100:
        return "1 day" if round(days) == 1 else f"{days:.0f} days"
    years = days / DAYS_PER_YEAR
    return f"{12 * years:.0f} months" if years < 2 else f"{years:.1f} years"


def _format_probability(probability: float) -> str:
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def _format_change(change: float) -> str:
    if pd.isna(change):
        return "n/a"
    return f"{change:,.0f}" if abs(change) >= 100 else f"{change:#.3g}"


def _format_percent(percent: float) -> str:
    if pd.isna(percent):
        return "n/a"
    return f"{percent:.{1 if abs(percent) >= 10 else 2 if abs(percent) >= 0.1 else 4}f}%"
