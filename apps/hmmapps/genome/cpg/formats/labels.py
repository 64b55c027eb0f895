"""Read known islands from BED, GFF3, GenBank or EMBL, whichever the content turns out to be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import unquote

from hmmapps import Source
from hmmapps.genome.formats.bed import bed_intervals
from hmmapps.genome.formats.gff import Rows, cells_of, is_for_browser, is_gff, rows_from, span
from hmmapps.genome.formats.intervals import Intervals, merged
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import FLAT_FILE_MARKS, flat_records

Places = Iterator[tuple[str, int, int]]

# Features that leave it to a note to say what they are. A gene's note may mention CpG too.
_GENERIC = {"misc_feature", "regulatory", "region", "biological_region", "sequence_feature"}
_MARK = re.compile(r"cpg.?island|=cpg\b", re.IGNORECASE)  # the second is Ensembl's
_STRANDS = ("+", "-", ".", "?")


def read_islands(source: Source) -> dict[str, Intervals]:
    """The islands of each sequence, sorted, with those that overlap joined."""
    with source.open() as file:
        head = [""]
        for line in file:
            head.append(line)
            if line.strip() and not line.startswith("#") and not is_for_browser(line):
                break
        number, line = len(head) - 1, head[-1]
        cells = cells_of(line)
        if line.startswith(FLAT_FILE_MARKS):
            entries = flat_records(source, file, number, line, only_features=True)
            places = _among_features(record for _, record in entries)
        elif is_gff(cells) and len(cells) >= 8 and cells[6] in _STRANDS:
            places = _among_rows(source, rows_from(file, number, line))
        else:
            return bed_intervals(source, chain(head[1:], file))
        islands = defaultdict(list)
        for name, start, end in places:
            islands[name].append((start, end))
    if not islands:
        raise source.error("no feature has the type CpG_island, or a note that says CpG island")
    return {name: merged(pairs) for name, pairs in islands.items()}


def _is_island(kind: str, notes: str) -> bool:
    return "cpg" in kind.lower() or (kind in _GENERIC and _MARK.search(notes) is not None)


def _among_rows(source: Source, rows: Rows) -> Places:
    for number, cells in rows:
        if len(cells) < 8:
            raise source.error(f"a GFF3 row has nine columns, not {len(cells)}", number)
        # UCSC and EMBOSS name the track or the program in the second column.
        if "cpg" in cells[1].lower() or _is_island(cells[2], unquote(" ".join(cells[8:]))):
            yield unquote(cells[0]), *span(source, number, cells[3], cells[4], first=1)


def _among_features(records: Iterable[Record]) -> Places:
    for record in records:
        for feature in record.features:
            notes = " ".join(chain.from_iterable(feature.qualifiers.values()))
            if feature.location is not None and _is_island(feature.type, notes):
                for part in feature.location.parts:
                    if not part.ref:
                        yield record.name, int(part.start), int(part.end)
