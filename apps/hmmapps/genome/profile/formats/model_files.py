"""Recognise model files, and convert profiles to and from the contents of a `.hmmz` file."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hmmapps import BadInputError, Source
from hmmapps.console.messages import suppress_messages
from hmmapps.genome.profile.data.alphabets import ALPHABETS, Floats
from hmmapps.genome.profile.data.family import (
    MAX_COLUMNS,
    NOTE_TAGS,
    TRANSITION_GROUPS,
    EvalueParameters,
    Family,
    Tail,
    is_distribution,
)
from hmmapps.io.model_files import ModelFile

_TAIL_KEYS = "diagonal", "viterbi", "forward"  # the stored names of `EvalueParameters`' fields


def pack(families: list[Family]) -> dict[str, Any]:
    return {"families": [_pack_family(family) for family in families]}


def unpack(content: dict[str, Any]) -> list[Family]:
    """Rebuild the profiles. The file is untrusted, so contents that do not fit raise ValueError."""
    families = [_unpack_family(parts) for parts in content["families"]]
    if not families:
        raise ValueError("it holds no profile")
    return families


def is_archive(source: ModelFile) -> bool:
    return _read_head(source).startswith(b"PK\x03\x04")


def check_not_pressed(source: ModelFile) -> None:
    """Refuse the binary files of hmmpress, which start with a version and these three bytes."""
    if _read_head(source)[1:4] == b"\xed\xed\xe8":
        raise source.error(
            "this is HMMER's binary format; give the text, as `hmmconvert -a` writes"
        )


def holds_profiles(given: Any) -> bool:
    """Whether an input is a model file rather than sequences. A pipe cannot be read twice."""
    if not isinstance(given, Source) or given.is_stdin or not Path(given.given).is_file():
        return False
    file = ModelFile(given.given)
    return is_archive(file) or holds_hmmer_text(file)


def holds_hmmer_text(source: ModelFile) -> bool:
    # Whichever reader comes next says what there is to say about the encoding.
    with suppress(BadInputError), suppress_messages(), source.open() as file:
        lines = map(str.strip, file.read(2**16).split("\n"))
        return next((line for line in lines if line[:1] not in "#"), "").startswith("HMMER")
    return False


def _read_head(source: ModelFile) -> bytes:
    with source.open_binary() as file:
        return file.read(4)


def check_library(families: list[Family], origin: str) -> list[Family]:
    """Return the profiles, after checking that they share an alphabet and have distinct names."""
    if len({family.alphabet for family in families}) > 1:
        raise BadInputError(
            f"{origin}: some profiles are of proteins and some of DNA; keep them in separate models"
        )
    [(name, count)] = Counter(family.name for family in families).most_common(1)
    if count > 1:
        raise BadInputError(f"{origin}: {count} profiles are named {name!r}; names must differ")
    return families


def _pack_family(family: Family) -> dict[str, Any]:
    return {
        "name": family.name,
        "alphabet": family.alphabet.name,
        "emissions": family.emissions,
        "links": family.transitions,
        "tails": dict(zip(_TAIL_KEYS, family.evalue_parameters, strict=True)),
        "notes": family.notes,
    }


def _unpack_family(parts: dict[str, Any]) -> Family:
    name, alphabet, notes = parts["name"], ALPHABETS[parts["alphabet"]], parts["notes"]
    if name.split() != [name] or any(
        tag not in NOTE_TAGS or text.splitlines() != [text] for tag, text in notes.items()
    ):
        raise ValueError("a profile's name or notes are damaged")
    n = len(parts["emissions"])
    if not 1 <= n <= MAX_COLUMNS:
        raise ValueError(f"{name!r} must have 1 to {MAX_COLUMNS:,} columns")
    emissions = _check_table(parts, "emissions", (n, alphabet.size), slice(None))
    transitions = _check_table(parts, "links", (n + 1, 7), *TRANSITION_GROUPS)
    evalue_parameters = EvalueParameters(*(Tail(*parts["tails"][kind]) for kind in _TAIL_KEYS))
    if not all(tail.is_valid for tail in evalue_parameters):
        raise ValueError(f"the statistics of {name!r} are out of range")
    return Family(name, alphabet, emissions, transitions, evalue_parameters, notes)


def _check_table(
    parts: dict[str, Any], name: str, shape: tuple[int, int], *groups: slice
) -> Floats:
    table = parts[name]
    if not isinstance(table, np.ndarray) or table.shape != shape or table.dtype != np.float64:
        raise ValueError(f"the {name} of {parts['name']!r} have the wrong shape or type")
    if not all(is_distribution(table[:, group], 1e-6).all() for group in groups):
        raise ValueError(f"the {name} of {parts['name']!r} are not probabilities")
    return table
