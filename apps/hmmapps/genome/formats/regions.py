"""Select one record, or a region of it, written as in a genome browser."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from hmmapps import BadInputError
from hmmapps.genome.formats.intervals import crop_intervals
from hmmapps.genome.formats.records import Record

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
    first_name, found = None, False
    for record in records:  # to the end, so that a damaged archive is still noticed
        first_name = first_name or record.name
        if record.name == region:  # a name may itself look like a range
            found = True
            yield record
        elif match and record.name == match[1]:
            found = True
            yield _slice_record(record, *_parse_range(*match.groups()[1:]))
    if not found:
        raise BadInputError(
            f"{origin}: no record matches the region {region!r}; "
            f"write NAME or NAME:FIRST-LAST, with a name such as {first_name!r}"
        )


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
    start = max(first - 1, 0)
    if last <= start:
        raise BadInputError(f"the region ends at {last:,}, before its first base")
    if start >= len(record.letters):
        raise BadInputError(
            f"the region starts at {first:,}, but {record.name} has {len(record.letters):,} bases"
        )
    repeats = crop_intervals(record.repeats, start, last)
    return Record(record.name, record.letters[start:last], start, is_whole=False, repeats=repeats)
