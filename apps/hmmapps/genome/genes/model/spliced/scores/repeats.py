"""Recognise a species' transposons by their 16-mers, whether or not the DNA is masked."""

from collections.abc import Iterable, Sequence

import numpy as np

from hmmapps.genome.formats.intervals import Intervals
from hmmapps.genome.genes.model.arrays import Array
from hmmapps.genome.genes.model.kernels.kmers import sample_long_kmers
from hmmapps.genome.genes.model.strands import BothStrands, encode_bases

MAX_REPEAT_KMERS, _N_SUFFIXES = 2**18, 2**21
_LOCUS_BASES = 50_000  # Copies within one locus count once, as genes have tandem repeats too.
_MIN_COPIES, _CHANCE_FACTOR = 2.5, 12  # The second multiplies the copies that chance would give.


def learn_repeats(
    sequences: Iterable[tuple[bytes | bytearray, Intervals]], extra_copies: int = 0
) -> Array:
    """Return the sorted 16-mers that occur at several loci outside the given coding intervals."""
    loci = [np.empty(0, np.uint32)]
    for letters, coding in sequences:
        for begin in range(0, len(letters), _LOCUS_BASES):
            kmers, centres = _sample_kmers(encode_bases(letters[begin : begin + _LOCUS_BASES]))
            is_noncoding = coding.ravel().searchsorted(centres + begin) % 2 == 0
            loci.append(np.unique(kmers[is_noncoding], return_counts=True)[0])
    found = np.concatenate(loci)
    kmers, copies = np.unique(found, return_counts=True)
    n_gc = _count_gc(kmers)
    gc = (n_gc @ copies + 1) / (16 * len(found) + 2)
    by_chance = 8 * len(found) * (gc / 2) ** n_gc * ((1 - gc) / 2) ** (16 - n_gc)
    is_common = copies >= _MIN_COPIES + extra_copies + _CHANCE_FACTOR * by_chance
    commonest = np.argsort(-copies[is_common], kind="stable")[:MAX_REPEAT_KMERS]
    return np.sort(kmers[is_common][commonest])


def locate_repeats(repeats: Array, dna: BothStrands) -> Array:
    """Return the centres of the 16-mers that are among `repeats`, on both strands, in order."""
    kmers, centres = _sample_kmers(dna.bases[: dna.size])
    has_suffix = np.zeros(_N_SUFFIXES, bool)  # A look-up rules out most before the search.
    has_suffix[repeats % _N_SUFFIXES] = True
    likely = np.flatnonzero(has_suffix[kmers % _N_SUFFIXES])
    likely = likely[kmers[likely].argsort()]
    kmers, centres = kmers[likely], centres[likely]
    centres = np.sort(centres[np.append(repeats, 0)[repeats.searchsorted(kmers)] == kmers])
    return np.append(centres, 2 * dna.size - centres[::-1])


def measure_transposon_cover(repeats: Array, sequences: Sequence[bytes | bytearray]) -> float:
    """Return the fraction of 16-mers that are among `repeats`. AT-rich ones are any species'."""
    kmers, _ = _sample_kmers(encode_bases(b"N".join(sequences)))
    return float(np.isin(kmers, repeats[_count_gc(repeats) > 3]).sum() / max(len(kmers), 1))


def _count_gc(kmers: Array) -> Array:
    return np.asarray(np.bitwise_count((kmers ^ kmers >> 1) & 0x55555555))


def _sample_kmers(bases: Array) -> tuple[Array, Array]:
    kmers, centres = np.empty(len(bases), np.uint32), np.empty(len(bases), np.int64)
    count = sample_long_kmers(bases, kmers, centres)
    return kmers[:count], centres[:count]
