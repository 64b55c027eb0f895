"""Islands as BED and GFF3, and the posterior as bedGraph."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count, groupby
from operator import attrgetter
from typing import TYPE_CHECKING, TextIO
from urllib.parse import quote

from hmmapps import BadInputError, say
from hmmapps.genome.formats.bed import bed_name
from hmmapps.genome.formats.seen_names import SeenNames

if TYPE_CHECKING:
    from hmmapps.genome.cpg.model.islands import Calls, Island

ROWS_AT_ONCE = 2**16


def write_bed(results: Iterable["Calls"], file: TextIO) -> None:
    """The measures go in the name, since browsers read further columns as exons and colours."""
    for calls in _checked(results):
        file.writelines(
            f"{bed_name(island.sequence)}\t{island.start}\t{island.end}\t"
            f"{_measures(island)}\t{round(1000 * island.posterior)}\t.\n"
            for island in calls.islands
        )


def write_gff(results: Iterable["Calls"], file: TextIO) -> None:
    file.write("##gff-version 3\n")
    numbers = count(1)
    for calls in _checked(results):
        records = {record.name: record for record in calls.batch.records}
        for name, islands in groupby(calls.islands, attrgetter("sequence")):
            seqid = quote(name, safe=":^*$@!+?|").replace("~", "%7E")
            offset, size = records[name].offset, len(records[name].letters)
            file.write(f"##sequence-region {seqid} {offset + 1} {offset + size}\n")
            file.writelines(
                f"{seqid}\thmmsuite\tCpG_island\t{island.start + 1}\t{island.end}\t"
                f"{island.posterior:.3f}\t.\t.\tID=island{next(numbers)};{_measures(island)}\n"
                for island in islands
            )


def write_bedgraph(results: Iterable["Calls"], file: TextIO) -> None:
    """A row for each run of bases with one posterior, to two decimals."""
    import numpy as np

    file.write('track type=bedGraph name="CpG island posterior" viewLimits=0:1 autoScale=off\n')
    for calls in _checked(results):
        batch, (edges, percents) = calls.batch, calls.track
        cuts = np.union1d(edges[1:-1][percents[1:] != percents[:-1]], batch.bounds)
        names = [bed_name(record.name) for record in batch.records]
        shifts = np.array([record.offset for record in batch.records]) - batch.bounds[:-1]
        for first in range(0, len(cuts) - 1, ROWS_AT_ONCE):
            part = cuts[first : first + ROWS_AT_ONCE + 1]
            starts, ends = part[:-1], part[1:]
            owners = batch.bounds.searchsorted(starts, side="right") - 1
            values = percents[edges.searchsorted(starts, side="right") - 1]
            rows = np.column_stack([owners, starts + shifts[owners], ends + shifts[owners], values])
            file.writelines(
                f"{names[owner]}\t{start}\t{end}\t{percent / 100:g}\n"
                for owner, start, end, percent in rows.tolist()
            )


def _measures(island: "Island") -> str:
    return ";".join(f"{key}={value}" for key, value in island.qualifiers().items())


def _checked(results: Iterable["Calls"]) -> Iterator["Calls"]:
    """Pass the results on, and say at the end what was found."""
    islands = bases = 0
    with closing(SeenNames()) as seen:
        for calls in results:
            # The reader checks each input alone.
            names = [record.name for record in calls.batch.records]
            if (repeat := seen.add(names)) is not None:
                raise BadInputError(f"duplicate id {names[repeat]!r}: it is in two of the inputs")
            yield calls
            islands, bases = islands + len(calls.islands), bases + len(calls.batch.letters)
    say(f"found {islands:,} island{'' if islands == 1 else 's'} in {bases:,} bases")
