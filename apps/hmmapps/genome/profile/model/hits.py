"""What a search finds."""

from dataclasses import dataclass

from hmmapps.genome.profile.model.alphabets import Ints
from hmmapps.genome.profile.model.family import Family


@dataclass(slots=True, eq=False)
class Domain:
    """A stretch of a sequence that aligns to a profile."""

    start: int
    """Counted from 0, on the forward strand."""
    strand: str
    """`+` or `-`, or `.` in a protein."""
    letters: str
    states: Ints
    """For each letter, twice its column, and one more if it is inserted after that column."""
    bits: float
    pvalue: float

    @property
    def end(self) -> int:
        return self.start + len(self.letters)

    @property
    def columns(self) -> tuple[int, int]:
        """Of the profile, 0-based and half-open."""
        return int(self.states[0]) // 2, int(self.states[-1]) // 2 + 1


@dataclass(slots=True, eq=False)
class Hit:
    """A protein with all its domains of one family, or one domain in DNA."""

    target: str
    length: int
    family: str
    bits: float
    bias: float
    """The bits that were taken off for composition."""
    pvalue: float
    domains: list[Domain]
    trials: float = 1
    """How many sequences or windows were searched."""

    @property
    def evalue(self) -> float:
        return self.pvalue * self.trials

    def evalue_of(self, domain: Domain) -> float:
        return domain.pvalue * self.trials


@dataclass(eq=False)
class Search:
    """The hits of some families in one database."""

    families: list[Family]
    hits: list[Hit]
    """The most significant first."""
    n_sequences: int
    inclusion: float
    """The E-value up to which a hit is believed."""

    @property
    def significant(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.evalue <= self.inclusion]

    def assignments(self) -> dict[str, str]:
        """The family of each sequence that has a significant hit."""
        return {hit.target: hit.family for hit in reversed(self.significant)}
