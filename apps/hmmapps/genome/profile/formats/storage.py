"""Profiles in a model file. The file may be anyone's, so every part is checked."""

from codecs import BOM_UTF8
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from hmmapps import BadInputError, Source
from hmmapps.genome.profile.model.alphabets import ALPHABETS, Floats
from hmmapps.genome.profile.model.family import (
    CHOICES,
    MOST_COLUMNS,
    TAGS,
    Family,
    Tail,
    Tails,
    is_distribution,
)


def packed(families: list[Family]) -> dict[str, Any]:
    return {
        "families": [
            vars(family) | {"alphabet": family.alphabet.name, "tails": family.tails._asdict()}
            for family in families
        ]
    }


def unpacked(content: dict[str, Any]) -> list[Family]:
    families = [_family(parts) for parts in content["families"]]
    if not families:
        raise ValueError("it holds no profile")
    return families


def is_archive(source: Source) -> bool:
    return _head(source).startswith(b"PK\x03\x04")


def check_not_pressed(source: Source) -> None:
    """HMMER's binary files begin with a version and these three bytes."""
    if _head(source)[1:4] == b"\xed\xed\xe8":
        raise source.error(
            "this is HMMER's binary format; give the text, as `hmmconvert -a` writes"
        )


def holds_profiles(given: Any) -> bool:
    """Whether an input is a model file, and not sequences."""
    return isinstance(given, Source) and (is_archive(given) or holds_hmmer_text(given))


def holds_hmmer_text(source: Source) -> bool:
    return _head(source).lstrip(BOM_UTF8 + b" \t\r\n").startswith(b"HMMER")


def _head(source: Source) -> bytes:
    """Nothing for a pipe, which cannot be read twice."""
    if source.is_stdin or not Path(source.given).is_file():
        return b""
    with source.open_binary() as file:
        return file.read(64)


def together(families: list[Family], origin: str) -> list[Family]:
    """The profiles, if they can be searched with at once."""
    if len({family.alphabet for family in families}) > 1:
        raise BadInputError(f"{origin}: some profiles are of proteins and some of DNA; part them")
    [(name, count)] = Counter(family.name for family in families).most_common(1)
    if count > 1:
        raise BadInputError(f"{origin}: {count} profiles are named {name!r}; names must differ")
    return families


def _family(parts: dict[str, Any]) -> Family:
    name, alphabet, notes = parts["name"], ALPHABETS[parts["alphabet"]], parts["notes"]
    if name.split() != [name] or any(
        tag not in TAGS or text.splitlines() != [text] for tag, text in notes.items()
    ):
        raise ValueError("a profile's name or notes are damaged")
    n = len(parts["emissions"])
    if not 1 <= n <= MOST_COLUMNS:
        raise ValueError(f"{name!r} must have 1 to {MOST_COLUMNS:,} columns")
    emissions = _table(parts, "emissions", (n, alphabet.size), slice(None))
    links = _table(parts, "links", (n + 1, 7), *CHOICES)
    tails = Tails(*(Tail(*parts["tails"][kind]) for kind in Tails._fields))
    if not all(tail.is_sound for tail in tails):
        raise ValueError(f"the statistics of {name!r} are out of range")
    return Family(name, alphabet, emissions, links, tails, notes)


def _table(parts: dict[str, Any], name: str, shape: tuple[int, int], *choices: slice) -> Floats:
    table = parts[name]
    if not isinstance(table, np.ndarray) or table.shape != shape or table.dtype != np.float64:
        raise ValueError(f"the {name} of {parts['name']!r} have the wrong shape or type")
    if not all(is_distribution(table[:, choice], 1e-6).all() for choice in choices):
        raise ValueError(f"the {name} of {parts['name']!r} are not probabilities")
    return table
