"""Encodes the covariates: a number as it is, and text as a flag for each value but the first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hmmapps import BadInputError, warn
from hmmapps.io.tables.cells import Cells
from hmmapps.table.data.encoding import collect_categories, encode_categories, read_numbers
from hmmapps.table.data.families import REALS
from hmmapps.table.data.order import Order
from hmmcore.arrays import Floats

MAX_INPUTS = 50


@dataclass(frozen=True)
class Covariates:
    """How some columns become a model's inputs.

    Attributes:
        levels: For each column, its values if they are text, or else none.
        on_arrival: Whether a row drives the transition into it, and not the one out of it.
    """

    levels: dict[str, list[str]]
    on_arrival: bool = False

    @classmethod
    def collect(cls, tables: list[Cells], names: list[str], on_arrival: bool) -> Self:
        first = tables[0]
        texts = [name for name in names if first.kind(first.sheet.index(name)) == "text"]
        levels = {name: collect_categories(tables, name) if name in texts else [] for name in names}
        for name in [name for name in texts if len(levels[name]) == 1]:
            raise BadInputError(f"the covariate {name!r} is constant")
        if len((covariates := cls(levels, on_arrival)).names) > MAX_INPUTS:
            cause = (
                f"the covariates need {len(covariates.names)} slopes, one for each value of text"
            )
            raise BadInputError(f"{cause}, but a model takes up to {MAX_INPUTS}")
        return covariates

    @property
    def names(self) -> list[str]:
        """A name for each input."""
        named = self.levels.items()
        return [n for name, texts in named for n in [f"{name}={t}" for t in texts[1:]] or [name]]

    def encode(self, cells: Cells, order: Order) -> Floats | None:
        """The inputs (steps, any) in the order of the steps, or None if there are no covariates."""
        inputs = []
        for name, texts in self.levels.items():
            if texts:
                codes = _fill(cells, name, encode_categories(cells, name, texts), order)
                inputs.append(codes[:, None] == np.arange(1, len(texts)))
            else:
                inputs.append(_fill(cells, name, read_numbers(cells, name, REALS), order))
        if not inputs:
            return None
        table = np.column_stack(inputs).astype(np.float64)
        if self.on_arrival:  # A sequence's last row drives nothing.
            following = np.arange(1, len(table) + 1)
            following[order.lengths.cumsum() - 1] -= 1
            return table[following]
        return table


def _fill(cells: Cells, name: str, values: Floats, order: Order) -> Floats:
    """Put the values in order, and fill each gap from its own sequence if that has any value."""
    column = pd.Series(order.arrange(values))
    if not (gaps := column.isna()).any():
        return np.asarray(column, np.float64)
    if gaps.all():
        raise cells.sheet.error(f"the covariate {name!r} has no values")
    warn(
        f"{cells.sheet.name}: the covariate {name!r} is missing in {gaps.sum():,} rows, "
        "which take the value before them, or else the next"
    )
    sequences = np.arange(len(order.lengths)).repeat(order.lengths)
    filled = column.groupby(sequences).ffill().groupby(sequences).bfill()
    return np.asarray(filled.fillna(column.quantile(0.5, interpolation="lower")), np.float64)
