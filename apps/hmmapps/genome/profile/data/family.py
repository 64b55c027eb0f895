"""A family's profile HMM, with the parameters of its E-values."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from hmmapps import Metrics, Table
from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmcore.arrays import Floats

MAX_COLUMNS = 100_000  # as in HMMER
BLOCK_COLUMNS = 1 << 14  # of the profiles that are stored, and searched, together

# The transitions between match (M), insert (I) and delete (D) states, in HMMER's order.
N_TRANSITIONS = 7
MM, MI, MD, IM, II, DM, DD = range(N_TRANSITIONS)
TRANSITION_GROUPS = slice(MM, IM), slice(IM, DM), slice(DM, None)  # out of M, I and D

# HMMER's header lines.
CUTOFF_TAGS = "GA", "TC", "NC"
NOTE_TAGS = "ACC", "DESC", "MAXL", "ALPH", "NSEQ", "EFFN", *CUTOFF_TAGS
RNA_NOTE = {"ALPH": "RNA"}  # RNA is searched as DNA, and differs only in how it is written.
STATS_KINDS = "MSV", "VITERBI", "FORWARD"

_LONGER_THAN_MAXL = 1e-7  # the probability that HMMER allows
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?")


class Tail(NamedTuple):
    """The distribution of one kind of bit score on random sequences.

    Attributes:
        location: The Gumbel location mu, or for forward scores the exponential tail's offset tau.
        slope: The rate lambda, per bit.
    """

    location: float
    slope: float

    @property
    def is_valid(self) -> bool:
        return abs(self.location) < 1000 and 0 < self.slope < 100


class EvalueParameters(NamedTuple):
    """The distributions on the three STATS lines of a HMMER file.

    Attributes:
        msv: The Gumbel distribution of the prefilter's ungapped score.
        viterbi: The Gumbel distribution of the Viterbi score, which only HMMER itself uses.
        forward: The exponential tail of the forward score, which gives a hit its E-value.
    """

    msv: Tail
    viterbi: Tail
    forward: Tail


class ProfileHeader(NamedTuple):
    """What a hit keeps of its profile. `number` is the profile's place in the library, from 0."""

    number: int
    name: str
    accession: str
    description: str
    n_columns: int


@dataclass(frozen=True, eq=False)
class Family:
    """The profile HMM of a protein or DNA family.

    Each column has a match, an insert and a delete state. Insert states emit the background.

    Attributes:
        name: The family's name, without spaces.
        alphabet: Protein or DNA.
        emissions: Shape (n_columns, alphabet.size). The match states' emission probabilities.
        transitions: Shape (n_columns + 1, 7). The transition probabilities MM, MI, MD, IM, II, DM
            and DD. Row 0 leaves the begin state, and row `k` leaves column `k`.
        evalue_parameters: The distributions of its scores on random sequences.
        notes: The accession, description and the like, under HMMER's tags.
    """

    name: str
    alphabet: Alphabet
    emissions: Floats
    transitions: Floats
    evalue_parameters: EvalueParameters
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def consensus(self) -> str:
        """The most probable letter of each match state."""
        return self.spell(self.alphabet.decode(self.emissions.argmax(axis=1)))

    @cached_property
    def max_length(self) -> int:
        """A length that hardly any member exceeds: HMMER's MAXL, which nhmmer's scores depend on.

        If no file gave it, it comes from Chernoff's bound on the sum of geometric insertions.
        """
        if re.fullmatch(r"[1-9]\d{,8}", given := self.notes.get("MAXL", "")):
            return int(given)
        opening, extending = self.transitions[1:-1, MI], self.transitions[1:-1, II].clip(0, 0.999)
        rates = np.linspace(0.02, 0.98, 25)[:, None] * -np.log(extending.max(initial=0.01))
        inserted = (1 - extending) / (np.exp(-rates) - extending)  # E[exp(rate * length)]
        log_moments = np.log1p(opening * (inserted - 1)).sum(axis=1)
        bounds = (log_moments - np.log(_LONGER_THAN_MAXL)) / rates[:, 0]
        return len(self.transitions) + int(bounds.min())

    def spell(self, letters: str) -> str:
        """Write U for T if the family is one of RNA."""
        return letters.replace("T", "U") if RNA_NOTE.items() <= self.notes.items() else letters

    def parse_cutoffs(self, tag: str) -> list[float]:
        """Return the bits under `GA`, `TC` or `NC`: for a sequence, and perhaps for a domain."""
        return list(map(float, _NUMBER.findall(self.notes.get(tag, ""))[:2]))

    def make_header(self, number: int) -> ProfileHeader:
        accession, description = (self.notes.get(tag, "") for tag in ("ACC", "DESC"))
        return ProfileHeader(number, self.name, accession, description, len(self.emissions))


class Families(Protocol):
    """Profiles that can be counted, and gone through many times: a list, or a `Library`."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Family]: ...


def summarise_families(families: list[Family]) -> Metrics:
    """Tabulate the profiles, leaving out the columns that none of them fills."""
    rows: list[Metrics] = [
        {
            "name": family.name,
            "accession": family.notes.get("ACC", ""),
            "length": len(family.emissions),
            "sequences": family.notes.get("NSEQ", ""),
            **{tag: [f"{bits:g}" for bits in family.parse_cutoffs(tag)] for tag in CUTOFF_TAGS},
            "description": family.notes.get("DESC", ""),
        }
        for family in families
    ]
    filled = [key for key in rows[0] if any(row[key] for row in rows)]
    cutoffs = [tag for tag in CUTOFF_TAGS if tag in filled]
    return {
        "alphabet": families[0].alphabet.name,
        "profiles": len(families),
        "cutoffs": f"{', '.join(cutoffs)}: in bits, for a sequence and a domain"
        if cutoffs
        else "none",
        "families": Table({key: row[key] for key in filled} for row in rows),
    }


def split_into_blocks(families: Iterable[Family]) -> Iterator[list[Family]]:
    """Group consecutive profiles, until a group has `BLOCK_COLUMNS` columns."""
    block, n_columns = list[Family](), 0
    for family in families:
        block.append(family)
        if (n_columns := n_columns + len(family.emissions)) >= BLOCK_COLUMNS:
            yield block
            block, n_columns = [], 0
    if block:
        yield block
