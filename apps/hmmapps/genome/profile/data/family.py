"""A family's profile HMM, with the parameters of its E-values."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.data.alphabets import Alphabet, Array, Floats

MAX_COLUMNS = 5000

# The transitions between match (M), insert (I) and delete (D) states, in HMMER's order.
MM, MI, MD, IM, II, DM, DD = range(7)
TRANSITION_GROUPS = slice(MM, IM), slice(IM, DM), slice(DM, None)  # out of M, I and D

NOTE_TAGS = "ACC", "DESC", "NSEQ", "EFFN", "GA", "TC", "NC"  # HMMER's header lines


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
        return self.alphabet.decode(self.emissions.argmax(axis=1))


def is_distribution(rows: Floats, tolerance: float) -> Array:
    """Whether each row holds probabilities that sum to 1, within the tolerance."""
    in_range = ((rows >= 0) & (rows <= 1)).all(axis=1)
    return np.asarray(in_range & (np.abs(rows.clip(0, 1).sum(axis=1) - 1) <= tolerance))
