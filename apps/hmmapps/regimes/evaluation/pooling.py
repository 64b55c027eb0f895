"""The result of `evaluate` for many series: a row for each, and figures over all of them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from hmmapps import BadInputError, Metrics, Table, warn
from hmmapps.regimes.data.choices import LEVELS, get_quantity
from hmmapps.regimes.evaluation.backtest import BANDED_AVERAGE, OURS
from hmmapps.regimes.evaluation.probabilities import score_probabilities
from hmmapps.regimes.evaluation.scorecard import Scorecard, resolve_warm_up, score_table
from hmmapps.regimes.formats.recessions import Recessions

_SERIES_SHOWN = 50


def score_tables(
    tables: Iterable[pd.DataFrame],
    warm_up: int | None,
    recessions: Recessions,
    threshold: float | None,
) -> list[Scorecard]:
    """Score each table. One that is too short is named and left out."""
    cards, errors = [], []
    for table in tables:
        quantity = get_quantity(table)
        values = table[quantity.value].rename(table.attrs["name"])
        values.attrs = {"levels": quantity == LEVELS}
        try:
            unscored = resolve_warm_up(values, warm_up)
        except BadInputError as error:
            errors.append(error)
        else:
            cards.append(score_table(table, unscored, recessions, threshold))
    if not cards:
        raise errors[0]
    for each in errors:
        warn(f"left out {each}")
    return cards


def pool_scorecards(cards: Sequence[Scorecard]) -> Metrics:
    """Forecasts and probabilities are pooled over all days. Labels count once for each series."""
    days = [card["days"] for card in cards]
    forecasts = Table(
        {"forecast": name}
        | {str(key): float(np.average(own, weights=days)) for key, own in rows.items()}
        for name, rows in _gather(cards, "forecasts", "forecast")
    )
    pooled = {
        "days": sum(days),
        "log_score": forecasts[0]["log_score"],
        "series": Table(map(_summarise_series, cards), _SERIES_SHOWN),
        "forecasts": forecasts,
    }
    if "shortfall" in cards[0]:
        pooled["shortfall"] = Table(_pool_shortfall(cards))
    pooled["labels"] = Table(
        {"rule": name}
        | {f"mean_{key}": _to_float(rows[key].mean()) for key in rows if "accuracy" in str(key)}
        | {"median_switches_a_year": _to_float(rows["switches_a_year"].median())}
        for name, rows in _gather(cards, "labels", "rule")
    )
    if outcomes := [card.outcomes for card in cards if card.outcomes is not None]:
        pooled |= score_probabilities(*map(np.concatenate, zip(*outcomes, strict=True)))
    return pooled


def _gather(cards: Sequence[Scorecard], table: str, key: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each row of one of the cards' tables, its name and its figures for every series."""
    rows = pd.DataFrame([row for card in cards for row in card[table]])
    for name, own in rows.groupby(key, sort=False):
        yield str(name), own.drop(columns=key).astype(float)


def _pool_shortfall(cards: Sequence[Scorecard]) -> Iterator[Metrics]:
    """Only the ratio is pooled, since the series' losses differ in size."""
    for name, rows in _gather(cards, "shortfall", "forecast"):
        days = rows["days_beyond_var"].sum()
        total = (rows["loss_over_forecast"] * rows["days_beyond_var"]).sum()
        ratio = float(total / days) if days else None
        yield {"forecast": name, "days_beyond_var": int(days), "loss_over_forecast": ratio}


def _summarise_series(card: Scorecard) -> Metrics:
    labels = {row["rule"]: row for row in card["labels"]}
    row = {key: card[key] for key in ("series", "days", "log_score")}
    row["beyond_var_99"] = card["forecasts"][0]["beyond_var_99"]
    if "probabilities" in card:
        row["brier_score"] = card["probabilities"][0]["brier_score"]
    if BANDED_AVERAGE in labels:
        row["balanced_accuracy"] = labels[OURS]["balanced_accuracy"]
        row["banded_average's"] = labels[BANDED_AVERAGE]["balanced_accuracy"]
    return row | {"switches_a_year": labels[OURS]["switches_a_year"]}


def _to_float(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
