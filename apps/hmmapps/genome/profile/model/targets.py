"""The sequences to search, as the engine takes them."""

import numpy as np

from hmmapps.genome.profile.formats.reading import Batch
from hmmapps.genome.profile.model.alphabets import (
    DNA,
    FOREIGN,
    GAP_LETTERS,
    PROTEIN,
    Alphabet,
    Array,
    Ints,
    alphabet_of,
    reverse_complement,
)
from hmmcore import Spans

LONGEST_PROTEIN = 100_000

_SHORTEST_WINDOW = 2000
_LETTERS_THAT_SHOW_DNA = 50


def encoded(alphabet: Alphabet, batch: Batch, rows: list[bytes]) -> Array:
    """The symbols of the batch's `rows`, end to end."""
    symbols = alphabet.encode(b"".join(rows))
    if symbols.max(initial=0) == FOREIGN:
        name, row = next(
            pair
            for pair in zip(batch.names, rows, strict=True)
            if FOREIGN in alphabet.encode(pair[1])
        )
        letter = chr(row[alphabet.encode(row).argmax()])
        raise batch.error(f"{name!r} has the letter {letter!r}, which is not DNA; is it protein?")
    return symbols


def ungapped(alphabet: Alphabet, batch: Batch) -> Spans:
    rows = batch.letters
    joined = b"".join(rows)
    if any(gap in joined for gap in GAP_LETTERS):
        rows = [row.translate(None, GAP_LETTERS) for row in rows]
    return Spans.packed(encoded(alphabet, batch, rows), np.fromiter(map(len, rows), int))


def shuffled(x: Spans, rng: np.random.Generator) -> Spans:
    """Each sequence's own letters, in a random order."""
    symbols = x.symbols.copy()
    for begin, end in zip(x.begins, x.ends, strict=True):
        rng.shuffle(symbols[begin:end])
    return Spans(symbols, x.begins, x.ends)


class Targets:
    """A batch's sequences. For DNA, their reverse strands follow, in the opposite order."""

    def __init__(self, alphabet: Alphabet, names: list[str], forward: Spans) -> None:
        self.alphabet, self.names, self.forward = alphabet, names, forward
        self.strands, self._size = forward, len(forward.symbols)
        if alphabet is DNA:
            symbols = np.concatenate([forward.symbols, reverse_complement(forward.symbols)])
            self.strands = Spans.packed(symbols, np.append(forward.lengths, forward.lengths[::-1]))
        self._filled = self.strands[self.strands.lengths > 0]

    @classmethod
    def of(cls, alphabet: Alphabet, batch: Batch) -> "Targets":
        x = ungapped(alphabet, batch)
        if alphabet is PROTEIN:
            sample = [row[:1000] for row in batch.letters[:100]]
            if len(x.symbols) >= _LETTERS_THAT_SHOW_DNA and alphabet_of(sample) is DNA:
                raise batch.error(
                    "this is DNA, but the profile is of a protein; "
                    "`hmm genes label --proteins FILE` writes a genome's proteins"
                )
            if x.lengths.max() > LONGEST_PROTEIN:
                name = batch.names[x.lengths.argmax()]
                raise batch.error(f"{name!r} is longer than the limit of {LONGEST_PROTEIN:,}")
        return cls(alphabet, batch.names, x)

    def shuffled(self, rng: np.random.Generator) -> "Targets":
        return Targets(self.alphabet, self.names, shuffled(self.forward, rng))

    def windows(self, n_columns: int) -> Spans:
        """What gets a score: each protein, or windows on DNA that overlap by two profiles."""
        x = self._filled
        if self.alphabet is PROTEIN:
            return x
        overlap = 2 * n_columns
        stride = max(_SHORTEST_WINDOW, 4 * overlap)
        counts = np.maximum(-(-(x.lengths - overlap) // stride), 1)
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        begins = np.repeat(x.begins, counts) + ranks * stride
        return x.at(begins, np.minimum(begins + stride + overlap, np.repeat(x.ends, counts)))

    def locate(self, begins: Ints, sizes: Ints) -> tuple[Ints, Ints, Array]:
        """For stretches of `strands`: the sequence, the start in it, and whether it is reversed."""
        is_reversed = begins >= self._size
        firsts = np.where(is_reversed, 2 * self._size - begins - sizes, begins)
        sequences = self.forward.ends.searchsorted(firsts, "right")
        return sequences, firsts - self.forward.begins[sequences], is_reversed
