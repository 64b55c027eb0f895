"""The results of a search: hits and their domains."""

from dataclasses import dataclass

from hmmapps.genome.profile.data.alphabets import Ints
from hmmapps.genome.profile.data.family import Family


@dataclass(slots=True, eq=False)
class Domain:
    """A segment of a target sequence that aligns to a profile.

    Attributes:
        start: Its first position, counted from 0 on the forward strand.
        strand: `+` or `-`, or `.` in a protein.
        letters: The aligned residues, as read on that strand.
        states: Shape (len(letters),). The Viterbi path: `2 * k` for the match state of column `k`,
            and `2 * k + 1` for the insert state after it.
        bits: Its bit score, as if it were the target's only domain.
        pvalue: The P-value of that score.
    """

    start: int
    strand: str
    letters: str
    states: Ints
    bits: float
    pvalue: float

    @property
    def end(self) -> int:
        """One past its last position, on the forward strand."""
        return self.start + len(self.letters)

    @property
    def columns(self) -> tuple[int, int]:
        """The range of the profile's columns that it covers, 0-based and half-open."""
        return int(self.states[0]) // 2, int(self.states[-1]) // 2 + 1


@dataclass(slots=True, eq=False)
class Hit:
    """A protein with all its domains of one family, or a single domain in DNA.

    Attributes:
        target: The sequence's name.
        length: The sequence's length.
        family: The profile's name.
        bits: The forward bit score, after the null2 bias correction.
        bias: The bits that this correction subtracted for a biased composition.
        pvalue: The probability that a random sequence scores as high.
        domains: The domains, in order of position.
        database_size: The number of proteins or DNA windows searched, which HMMER calls Z.
    """

    target: str
    length: int
    family: str
    bits: float
    bias: float
    pvalue: float
    domains: list[Domain]
    database_size: float = 1

    @property
    def evalue(self) -> float:
        """The expected number of random hits that score as high, in a database of this size."""
        return self.pvalue * self.database_size

    def domain_evalue(self, domain: Domain) -> float:
        """Return the E-value of one of the hit's domains, as if it were the only one."""
        return domain.pvalue * self.database_size


@dataclass(eq=False)
class Search:
    """The hits of one or more profiles in one database.

    Attributes:
        families: The profiles.
        hits: The hits within the reporting threshold, lowest E-value first.
        n_sequences: The number of sequences searched.
        inclusion: The inclusion threshold: the highest E-value of a significant hit.
    """

    families: list[Family]
    hits: list[Hit]
    n_sequences: int
    inclusion: float

    @property
    def significant(self) -> list[Hit]:
        """The hits within the inclusion threshold."""
        return [hit for hit in self.hits if hit.evalue <= self.inclusion]

    def assignments(self) -> dict[str, str]:
        """Map each sequence that has a significant hit to the name of its best family."""
        return {hit.target: hit.family for hit in reversed(self.significant)}
