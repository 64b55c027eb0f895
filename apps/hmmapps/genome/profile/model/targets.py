"""Encode sequences for the engine, and lay out the targets of a search."""

from collections.abc import Iterable, Iterator

import numpy as np

from hmmapps.genome.profile.data.alphabets import (
    DNA,
    GAP_LETTERS,
    INVALID,
    PROTEIN,
    Alphabet,
    guess_alphabet,
    reverse_complement,
)
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmcore import Spans
from hmmcore.arrays import Array, Floats, Ints

_MIN_BATCH = 1 << 22  # letters: enough that reading the profiles again for each costs little
_MIN_WINDOW = 2000
# A record's GC content is rounded to steps of 1 in this many. A short record may hold little but
# a member of the family, so its content is pulled to a half, as if it had this many bases more.
_GC_STEPS, _GC_PRIOR_BASES = 20, 1000
_MIN_LETTERS_TO_DETECT_DNA = 50


def encode_rows(alphabet: Alphabet, batch: SequenceBatch, rows: list[bytes]) -> Array:
    """Encode and concatenate `rows`, which hold one row for each sequence of the batch."""
    symbols = alphabet.encode(b"".join(rows))
    if symbols.max(initial=0) == INVALID:
        name, row = next(
            pair
            for pair in zip(batch.names, rows, strict=True)
            if INVALID in alphabet.encode(pair[1])
        )
        letter = chr(row[alphabet.encode(row).argmax()])
        raise batch.error(f"{name!r} has the letter {letter!r}, which is not DNA; is it protein?")
    return symbols


def encode_ungapped(alphabet: Alphabet, batch: SequenceBatch) -> Spans:
    rows = batch.letters
    joined = b"".join(rows)
    if any(gap in joined for gap in GAP_LETTERS):
        rows = [row.translate(None, GAP_LETTERS) for row in rows]
    return Spans.packed(encode_rows(alphabet, batch, rows), np.fromiter(map(len, rows), int))


def shuffle(x: Spans, rng: np.random.Generator) -> Spans:
    """Shuffle the residues within each sequence, which keeps its length and composition."""
    symbols = x.symbols.copy()
    for begin, end in zip(x.begins, x.ends, strict=True):
        rng.shuffle(symbols[begin:end])
    return Spans(symbols, x.begins, x.ends)


