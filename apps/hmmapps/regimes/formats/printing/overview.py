"""The last day of each of many series: as a printed table, and as figures for JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hmmapps import Metrics, Table, format_metrics
from hmmapps.console.user_text import shorten
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.formats.printing import phrases
from hmmapps.regimes.model.risk import RISK_NAMES

MAX_IN_COVARIANCES = 8
_MAX_NAME_LENGTH = 40


def collect_figures(tables: Sequence[pd.DataFrame]) -> Metrics:
    """The model's options, a row for each series and, for a joint model, its covariances."""
    attrs = tables[0].attrs
    figures = {name: attrs.get(name) for name in ("method", "joint", "threshold", "horizon")}
    figures["series"] = Table(map(_read_last_day, tables))
    if covariances := _get_covariances(tables):
        figures["covariances"] = {name: own.to_dict() for name, own in covariances.items()}
    return figures


def tabulate(tables: Sequence[pd.DataFrame]) -> str:
    """The table that stands in for many summaries."""
    first, days = tables[0], list(map(_read_last_day, tables))
    quantity, periods = get_quantity(first), {phrases.name_period(table) for table in tables}
    show = phrases.format_change if quantity == LEVELS else phrases.format_percent
    period, p_down = periods.pop() if len(periods) == 1 else "step", f"p_{quantity.regimes[-1]}"
    today, ahead = [], []
    for day in days:
        name = {"series": shorten(day["series"], _MAX_NAME_LENGTH)}
        today.append(
            name
            | {key: day[key] for key in ("date", "regime")}
            | {p_down: phrases.format_probability(day[p_down]), "since": day["since"]}
            | {key: show(day[key]) for key in RISK_NAMES if key in day}
        )
        ahead.append(
            name | {k: show(day[f"{k}_horizon"]) for k in RISK_NAMES if f"{k}_horizon" in day}
        )
    title = f"{len(days):,} series, by the {phrases.name_model(first)}"
    blocks = [_format_rows(title, today, {p_down, *RISK_NAMES})]
    notes = [
        f"p {quantity.regimes[-1]} is the probability of {phrases.name_event(first)}.",
        f"Volatility, value at risk (var) and expected shortfall (es) are of the next {period}'s "
        f"{quantity.change.replace('_', ' ')}.",
    ]
    if first.attrs.get("joint"):
        notes.insert(1, "The regime and its probability are those of all the series together.")
    blocks[0] += "".join(f"\n  {note}" for note in notes)
    if len(ahead[0]) > 1:
        title = f"Over {phrases.name_horizon(first.attrs['horizon'], period)}"
        blocks.append(_format_rows(title, ahead, set(RISK_NAMES)))
    for regime, covariance in _get_covariances(tables).items():
        if len(covariance) <= MAX_IN_COVARIANCES:
            title = f"In the {regime} regime: one {period}'s volatility, and correlations"
            rows = list(_tabulate_covariance(covariance, show))
            blocks.append(_format_rows(title, rows, set(rows[0]) - {"series"}))
    return "\n\n".join(blocks)


def _read_last_day(table: pd.DataFrame) -> Metrics:
    last = dict(zip(table.columns, table.iloc[-1].tolist(), strict=True))
    start = np.flatnonzero((table["regime"] != last["regime"]).to_numpy(bool, na_value=True))[-1]
    row = {
        "series": table.attrs["name"],
        "date": table.index[-1],
        "regime": last["regime"],
        "since": table.index[start + 1],
    }
    return {name: _to_plain(value) for name, value in (row | last).items()}


def _to_plain(value: Any) -> Any:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    return np.nan if pd.isna(value) else value


def _get_covariances(tables: Sequence[pd.DataFrame]) -> dict[str, pd.DataFrame]:
    found = tables[0].attrs.get("covariances") or {}
    return {regime: pd.DataFrame(matrix) for regime, matrix in found.items()}


def _tabulate_covariance(
    covariance: pd.DataFrame, show: Callable[[float], str]
) -> Iterator[Metrics]:
    """The columns are numbered, since names may be long."""
    volatilities = np.sqrt(np.diag(covariance))
    with np.errstate(all="ignore"):
        correlations = covariance.to_numpy() / np.outer(volatilities, volatilities)
    for n, name in enumerate(covariance.index):
        yield {
            "series": f"{n + 1} {shorten(str(name), _MAX_NAME_LENGTH)}",
            "volatility": show(volatilities[n]),
        } | {
            f"with {k}": f"{value:.2f}" if np.isfinite(value) else "n/a"
            for k, value in enumerate(correlations[n], 1)
        }


def _format_rows(title: str, rows: Sequence[Mapping[str, str]], numeric: set[str]) -> str:
    """Align the numeric columns on the right. They are text already, with their units."""
    widths = {
        key: max(len(key), *(len(row.get(key, "n/a")) for row in rows)) if key in numeric else 0
        for key in rows[0]
    }
    padded = (
        {key.rjust(width): row.get(key, "n/a").rjust(width) for key, width in widths.items()}
        for row in rows
    )
    return format_metrics({title: Table(padded)})
