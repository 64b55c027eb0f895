"""Convert profiles to and from the contents of a `.hmmz` file.

Their tables are stored in blocks of many profiles, which are quick to read one at a time.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hmmapps.genome.profile.data.alphabets import ALPHABETS
from hmmapps.genome.profile.data.family import (
    MAX_COLUMNS,
    N_TRANSITIONS,
    NOTE_TAGS,
    TRANSITION_GROUPS,
    EvalueParameters,
    Family,
    Tail,
    split_into_blocks,
)
from hmmcore.arrays import Floats

_TOLERANCE = 1e-6


def pack(families: Iterable[Family]) -> dict[str, Any]:
    return {"blocks": [_pack_block(block) for block in split_into_blocks(families)]}


def unpack(content: dict[str, Any]) -> Iterator[Family]:
    """Rebuild the profiles. The file is untrusted, so contents that do not fit raise ValueError."""
    for block in _get_blocks(content):
        yield from _unpack_block(block)


def count_profiles(content: dict[str, Any]) -> list[int]:
    """Return how many profiles each block holds, without reading its tables."""
    return [len(block["names"]) for block in _get_blocks(content)]


def _pack_block(families: list[Family]) -> dict[str, Any]:
    return {
        "names": [family.name for family in families],
        "alphabet": families[0].alphabet.name,
        "columns": [len(family.emissions) for family in families],
        "notes": [family.notes for family in families],
        "tails": np.array([family.evalue_parameters for family in families], float),
        "emissions": np.concatenate([family.emissions for family in families]),
        "links": np.concatenate([family.transitions for family in families]),
    }


def _get_blocks(content: dict[str, Any]) -> list[dict[str, Any]]:
    if not (blocks := content.get("blocks") or list(map(_upgrade, content.get("families", [])))):
        raise ValueError("it holds no profile")
    return blocks


def _upgrade(family: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has an entry for each profile, which becomes a block of one."""
    tails = [family["tails"][kind] for kind in ("diagonal", "viterbi", "forward")]
    return family | {
        "names": [family["name"]],
        "columns": [len(np.asarray(family["emissions"]))],
        "notes": [family["notes"]],
        "tails": np.array([tails], float),
    }


def _unpack_block(block: dict[str, Any]) -> Iterator[Family]:
    names, columns, alphabet = block["names"], block["columns"], ALPHABETS[block["alphabet"]]
    if not names or not all(type(n) is int and 1 <= n <= MAX_COLUMNS for n in columns):
        raise ValueError(f"a profile must have 1 to {MAX_COLUMNS:,} columns")
    emissions = _read_table(block, "emissions", (sum(columns), alphabet.size))
    transitions = _read_table(block, "links", (sum(columns) + len(names), N_TRANSITIONS))
    _check_probabilities("emissions", emissions, [slice(None)])
    _check_probabilities("links", transitions, TRANSITION_GROUPS)
    all_tails, end = _read_table(block, "tails", (len(names), 3, 2)).tolist(), 0
    rows = zip(names, columns, block["notes"], all_tails, strict=True)
    for number, (name, n, notes, pairs) in enumerate(rows):
        if name.split() != [name] or any(
            tag not in NOTE_TAGS or text.splitlines() != [text] for tag, text in notes.items()
        ):
            raise ValueError("a profile's name or notes are damaged")
        tails = EvalueParameters(*(Tail(*pair) for pair in pairs))
        if not all(tail.is_valid for tail in tails):
            raise ValueError(f"the statistics of {name!r} are out of range")
        first, end = end, end + n
        tables = emissions[first:end], transitions[first + number : end + number + 1]
        yield Family(name, alphabet, *tables, tails, notes)


def _read_table(block: dict[str, Any], name: str, shape: tuple[int, ...]) -> Floats:
    table = np.asarray(block[name])
    if table.shape != shape or table.dtype != np.float64:
        raise ValueError(f"its {name} have the wrong shape or type")
    return table


def _check_probabilities(name: str, table: Floats, groups: Iterable[slice]) -> None:
    sums = (np.einsum("ij->i", table[:, group]) for group in groups)
    is_in_range = table.min() >= 0 and table.max() <= 1
    if not (is_in_range and all(np.abs(each - 1).max() <= _TOLERANCE for each in sums)):
        raise ValueError(f"its {name} are not probabilities")
