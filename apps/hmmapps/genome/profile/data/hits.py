"""The results of a search: hits and their domains."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.family import Families, ProfileHeader
from hmmcore.arrays import Ints


@dataclass(slots=True, eq=False)
class Domain:
    """A segment of a target sequence that aligns to a profile.

    Attributes:
        start: Its first position, counted from 0 on the forward strand.
        strand: `+` or `-`, or `.` in a protein.
        letters: The aligned residues, as read on that strand.
        states: Shape (len(letters),). The alignment with the highest expected accuracy: `2 * k`
            for the match state of column `k`, and `2 * k + 1` for the insert state after it.
        bits: Its bit score, as if it were the target's only domain.
        pvalue: The P-value of that score. In DNA, of the score before its shift to nhmmer's scale.
        bias: The bits that the null2 correction subtracted from it.
        envelope: The start and end of the segment that was scored, which holds the aligned one.
        accuracy: The mean posterior probability of the envelope's residues in this alignment.
    """

    start: int
    strand: str
    letters: str
    states: Ints
    bits: float
    pvalue: float
    bias: float
    envelope: tuple[int, int]
    accuracy: float

    @property
    def end(self) -> int:
        """One past its last position, on the forward strand."""
        return self.start + len(self.letters)

    @property
    def columns(self) -> tuple[int, int]:
        """The range of the profile's columns that it covers, 0-based and half-open."""
        return int(self.states[0]) // 2, int(self.states[-1]) // 2 + 1

    def orient(self, start: int, end: int) -> tuple[int, int]:
        """Return a segment's first and last position as HMMER does: from 1, along the strand."""
        return (end, start + 1) if self.strand == "-" else (start + 1, end)


class DomainCounts(NamedTuple):
    """How a target's domains were found.

    Attributes:
        expected: The posterior mean of their number.
        regions: The stretches that probably hold any.
        clustered: The regions that may hold several, and were split by sampling.
        overlaps: The envelopes that overlap the one before.
        envelopes: The domains that were scored, reported or not.
    """

    expected: float
    regions: int
    clustered: int
    overlaps: int
    envelopes: int


@dataclass(slots=True, eq=False)
class Hit:
    """A protein with all its domains of one family, or a single domain in DNA.

    Attributes:
        target: The sequence's name.
        length: The sequence's length.
        description: The rest of the sequence's header.
        profile: The profile's name, accession, description and length.
        bits: The forward bit score, after the null2 bias correction.
        bias: The bits that this correction subtracted for a biased composition.
        pvalue: The probability that a random sequence scores as high.
        domains: The domains that reach their threshold, in order of position. With a threshold in
            bits there may be none.
        best: The best domain, even if it is below that threshold.
        counts: How the domains were found.
        database_size: The number of proteins or DNA windows searched, which HMMER calls Z.
        assigned: The family with the best significant hit to this protein, or to this locus of DNA.
            It is empty if there is none.
    """

    target: str
    length: int
    description: str
    profile: ProfileHeader
    bits: float
    bias: float
    pvalue: float
    domains: list[Domain]
    best: Domain
    counts: DomainCounts
    database_size: float = 1
    assigned: str = ""

    @property
    def family(self) -> str:
        """The profile's name."""
        return self.profile.name

    @property
    def evalue(self) -> float:
        """The expected number of random hits that score as high, in a database of this size."""
        return self.pvalue * self.database_size

    def domain_evalue(self, domain: Domain) -> float:
        """Return the E-value of one of the hit's domains, as if it were the only one."""
        return domain.pvalue * self.database_size


class AlignedSequence(NamedTuple):
    """A sequence, or a part of one, as a row of an alignment.

    Attributes:
        name: The row's name.
        letters: The residues that are aligned to the profile.
        states: Their states, as in `Domain`.
        flanks: The residues before and after them.
    """

    name: str
    letters: str
    states: Ints
    flanks: tuple[str, str] = "", ""


@dataclass(eq=False)
class Search:
    """The hits of one or more profiles in one database.

    Attributes:
        families: The profiles. If they were given as a file, iterating reads it again.
        alphabet: Protein or DNA.
        hits: The hits within the reporting threshold, lowest E-value first.
        n_sequences: The number of sequences searched.
        inclusion: The inclusion threshold: the highest E-value of a significant hit. With the
            profiles' own cutoffs it is infinite, as every hit is significant.
        aligned: With `align_all`, every sequence's alignment to the profile.
    """

    families: Families
    alphabet: Alphabet
    hits: list[Hit]
    n_sequences: int
    inclusion: float
    aligned: dict[ProfileHeader, list[AlignedSequence]] = field(default_factory=dict)

    @property
    def significant(self) -> list[Hit]:
        """The hits within the inclusion threshold."""
        return [hit for hit in self.hits if hit.evalue <= self.inclusion]

    def include_domains(self, hit: Hit) -> list[Domain]:
        """Return a hit's significant domains."""
        if hit.evalue > self.inclusion:
            return []
        # The target is known to be a member, so a domain's P-value is its conditional E-value.
        return [d for d in hit.domains if d is hit.best or d.pvalue <= self.inclusion]

    def assignments(self) -> dict[str, str]:
        """Map each sequence that has a significant hit to the name of its best family."""
        return {hit.target: hit.family for hit in reversed(self.significant)}
