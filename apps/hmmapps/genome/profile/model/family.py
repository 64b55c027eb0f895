"""A family's profile, and the scores and significance that it gives sequences."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hmmapps.genome.profile.model.alphabets import Alphabet, Array, Floats, Ints
from hmmcore import Profile

MOST_COLUMNS = 5000
BIT = float(np.log(2))
REPEAT = 0.5  # the chance that another domain follows one

MM, MI, MD, IM, II, DM, DD = range(7)
CHOICES = slice(MM, IM), slice(IM, DM), slice(DM, None)  # the links out of each kind of state

TAGS = "ACC", "DESC", "NSEQ", "EFFN", "GA", "TC", "NC"  # of the notes that a profile keeps

_LEAST_ODDS = 1e-30  # stands for zero where logarithms are averaged


class Tail(NamedTuple):
    """How a kind of score, in bits, is spread over random sequences."""

    location: float
    slope: float

    @property
    def is_sound(self) -> bool:
        return abs(self.location) < 1000 and 0 < self.slope < 100


class Tails(NamedTuple):
    diagonal: Tail
    viterbi: Tail
    forward: Tail


@dataclass(frozen=True, eq=False)
class Family:
    """A family's profile HMM, with its name and what its E-values need."""

    name: str
    alphabet: Alphabet
    emissions: Floats
    """Columns x letters."""
    links: Floats
    """A row for the start and one for each column, in the order of `Profile.LINKS`."""
    tails: Tails
    notes: dict[str, str] = field(default_factory=dict)
    """Accession, description and the like, under HMMER's tags."""

    @property
    def consensus(self) -> str:
        return self.alphabet.decode(self.emissions.argmax(axis=1))

    def trellis(self) -> Profile:
        return local_trellis(self.alphabet, self.emissions, self.links)


def is_distribution(rows: Floats, tolerance: float) -> Array:
    in_range = ((rows >= 0) & (rows <= 1)).all(axis=1)
    return np.asarray(in_range & (np.abs(rows.sum(axis=1) - 1) <= tolerance))


def odds_of(alphabet: Alphabet, emissions: Floats, background: Floats | None = None) -> Floats:
    """Columns x symbols. An ambiguous symbol scores the mean of its letters' scores."""
    odds = emissions / (alphabet.background if background is None else background)
    return np.asarray(np.exp(np.log(np.maximum(odds, _LEAST_ODDS)) @ alphabet.shares.T))


def local_trellis(alphabet: Alphabet, emissions: Floats, links: Floats) -> Profile:
    return Profile.local(odds_of(alphabet, emissions), links[1:-1], 1 - links[0, MD])


def information(alphabet: Alphabet, emissions: Floats) -> Floats:
    """Each column's relative entropy, in bits."""
    odds = np.maximum(emissions / alphabet.background, _LEAST_ODDS)
    return np.asarray((emissions * np.log2(odds)).sum(axis=1))


def loops_for(lengths: Ints, flanks: int = 3) -> Floats:
    """Flanks are expected to share the whole length, so chance scores do not depend on it."""
    sizes = np.maximum(lengths, 1)
    return np.asarray(sizes / (sizes + flanks))


def bits_of(log_odds: Floats, lengths: Ints) -> Floats:
    """Scores against random sequences whose lengths are geometric, with these means."""
    return (log_odds - lengths * np.log(loops_for(lengths, 1)) + np.log1p(lengths)) / BIT


def diagonal_bits(log_odds: Floats, n_columns: int, lengths: Ints) -> Floats:
    """The score of a path whose one domain is a run of matches with these log odds."""
    loops = loops_for(lengths)
    flanks = lengths * np.log(loops) + 2 * np.log1p(-loops) + np.log(1 - REPEAT)
    return bits_of(log_odds + flanks - np.log(n_columns * (n_columns + 1) / 2), lengths)


def chance_of_best(tail: Tail, bits: Floats) -> Floats:
    """The P-value of a best path's score, which follows Gumbel's law."""
    return np.asarray(-np.expm1(-np.exp(np.minimum(tail.slope * (tail.location - bits), 50))))


def least_sum(tail: Tail, chance: float) -> float:
    """The lowest forward score whose P-value is at most this."""
    return tail.location - float(np.log(chance)) / tail.slope if chance < 1 else -np.inf


def chance_of_sum(tail: Tail, bits: Floats) -> Floats:
    """The P-value of a forward score, whose tail is exponential."""
    return np.asarray(np.exp(np.minimum(tail.slope * (tail.location - bits), 0)))
