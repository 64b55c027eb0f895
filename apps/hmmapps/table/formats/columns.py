"""What each column is for. A model remembers this, by the columns' names."""

from dataclasses import dataclass, field, replace
from typing import Self

MOST_FEATURES = 200
MOST_CATEGORIES = 1000


@dataclass(frozen=True)
class Columns:
    numeric: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    sequence: list[str] = field(default_factory=list)
    labels: str | None = None
    time: str | None = None
    ignored: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not all(isinstance(name, str) for name in self.features + self.others):
            raise ValueError("its columns' names are not text")

    @property
    def features(self) -> list[str]:
        """In the order of an observation's values."""
        return self.numeric + self.counts + self.categorical

    @property
    def others(self) -> list[str]:
        return self.sequence + self.ignored + list(filter(None, [self.labels, self.time]))

    def overruled(self, given: "Columns") -> Self:
        """With the columns that the user names for a new table. Features cannot change."""
        kept = [name for name in self.sequence if name not in given.ignored]
        return replace(
            self,
            sequence=given.sequence or kept,
            labels=given.labels or self.labels,
            time=given.time or (None if self.time in given.ignored else self.time),
            ignored=self.ignored + given.ignored,
        )
