"""The role of each column. A model stores these by the columns' names."""

from dataclasses import dataclass, field, replace
from typing import Self

MAX_FEATURES = 200
MAX_CATEGORIES = 1000

Categories = list[list[str]]
"""The values of each categorical feature, in the order of their codes."""


@dataclass(frozen=True)
class Columns:
    """The names of a table's columns, by role.

    Attributes:
        numeric: Features with Gaussian emissions.
        counts: Features with Poisson emissions.
        categorical: Features with categorical emissions.
        sequence: The columns whose values identify a sequence.
        labels: The column of known labels.
        time: The column by which each sequence is sorted.
        ignored: Columns for which no role is guessed.
    """

    numeric: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    sequence: list[str] = field(default_factory=list)
    labels: str | None = None
    time: str | None = None
    ignored: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        optional = [name for name in (self.labels, self.time) if name is not None]
        if not all(isinstance(name, str) for name in self.features + self.others + optional):
            raise ValueError("its columns' names are not text")

    @property
    def features(self) -> list[str]:
        """The features, in the order of an observation's values."""
        return self.numeric + self.counts + self.categorical

    @property
    def annotations(self) -> list[str]:
        """The columns that are read but not modelled: ids of sequences, labels and times."""
        return self.sequence + list(filter(None, [self.labels, self.time]))

    @property
    def others(self) -> list[str]:
        """All the named columns that are not features."""
        return self.sequence + self.ignored + list(filter(None, [self.labels, self.time]))

    def override(self, given: "Columns") -> Self:
        """Apply the roles that the user gives for a new table. Features cannot change."""
        kept = [name for name in self.sequence if name not in given.ignored]
        return replace(
            self,
            sequence=given.sequence or kept,
            labels=given.labels or self.labels,
            time=given.time or (None if self.time in given.ignored else self.time),
            ignored=self.ignored + given.ignored,
        )