class Targets:
    """A batch of encoded sequences to search.

    Attributes:
        forward: The sequences as given.
        strands: The same, followed for DNA by the reverse complements in the opposite order.
    """

    def __init__(
        self, alphabet: Alphabet, names: list[str], descriptions: list[str], forward: Spans
    ) -> None:
        self.alphabet, self.forward = alphabet, forward
        self.names, self.descriptions = names, descriptions
        self.strands, self._size = forward, len(forward.symbols)
        if alphabet is DNA:
            symbols = np.concatenate([forward.symbols, reverse_complement(forward.symbols)])
            self.strands = Spans.packed(symbols, np.append(forward.lengths, forward.lengths[::-1]))
        self._nonempty = self.strands[self.strands.lengths > 0]
        self._gc_levels = _measure_gc_levels(self._nonempty) if alphabet is DNA else None

    @classmethod
    def from_batch(cls, alphabet: Alphabet, batch: SequenceBatch) -> "Targets":
        x = encode_ungapped(alphabet, batch)
        if alphabet is PROTEIN:
            sample = [row[:1000] for row in batch.letters[:100]]
            if len(x.symbols) >= _MIN_LETTERS_TO_DETECT_DNA and guess_alphabet(sample) is DNA:
                raise batch.error(
                    "this is DNA, but the profile is of a protein; "
                    "`hmm genes label --proteins FILE` writes a genome's proteins"
                )
        return cls(alphabet, batch.names, batch.descriptions or [""] * len(x), x)

    @classmethod
    def join(cls, parts: list["Targets"]) -> "Targets":
        if len(parts) == 1:
            return parts[0]
        x = Spans.packed(
            np.concatenate([part.forward.symbols for part in parts]),
            np.concatenate([part.forward.lengths for part in parts]),
        )
        names = [name for part in parts for name in part.names]
        return cls(parts[0].alphabet, names, [d for part in parts for d in part.descriptions], x)

    def shuffle(self, rng: np.random.Generator) -> "Targets":
        return Targets(self.alphabet, self.names, self.descriptions, shuffle(self.forward, rng))

    def describe(self, index: int) -> tuple[str, int, str]:
        """Return a sequence's name, length and description."""
        description = " ".join(self.descriptions[index].split())
        return self.names[index], int(self.forward.lengths[index]), description

    def count_windows(self, n_columns: int) -> int:
        if self.alphabet is PROTEIN:
            return len(self._nonempty)
        return int(self._count_by_strand(n_columns).sum())

    def group_windows(self, n_columns: int) -> Iterator[tuple[Floats, Spans]]:
        """Yield whole proteins, or windows of DNA, after the composition of their null model."""
        x = self._nonempty
        if self._gc_levels is None:
            yield self.alphabet.background, x
            return
        counts, (stride, overlap) = self._count_by_strand(n_columns), size_windows(n_columns)
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        begins = np.repeat(x.begins, counts) + ranks * stride
        windows = x.at(begins, np.minimum(begins + stride + overlap, np.repeat(x.ends, counts)))
        for level in np.flatnonzero(np.bincount(self._gc_levels)):
            gc = level / _GC_STEPS
            chosen = np.repeat(self._gc_levels == level, counts)
            yield np.array([1 - gc, gc, gc, 1 - gc]) / 2, windows[chosen]

    def _count_by_strand(self, n_columns: int) -> Ints:
        stride, overlap = size_windows(n_columns)
        return np.asarray(np.maximum(-(-(self._nonempty.lengths - overlap) // stride), 1))

    def locate(self, begins: Ints, sizes: Ints) -> tuple[Ints, Ints, Array]:
        """Map segments of `strands` to their sequence, forward start, and whether reversed."""
        is_reversed = begins >= self._size
        firsts = np.where(is_reversed, 2 * self._size - begins - sizes, begins)
        sequences = self.forward.ends.searchsorted(firsts, "right")
        return sequences, firsts - self.forward.begins[sequences], is_reversed


def size_windows(n_columns: int) -> tuple[int, int]:
    """Return the stride and the overlap of the windows in which a profile searches DNA."""
    return max(_MIN_WINDOW, 8 * n_columns), 2 * n_columns


def encode_database(
    alphabet: Alphabet, batches: Iterable[SequenceBatch | Targets]
) -> Iterator[Targets]:
    parts, size = list[Targets](), 0
    for batch in batches:
        parts.append(batch if isinstance(batch, Targets) else Targets.from_batch(alphabet, batch))
        if (size := size + len(parts[-1].forward.symbols)) >= _MIN_BATCH:
            yield Targets.join(parts)
            parts, size = [], 0
    if parts:
        yield Targets.join(parts)


def _measure_gc_levels(x: Spans) -> Ints:
    """Return the rounded GC content of each strand, which is the same as its complement's."""
    if not len(x):
        return np.zeros(0, np.int64)
    begins, symbols = x.begins[: len(x) // 2], x.symbols[: len(x.symbols) // 2]
    c, g = DNA.encode(b"CG")
    strong = np.add.reduceat((symbols == c) | (symbols == g), begins, dtype=np.uint32)
    known = np.add.reduceat(symbols < DNA.size, begins, dtype=np.uint32)
    content = (strong + _GC_PRIOR_BASES / 2) / (known + _GC_PRIOR_BASES)
    levels = np.rint(content * _GC_STEPS).clip(1, _GC_STEPS - 1).astype(np.int64)
    return np.append(levels, levels[::-1])
