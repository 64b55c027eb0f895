"""Log-odds scores of a profile against the null model, as in HMMER3 (Eddy 2008)."""

import math

import numpy as np

from hmmapps.genome.profile.data.alphabets import Alphabet
from hmmapps.genome.profile.data.family import MD
from hmmcore import Profile
from hmmcore.arrays import Floats, Ints

LN2 = float(np.log(2))  # nats per bit
MULTIHIT_PROBABILITY = 0.5  # that a domain is followed by another: HMMER's E->J transition

_MIN_PROBABILITY = 1e-30  # replaces zero where logarithms are averaged


def compute_match_log_odds(
    alphabet: Alphabet, emissions: Floats, background: Floats | None = None
) -> Floats:
    """Return the log of emission probability over background, shape (n_symbols, n_columns).

    An ambiguity code gets the mean log odds of the letters that it stands for.
    """
    logs = np.maximum(emissions, _MIN_PROBABILITY)
    logs *= 1 / (alphabet.background if background is None else background)
    return np.asarray(alphabet.expansion @ np.log(logs, out=logs).T)


def compute_match_odds(
    alphabet: Alphabet, emissions: Floats, background: Floats | None = None
) -> Floats:
    """Return the same as odds, shape (n_columns, n_symbols)."""
    return np.asarray(np.exp(compute_match_log_odds(alphabet, emissions, background)).T)


def make_local_profile(
    alphabet: Alphabet, emissions: Floats, transitions: Floats, background: Floats | None = None
) -> Profile:
    """Configure a profile for local alignment, in which a domain may cover any run of columns."""
    odds = compute_match_odds(alphabet, emissions, background)
    return Profile.local(odds, transitions[1:-1], 1 - transitions[0, MD])


def relative_entropy(
    alphabet: Alphabet, emissions: Floats, background: Floats | None = None
) -> Floats:
    """Return each match state's relative entropy to the background, in bits."""
    frequencies = alphabet.background if background is None else background
    odds = np.maximum(emissions, _MIN_PROBABILITY) / frequencies
    return np.asarray(np.einsum("kl,kl->k", emissions, np.log2(odds)))


def flank_self_transitions(lengths: Ints, flanks: int = 3) -> Floats:
    """Return L / (L + flanks), the self-transition probability of the states around domains.

    This is HMMER's length model, under which random scores do not depend on the target's length L.
    """
    sizes = np.maximum(lengths, 1)
    return np.asarray(sizes / (sizes + flanks))


def to_bit_scores(log_odds: Floats, lengths: Ints) -> Floats:
    """Convert log odds in nats to bit scores, under a null model with geometric lengths."""
    return (
        log_odds - lengths * np.log(flank_self_transitions(lengths, 1)) + np.log1p(lengths)
    ) / LN2


def shift_to_nhmmer(windows: Ints, envelopes: Ints, max_length: int) -> Floats:
    """Return the bits to add to a domain's score in DNA, to free it of its window's length.

    nhmmer scores a domain as if it lay in a window of the profile's `max_length`.
    """

    def score_flanks(lengths: Ints, n_flanks: int) -> Floats:
        outside = np.maximum(lengths - envelopes, 0)
        loops = outside * np.log(flank_self_transitions(lengths, n_flanks))
        return to_bit_scores(loops - 2 * np.log(lengths + 2), lengths)

    return score_flanks(np.full(len(windows), max_length), 2) - score_flanks(windows, 3)


def to_msv_bit_scores(log_odds: Floats, n_columns: int, lengths: Ints) -> Floats:
    """Convert the log odds of one ungapped segment to the bit score of the path through it."""
    loops = flank_self_transitions(lengths)
    flanks = lengths * np.log(loops) + 2 * np.log1p(-loops) + np.log(1 - MULTIHIT_PROBABILITY)
    return to_bit_scores(log_odds + flanks, lengths) - compute_entry_cost(n_columns)


def compute_entry_cost(n_columns: int) -> float:
    """Return the bits that it takes to choose one run of a profile's columns."""
    return math.log2(n_columns * (n_columns + 1) / 2)
