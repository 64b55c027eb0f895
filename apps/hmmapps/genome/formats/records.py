"""A named DNA sequence, and the letters that it may hold."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.formats.intervals import NO_INTERVALS, Intervals, merge_intervals

if TYPE_CHECKING:
    from Bio.SeqFeature import SeqFeature

Introns = NDArray[np.int64]
"""Sorted, distinct rows (start, end, strand, reads): 0-based, half-open; strand 0 is unknown."""

NO_INTRONS: Introns = np.empty((0, 4), np.int64)

_LETTERS = b"ACGTUNRYSWKMBDHVX"
_SPACES = b" \t\r\n"
_AS_STORED = b"ACGTTNRYSWKMBDHVN"  # maskers write X for N
_UPPER_CASE = bytes.maketrans(_LETTERS + _LETTERS.lower(), _AS_STORED * 2)
_MASKED = bytes.maketrans(_LETTERS + _LETTERS.lower(), _AS_STORED + b"N" * len(_LETTERS))
_IS_LOWER_CASE = bytes(letter in _LETTERS.lower() for letter in range(256))
_UNMASKED, _LOWER_CASE = _LETTERS + _SPACES, _LETTERS.lower()
_ONLY_IN_PROTEIN = "EFIJLOPQZ*"
# As Unicycler, Canu and NCBI write it.
_CIRCULAR = re.compile(
    r"[\s\[;,]((suggest)?circular\s*=\s*(true|yes|y)|topology\s*=\s*circular)\b", re.IGNORECASE
)


class Record(NamedTuple):
    """A named DNA sequence, or a region of one.

    Attributes:
        name: The sequence's id.
        letters: Upper-case IUPAC codes, with T for U.
        offset: Where `letters` starts in the named sequence.
        is_whole: False for a region cut from the sequence.
        is_circular: Whether the sequence's end joins its start.
        features: The annotation that came with it, in GenBank, EMBL or a `SeqRecord`.
        description: The rest of its FASTA header, or its definition line.
        organism: The species, if the input names it.
        is_read: Whether it comes from FASTQ, where the two reads of a pair may share an id.
        repeats: The runs of `letters` that were lower case, as rows (start, end).
        introns: The hints: introns seen in RNA-seq, as rows (start, end, strand, reads). They
            count from the start of `letters`, and the strand is 1, -1, or 0 if it is unknown.
    """

    name: str
    letters: bytes | bytearray
    offset: int = 0
    is_whole: bool = True
    is_circular: bool = False
    features: Sequence["SeqFeature"] = ()
    description: str = ""
    organism: str = ""
    is_read: bool = False
    repeats: Intervals = NO_INTERVALS
    introns: Introns = NO_INTRONS

    # A tuple cannot compare arrays.
    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Record)
            and self[:-2] == other[:-2]
            and all(map(np.array_equal, self[-2:], other[-2:]))
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.name, self.offset, len(self.letters)))


def crop_introns(introns: Introns, start: int, end: int) -> Introns:
    """Return the introns that lie wholly from `start` to `end`, counted from `start`."""
    inside: Introns = introns[(introns[:, 0] >= start) & (introns[:, 1] <= end)]
    inside[:, :2] -= start
    return inside


def join_blocks(first: Record, letters: bytearray, runs: list[Intervals]) -> Record:
    """Return the record that started as `first`, with the letters and repeats of all its blocks."""
    repeats = merge_intervals(np.concatenate([NO_INTERVALS, *runs]))
    return first._replace(letters=letters, repeats=repeats if len(repeats) else NO_INTERVALS)


def is_soft_masked(records: Iterable[Record]) -> bool:
    """Whether lower case marks repeats here: some bases are lower case, but not all."""
    has_lower = has_upper = False
    for record in records:
        has_lower = has_lower or len(record.repeats) > 0
        has_upper = has_upper or _has_upper_case(record)
        if has_lower and has_upper:
            return True
    return False


def _has_upper_case(record: Record) -> bool:
    bounds = chain([0], map(int, record.repeats.flat), [len(record.letters)])
    runs = zip(bounds, bounds, strict=True)
    return any(record.letters.count(b"N", start, end) < end - start for start, end in runs)


def parse_title(title: str) -> tuple[str, str, bool]:
    """Return a header's name, its description and whether it says circular, or raise ValueError."""
    words = title.split(maxsplit=1)
    if not words:
        raise ValueError("the header has no name")
    return words[0], words[1].rstrip() if len(words) > 1 else "", is_marked_circular(title)


def is_marked_circular(title: str) -> bool:
    return "circular" in title.lower() and _CIRCULAR.search(" " + title) is not None


def parse_dna(text: str, mask: bool = False) -> bytes:
    """Convert text to upper-case DNA, or raise ValueError. With `mask`, lower case becomes N."""
    raw, _ = _check_letters(text)
    return raw.translate(_MASKED if mask else _UPPER_CASE, _SPACES)


def parse_soft_masked_dna(text: str, mask: bool = False) -> tuple[bytes, Intervals]:
    """Do as `parse_dna` does, and also return the runs of lower case."""
    raw, has_lower_case = _check_letters(text)
    letters = raw.translate(_MASKED if mask else _UPPER_CASE, _SPACES)
    if not has_lower_case:
        return letters, NO_INTERVALS
    is_lower = np.frombuffer(b"\0%b\0" % raw.translate(_IS_LOWER_CASE, _SPACES), np.bool_)
    [edges] = (is_lower[1:] != is_lower[:-1]).nonzero()
    return letters, edges.reshape(-1, 2)


def _check_letters(text: str) -> tuple[bytes, bool]:
    """Return the text as bytes, and whether it has lower case."""
    raw = (text if text.isascii() else "".join(text.split())).encode()  # no-break spaces, say
    others = raw.translate(None, _UNMASKED)
    if others and (invalid := others.translate(None, _LOWER_CASE)):
        raise ValueError(_explain_invalid(invalid.decode()[0]))
    return raw, bool(others)


def _explain_invalid(character: str) -> str:
    if character.upper() in _ONLY_IN_PROTEIN:
        return f"{character!r} is not a DNA letter; this looks like protein"
    if character in "-.":
        return f"{character!r} is not a DNA letter; if this is an alignment, remove its gaps"
    if character == ">":
        return "a '>' header must start on a line of its own"
    return f"{character!r} is not a DNA letter"
