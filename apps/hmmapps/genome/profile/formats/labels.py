"""Read the known family membership of sequences, for `evaluate`."""

import csv
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from hmmapps import BadInputError, Source, warn

_HEADINGS = {
    **dict.fromkeys(["target", "id", "name", "sequence", "protein"], "target"),
    **dict.fromkeys(["family", "profile", "query"], "family"),
    **dict.fromkeys(["evalue", "e-value", "e_value", "e value"], "evalue"),
}


class Member(NamedTuple):
    """A known member of a family. It has an E-value if the table came from another search."""

    target: str
    family: str
    evalue: float = 0.0


def read_members(labels: Any, families: Collection[str]) -> list[Member]:
    """Return the members of these families, from a `Source` or a mapping of targets to families."""
    only = next(iter(families)) if len(families) == 1 else None
    if isinstance(labels, Source):
        origin, members = labels.name, _read_table(labels, only)
    elif isinstance(labels, Mapping):
        origin = "labels"
        members = [Member(str(name), str(family)) for name, family in labels.items()]
    else:
        raise BadInputError("labels must be a file, or a dict from sequences to their families")
    spellings = {name.casefold(): name for name in families} | {name: name for name in families}
    known, others = [], []
    for member in members:
        if family := spellings.get(member.family) or spellings.get(member.family.casefold()):
            known.append(member._replace(family=family))
        else:
            others.append(member.family)
    if not known:
        raise BadInputError(
            f"{origin}: no row names a family of the model, such as {min(families)!r}"
        )
    if others:
        warn(f"{origin}: {len(others)} rows name families not in the model, such as {others[0]!r}")
    return known


def _read_table(source: Source, only_family: str | None) -> list[Member]:
    with source.open() as file:
        rows = [(number, line, _split_cells(line)) for number, line in enumerate(file, start=1)]
    columns = {"target": 0, "family": 1}
    for number, _, cells in rows:
        headings = [_HEADINGS.get(cell.lower().lstrip("# ")) for cell in cells]
        if "target" in headings and (
            len(cells) == 1 or "family" in headings or "evalue" in headings
        ):
            columns = {
                name: headings.index(name) for name in _HEADINGS.values() if name in headings
            }
            rows = rows[number:]
            break
    members = []
    for number, line, cells in rows:
        if not any(cells) or cells[0].startswith("#"):
            continue
        if line.startswith(">"):
            raise source.error("this is FASTA; give a table of targets and families", number)
        given = {name: cells[at] for name, at in columns.items() if at < len(cells)}
        family = given.get("family", only_family)
        if not given.get("target") or family is None:
            raise source.error("expected a sequence's name and its family", number)
        members.append(Member(given["target"], family, _parse_evalue(source, number, given)))
    return members


def _split_cells(line: str) -> list[str]:
    separator = next((mark for mark in "\t;," if mark in line), " ")
    if len(line) >= csv.field_size_limit():
        return [line]
    cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True))
    return [cell.strip().removeprefix("'") for cell in cells]


def _parse_evalue(source: Source, number: int, given: dict[str, str]) -> float:
    text = given.get("evalue", "0")
    try:
        if (evalue := float(text.replace(",", "."))) >= 0:
            return evalue
    except ValueError:
        pass
    raise source.error(f"{text[:40]!r} is not an E-value", number)
