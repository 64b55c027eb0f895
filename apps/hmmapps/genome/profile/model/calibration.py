"""The spread of a profile's scores by chance (Eddy 2008, PLoS Comput Biol 4:e1000069).

Theory gives the slope, so a small simulation is enough to place each tail.
"""

import numpy as np

from hmmapps.genome.profile.model.alphabets import Alphabet, Floats
from hmmapps.genome.profile.model.family import (
    BIT,
    REPEAT,
    Tail,
    Tails,
    bits_of,
    diagonal_bits,
    information,
    local_trellis,
    loops_for,
)
from hmmcore import Profile, Spans

TAIL_MASS = 0.04  # the share of forward scores that is taken to be exponential

_EDGE_EFFECT = 1.44
_LEAST_BITS = 1.0


def calibrated(alphabet: Alphabet, emissions: Floats, links: Floats) -> Tails:
    trellis, rng = local_trellis(alphabet, emissions, links), np.random.default_rng(0)
    slope = BIT + _EDGE_EFFECT / max(float(information(alphabet, emissions).sum()), _LEAST_BITS)

    def random(count: int, length: int) -> Spans:
        symbols = rng.choice(alphabet.size, count * length, p=alphabet.background)
        return Spans.packed(symbols, [length] * count)

    x = random(1000, 200)
    diagonals = diagonal_bits(trellis.best_diagonals(x), trellis.n_columns, x.lengths)
    best_paths = _viterbi_bits(trellis, x[:200])
    x = random(1000, 100)
    sums = bits_of(trellis.log_odds(x, loops_for(x.lengths), REPEAT), x.lengths)
    edge = _gumbel_quantile(sums, 1 - TAIL_MASS)
    return Tails(
        Tail(_gumbel_location(diagonals, slope), slope),
        Tail(_gumbel_location(best_paths, slope), slope),
        Tail(edge + float(np.log(TAIL_MASS)) / slope, slope),
    )


def _viterbi_bits(trellis: Profile, x: Spans) -> Floats:
    """Only HMMER's filter reads this tail, and it charges a domain's letters as a flank's too."""
    loops = loops_for(x.lengths)
    passes = trellis.viterbi(x, loops, REPEAT)
    inside = np.bincount(passes.sequences, list(map(len, passes.states)), len(x))
    return bits_of(passes.log_odds + inside * np.log(loops), x.lengths)


def _gumbel_location(scores: Floats, slope: float) -> float:
    least = scores.min()
    return float(least - np.log(np.exp(slope * (least - scores)).mean()) / slope)


def _gumbel_quantile(scores: Floats, share: float) -> float:
    """Of the most likely Gumbel law, which is steadier than the sample's own quantile."""
    above = scores - scores.min()
    scale = max(float(above.std()), 1e-6)
    for _ in range(50):
        fixed_point = above.mean() - np.average(above, weights=np.exp(-above / scale))
        scale = max((scale + float(fixed_point)) / 2, 1e-6)
    return _gumbel_location(scores, 1 / scale) - scale * float(np.log(-np.log(share)))
