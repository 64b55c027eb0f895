"""Select one record, or a region of it, written as in a genome browser."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from hmmapps import BadInputError
from hmmapps.genome.formats.intervals import crop_intervals
from hmmapps.genome.formats.records import Record, crop_introns

_POSITION = r"(\d[\d,]*(?:\.\d+(?=[km]))?)([km]?)b?"
_RANGE = re.compile(rf"(.+):\s*{_POSITION}\s*(?:-|\.\.)\s*{_POSITION}", re.IGNORECASE)
_UNITS = {"": 1, "k": 10**3, "m": 10**6}


def select_region(records: Iterable[Record], region: str | None, origin: str) -> Iterator[Record]:
    """Keep `NAME` or `NAME:FIRST-LAST`, whose positions are 1-based and both included."""
    if region is None:
        yield from records
        return
    region = region.strip()
    match = _RANGE.fullmatch(region)
    first_name, selected = None, list[Record]()
    for record in records:  # to the end, so that a damaged archive is still noticed
        first_name = first_name or record.name
        if record.name == region:  # a name may itself look like a range
            selected.append(record)
        elif match and record.name == match[1]:
            selected.append(_slice_record(record, *_parse_range(*match.groups()[1:])))
        del record  # before the next is read
    yield from selected
    if not selected:
        raise BadInputError(
            f"{origin}: no record matches the region {region!r}; "
            f"write NAME or NAME:FIRST-LAST, with a name such as {first_name!r}"
        )


def list_region_names(region: str) -> set[str]:
    """Return the names of the records that a region may lie on."""
    return {region.strip(), region.strip().rpartition(":")[0]}


def _parse_range(first: str, first_unit: str, last: str, unit: str) -> tuple[int, int]:
    start, end = _parse_position(first, first_unit), _parse_position(last, unit)
    if unit and not first_unit and start > 1 and _parse_position(first, unit) < end:
        raise BadInputError(
            f"the region {first}-{last}{unit} could start at {first} or at {first}{unit}; "
            f"write {first}{unit}-{last}{unit} or {first}-{end}"
        )
    return start, end


def _parse_position(number: str, unit: str) -> int:
    return int(Decimal(number.replace(",", "")) * _UNITS[unit.lower()])


def _slice_record(record: Record, first: int, last: int) -> Record:
    """Cut out these positions of the whole sequence, of which the record may be a region."""
    if last <= max(first - 1, 0):
        raise BadInputError(f"the region ends at {last:,}, before its first base")
    start, end, size = max(first - 1 - record.offset, 0), last - record.offset, len(record.letters)
    if start >= size or end <= 0:
        if record.is_whole:
            raise BadInputError(
                f"the region starts at {first:,}, but {record.name} has {size:,} bases"
            )
        raise BadInputError(
            f"{first:,}-{last:,} lies outside the region that was read, "
            f"{record.name}:{record.offset + 1:,}-{record.offset + size:,}"
        )
    return record._replace(
        letters=record.letters[start:end],
        offset=record.offset + start,
        is_whole=False,
        is_circular=False,
        repeats=crop_intervals(record.repeats, start, end),
        introns=crop_introns(record.introns, start, end),
    )
