"""Which series to read, and what their values are. `hmm --help` imports this module."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pandas import DataFrame, Series

ValueKind = Literal["prices", "levels", "returns", "percent-returns", "log-returns"]
RETURN_KINDS = ("returns", "percent-returns", "log-returns")


@dataclass(frozen=True)
class Quantity:
    """What is modelled: prices by their log returns, or levels, such as yields, by their changes.

    Attributes:
        value: The daily table's column of values.
        change: Its column of their changes, which the forecasts are for.
        regimes: The regimes' names, from the upward one to the downward one.
    """

    value: str
    change: str
    regimes: tuple[str, str, str]


PRICES = Quantity("price", "log_return", ("bull", "choppy", "bear"))
LEVELS = Quantity("level", "change", ("rising", "choppy", "falling"))


def get_quantity(data: "Series[float] | DataFrame") -> Quantity:
    """A checked series has it in `attrs`, and a daily table shows it by its columns."""
    is_levels = LEVELS.value in data if data.ndim == 2 else data.attrs.get("levels")
    return LEVELS if is_levels else PRICES


@dataclass(frozen=True)
class Selection:
    """The options of the same names, which files and DataFrames share."""

    column: str | Sequence[str] | None = None
    all_columns: bool = False
    series: str | None = None
    values: ValueKind | None = None
    start: str | None = None
    end: str | None = None
    drop_nonpositive: bool = False
