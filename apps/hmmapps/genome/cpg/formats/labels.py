"""Read annotated CpG islands from BED, GFF3, GenBank or EMBL, as detected from the content."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import unquote

from hmmapps import Source
from hmmapps.genome.formats.bed import read_bed_intervals
from hmmapps.genome.formats.gff import GffRow, is_gff_row, read_gff_rows, read_to_first_row
from hmmapps.genome.formats.intervals import Intervals, merge_intervals
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import FLAT_FILE_MARKS, read_flat_records

Locations = Iterator[tuple[str, int, int]]  # sequence name, start and end

# Only a note tells what a feature of these types is. A gene's note may mention CpG too.
_GENERIC_TYPES = {"misc_feature", "regulatory", "region", "biological_region", "sequence_feature"}
_ISLAND_NOTE = re.compile(r"cpg.?island|=cpg\b", re.IGNORECASE)  # the second is Ensembl's


def read_islands(source: Source) -> dict[str, Intervals]:
    """Read the islands of each sequence, sorted, with overlapping ones merged."""
    with source.open() as file:
        head = read_to_first_row(file)
        line = head[-1] if head else ""
        if line.startswith(FLAT_FILE_MARKS):
            entries = read_flat_records(source, file, len(head), line, only_features=True)
            locations = _find_in_features(record for _, record in entries)
        elif is_gff_row(line, needs_strand=True):
            locations = _find_in_gff(source, read_gff_rows(source, chain([line], file), len(head)))
        else:
            return read_bed_intervals(source, chain(head, file))
        islands = defaultdict(list)
        for name, start, end in locations:
            islands[name].append((start, end))
    if not islands:
        raise source.error("no feature has the type CpG_island, or a note that says CpG island")
    return {name: merge_intervals(pairs) for name, pairs in islands.items()}


def _is_island(feature_type: str, notes: str) -> bool:
    return "cpg" in feature_type.lower() or (
        feature_type in _GENERIC_TYPES and _ISLAND_NOTE.search(notes) is not None
    )


def _find_in_gff(source: Source, rows: Iterable[GffRow]) -> Locations:
    for row in rows:
        # UCSC and EMBOSS name the track or the program in the second column.
        if "cpg" in row.program.lower() or _is_island(row.type, unquote(row.attributes)):
            yield row.sequence, *row.parse_interval(source)


def _find_in_features(records: Iterable[Record]) -> Locations:
    for record in records:
        for feature in record.features:
            notes = " ".join(chain.from_iterable(feature.qualifiers.values()))
            if feature.location is not None and _is_island(feature.type, notes):
                for part in feature.location.parts:
                    if not part.ref:
                        yield record.name, int(part.start), int(part.end)
