"""A named DNA sequence, and the letters that it may hold."""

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


class Record(NamedTuple):
    """A named DNA sequence, or a stretch of one."""

    name: str
    letters: bytes | bytearray  # upper-case IUPAC codes, with T for U
    offset: int = 0  # where `letters` starts in the named sequence
    is_whole: bool = True  # False for a region cut from it
    is_circular: bool = False
    features: Sequence["SeqFeature"] = ()  # the input's own annotation
    description: str = ""
    organism: str = ""


def dna_letters(text: str, mask: bool = False) -> bytes:
    """`text` as a record's letters; with `mask`, lower case becomes N. ValueError if not DNA."""
    raw = text.encode()
    if foreign := raw.translate(None, _ALLOWED):
        raise ValueError(_why_not_dna(foreign.decode()[0]))
    return raw.translate(_MASKED if mask else _UPPER_CASE, b" \t\r\n")


def _why_not_dna(character: str) -> str:
    if character.upper() in _ONLY_IN_PROTEIN:
        return f"{character!r} is not a DNA letter; this looks like protein"
    if character in "-.":
        return f"{character!r} is not a DNA letter; if this is an alignment, remove its gaps"
    if character == ">":
        return "a '>' header must start on a line of its own"
    return f"{character!r} is not a DNA letter"
