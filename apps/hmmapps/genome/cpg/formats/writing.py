"""Write islands as BED or GFF3, and the posterior as bedGraph.

Every writer iterates through `_check_and_count`, which refuses duplicate names and reports the
totals. `writers()` in the app's `app.py` lists the writers by file extension.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count, groupby
from operator import attrgetter
from typing import TextIO

import numpy as np

from hmmapps import BadInputError, Writer, say
from hmmapps.genome.cpg.data.islands import Calls, Island
from hmmapps.genome.formats.bed import check_bed_name
from hmmapps.genome.formats.gff import escape_seqid
from hmmapps.genome.formats.seen_names import SeenNames, describe_shared
from hmmcore.inspection.summary import format_count

CHUNK_ROWS = 2**16


def write_bed(results: Iterable[Calls], file: TextIO) -> None:
    """Write BED6. Statistics go in the name, since browsers give further columns other meanings."""
    for calls in _check_and_count(results):
        file.writelines(
            f"{check_bed_name(island.sequence)}\t{island.start}\t{island.end}\t"
            f"{_format_statistics(island)}\t{round(1000 * island.posterior)}\t.\n"
            for island in calls.islands
        )


def write_gff(results: Iterable[Calls], file: TextIO) -> None:
    file.write("##gff-version 3\n")
    numbers = count(1)
    for calls in _check_and_count(results):
        sizes = zip(calls.batch.records, np.diff(calls.batch.bounds).tolist(), strict=True)
        regions = {record.name: (record.offset, size) for record, size in sizes}
        for name, islands in groupby(calls.islands, attrgetter("sequence")):
            seqid = escape_seqid(name)
            offset, size = regions[name]
            file.write(f"##sequence-region {seqid} {offset + 1} {offset + size}\n")
            file.writelines(
                f"{seqid}\thmmsuite\tCpG_island\t{island.start + 1}\t{island.end}\t"
                f"{island.posterior:.3f}\t.\t.\tID=island{next(numbers)};{_format_statistics(island)}\n"
                for island in islands
            )


def write_bedgraph(results: Iterable[Calls], file: TextIO) -> None:
    """Write one row for each run of bases with the same posterior, to two decimals."""
    file.write('track type=bedGraph name="CpG island posterior" viewLimits=0:1 autoScale=off\n')
    for calls in _check_and_count(results):
        batch, (edges, percents) = calls.batch, calls.track
        cuts = np.union1d(edges[1:-1][percents[1:] != percents[:-1]], batch.bounds)
        names = [check_bed_name(record.name) for record in batch.records]
        shifts = np.array([record.offset for record in batch.records]) - batch.bounds[:-1]
        for first in range(0, len(cuts) - 1, CHUNK_ROWS):
            part = cuts[first : first + CHUNK_ROWS + 1]
            starts, ends = part[:-1], part[1:]
            indices = batch.bounds.searchsorted(starts, side="right") - 1
            values = percents[edges.searchsorted(starts, side="right") - 1]
            rows = np.column_stack(
                [indices, starts + shifts[indices], ends + shifts[indices], values]
            )
            file.writelines(
                f"{names[index]}\t{start}\t{end}\t{percent / 100:g}\n"
                for index, start, end, percent in rows.tolist()
            )


def condense(calls: Calls, write: Writer[Calls]) -> Calls:
    """Leave out the letters, and the posterior unless it is to be written."""
    track = calls.track
    if write is not write_bedgraph:
        track = track._replace(edges=track.edges[:1], percents=track.percents[:0])
    return replace(calls, batch=calls.batch.drop_letters(), track=track)


def _format_statistics(island: Island) -> str:
    return ";".join(f"{key}={value}" for key, value in island.qualifiers().items())


def _check_and_count(results: Iterable[Calls]) -> Iterator[Calls]:
    """Yield the results, refuse duplicate record names, and report the totals at the end."""
    islands = bases = 0
    with closing(SeenNames()) as seen:
        for calls in results:
            # The reader checks each input alone.
            names = [record.name for record in calls.batch.records]
            if (repeat := seen.add(names)) is not None:
                raise BadInputError(describe_shared(names[repeat]))
            yield calls
            islands, bases = islands + len(calls.islands), bases + int(calls.batch.bounds[-1])
    say(f"found {format_count(islands, 'island')} in {bases:,} bases")
