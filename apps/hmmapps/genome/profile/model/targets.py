"""Encode sequences for the engine, and lay out the targets of a search."""

import numpy as np

from hmmapps.genome.profile.data.alphabets import (
    DNA,
    GAP_LETTERS,
    INVALID,
    PROTEIN,
    Alphabet,
    Array,
    Ints,
    guess_alphabet,
    reverse_complement,
)
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmcore import Spans

MAX_PROTEIN_LENGTH = 100_000

_MIN_WINDOW = 2000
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

    def __init__(self, alphabet: Alphabet, names: list[str], forward: Spans) -> None:
        self.alphabet, self.names, self.forward = alphabet, names, forward
        self.strands, self._size = forward, len(forward.symbols)
        if alphabet is DNA:
            symbols = np.concatenate([forward.symbols, reverse_complement(forward.symbols)])
            self.strands = Spans.packed(symbols, np.append(forward.lengths, forward.lengths[::-1]))
        self._nonempty = self.strands[self.strands.lengths > 0]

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
            if x.lengths.max() > MAX_PROTEIN_LENGTH:
                name = batch.names[x.lengths.argmax()]
                raise batch.error(f"{name!r} is longer than the limit of {MAX_PROTEIN_LENGTH:,}")
        return cls(alphabet, batch.names, x)

    def shuffle(self, rng: np.random.Generator) -> "Targets":
        return Targets(self.alphabet, self.names, shuffle(self.forward, rng))

    def make_windows(self, n_columns: int) -> Spans:
        """Return whole proteins, or windows of DNA that overlap by twice the profile's length."""
        x = self._nonempty
        if self.alphabet is PROTEIN:
            return x
        overlap = 2 * n_columns
        stride = max(_MIN_WINDOW, 4 * overlap)
        counts = np.maximum(-(-(x.lengths - overlap) // stride), 1)
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        begins = np.repeat(x.begins, counts) + ranks * stride
        return x.at(begins, np.minimum(begins + stride + overlap, np.repeat(x.ends, counts)))

    def locate(self, begins: Ints, sizes: Ints) -> tuple[Ints, Ints, Array]:
        """Map segments of `strands` to their sequence, forward start, and whether reversed."""
        is_reversed = begins >= self._size
        firsts = np.where(is_reversed, 2 * self._size - begins - sizes, begins)
        sequences = self.forward.ends.searchsorted(firsts, "right")
        return sequences, firsts - self.forward.begins[sequences], is_reversed
