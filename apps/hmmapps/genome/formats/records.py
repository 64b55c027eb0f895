"""A named DNA sequence, and the letters that it may hold."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from Bio.SeqFeature import SeqFeature

_LETTERS = b"ACGTUNRYSWKMBDHVX"
_AS_STORED = b"ACGTTNRYSWKMBDHVN"  # maskers write X for N
_UPPER_CASE = bytes.maketrans(_LETTERS + _LETTERS.lower(), _AS_STORED * 2)
_MASKED = bytes.maketrans(_LETTERS + _LETTERS.lower(), _AS_STORED + b"N" * len(_LETTERS))
_ALLOWED = _LETTERS + _LETTERS.lower() + b" \t\r\n"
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
    raw = (text if text.isascii() else "".join(text.split())).encode()  # no-break spaces, say
    if invalid := raw.translate(None, _ALLOWED):
        raise ValueError(_explain_invalid(invalid.decode()[0]))
    return raw.translate(_MASKED if mask else _UPPER_CASE, b" \t\r\n")


def _explain_invalid(character: str) -> str:
    if character.upper() in _ONLY_IN_PROTEIN:
        return f"{character!r} is not a DNA letter; this looks like protein"
    if character in "-.":
        return f"{character!r} is not a DNA letter; if this is an alignment, remove its gaps"
    if character == ">":
        return "a '>' header must start on a line of its own"
    return f"{character!r} is not a DNA letter"
