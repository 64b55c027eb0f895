"""Read hints: the introns seen in RNA-seq, as GFF, BED or STAR's SJ.out.tab."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.bed import BAD_BLOCKS, parse_blocks, split_bed_fields
from hmmapps.genome.formats.fields import is_comment, parse_position
from hmmapps.genome.formats.gff import is_gff_row
from hmmapps.genome.formats.records import Introns, Record, crop_introns
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.formats.names import NameCheck
from hmmapps.io.sources import is_name

Parser = Callable[[list[str]], tuple[int, ...]]
"""Turns a row's fields into start, end, strand and reads, for each of its introns in turn."""

_STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0}
_STAR_STRANDS = {"0": 0, "1": 1, "2": -1}
_MULTIPLICITY = re.compile(r"\bmult=([^;\s]*)")
# It ends in a strand of 0, 1 or 2 and five more numbers, where BED would have a sign.
_STAR_ROW = re.compile(r"[\s,;][012](?:[\s,;]+\d+){5}[\s,;]*$")
_BED_SIGN = re.compile(r'[\s,;"][-+.?][\s,;"]')
_EXPECTED = "expected introns as GFF, as BED with 6 or 12 columns, or as STAR's SJ.out.tab"


def attach_hints(batches: Iterable[Genome], hints: Any, n_inputs: int = 1) -> Iterator[Genome]:
    """Yield the batches of `n_inputs` inputs, with `Record.introns` filled in.

    `hints` is a file's name, or maps records' names to rows (start, end, strand, reads).
    """
    origin, introns = _load_hints(hints)
    names = NameCheck(origin, introns)

    def attach(batch: Genome) -> Genome:
        nonlocal n_inputs
        names.match(batch)
        n_inputs -= batch.is_last
        # This is before the last batch is labelled. A region may well have no hints.
        if not n_inputs and batch.records[0].is_whole:
            names.finish()
        records = [
            _place_on_record(record, introns[record.name], origin)
            if record.name in introns
            else record
            for record in batch.records
        ]
        return batch._replace(records=records)

    return map(attach, batches)


def _place_on_record(record: Record, introns: Introns, origin: str) -> Record:
    size, shift = len(record.letters), record.offset
    if record.is_whole and not record.is_circular and (end := introns[:, 1].max()) > size:
        raise BadInputError(
            f"{origin}: an intron ends at {end:,}, but {record.name} has {size:,} bases; is it "
            f"another assembly? If the DNA was cut short, add --region {record.name}:1-{size}"
        )
    return record._replace(introns=crop_introns(introns, shift, shift + size))


def _load_hints(hints: Any) -> tuple[str, dict[str, Introns]]:
    """Return the hints' name for messages, and the introns of each record."""
    if is_name(hints):
        source = Source(hints)
        origin, rows = source.name, _read_rows(source)
    elif isinstance(hints, Mapping):
        origin, rows = "hints", {name: _check_rows(name, each) for name, each in hints.items()}
    else:
        raise BadInputError("hints must be a file, or map names to (start, end, strand, reads)")
    merged = {name: _merge_introns(each) for name, each in rows.items()}
    if not (introns := {name: each for name, each in merged.items() if len(each)}):
        raise BadInputError(f"{origin}: it holds no introns with reads")
    return origin, introns


def _check_rows(name: str, given: ArrayLike) -> Introns:
    cause = f"hints: those of {name!r} must be rows (start, end, strand, reads) of whole numbers"
    try:
        rows = np.asarray(given, np.int64)
    except (TypeError, ValueError) as error:
        raise BadInputError(cause) from error
    if rows.size and rows.shape[1:] != (4,):
        raise BadInputError(cause)
    start, end, strand, reads = rows.reshape(-1, 4).T
    if ((start < 0) | (start >= end) | (abs(strand) > 1) | (reads < 0)).any():
        raise BadInputError(f"{cause}, with 0 <= start < end and a strand of 1, -1 or 0")
    return rows.reshape(-1, 4)


def _merge_introns(rows: Introns) -> Introns:
    """Sort the introns that have reads, and add up the reads of identical ones."""
    rows = rows[rows[:, 3] > 0]
    rows = rows[np.lexsort(rows.T[2::-1])]
    firsts = np.flatnonzero(np.diff(rows[:, :3], axis=0, prepend=-1).any(axis=1))
    return np.column_stack([rows[firsts, :3], np.add.reduceat(rows[:, 3], firsts)])


def _read_rows(source: Source) -> dict[str, Introns]:
    numbers: dict[str, array[int]] = defaultdict(lambda: array("q"))
    with source.open() as file:
        lines = enumerate(file, start=1)
        first = next((pair for pair in lines if _holds_numbers(pair[1], 2)), None)
        if first is None:
            raise source.error(_EXPECTED)
        parse = _choose_parser(first[1])
        for number, line in chain([first], lines):
            fields = line.rstrip("\n").split("\t")
            try:
                numbers[fields[0]].extend(parse(fields))
            except (ValueError, LookupError, OverflowError):  # an unusual row, or none
                if line.startswith(("##FASTA", ">")):
                    break
                if _holds_numbers(line, 1):
                    name, introns = _parse_with_care(source, number, line, parse)
                    numbers[name].extend(introns)
    rows: dict[str, array[int]] = defaultdict(lambda: array("q"))
    while numbers:
        name, found = numbers.popitem()
        if found and not name.startswith("#"):
            rows[name.strip().strip('"')] += found
    return {name: np.frombuffer(rows[name], np.int64).reshape(-1, 4) for name in reversed(rows)}


def _holds_numbers(line: str, count: int) -> bool:
    """Whether a line may be a row, and is no comment, title or header."""
    return not is_comment(line.lstrip(' "')) and len(re.findall(r"\b\d", line)) >= count


def _choose_parser(line: str) -> Parser:
    if is_gff_row(line):
        return _parse_gff
    return _parse_star if _STAR_ROW.search(line) and not _BED_SIGN.search(line) else _parse_bed


def _parse_with_care(
    source: Source, number: int, line: str, parse: Parser
) -> tuple[str, tuple[int, ...]]:
    """Parse a row as R or a spreadsheet saves it, or say what is wrong with it."""
    try:
        is_spaced = parse is _parse_gff and len(line.split()) >= 8 and "\t" not in line
        fields = line.split() if is_spaced else split_bed_fields(line.rstrip())
        for column in (3, 4) if parse is _parse_gff else (1, 2):
            fields[column] = str(parse_position(fields[column]))
        return fields[0], parse(fields)
    except KeyError as error:
        raise source.error(f"{error} is not a strand; {_EXPECTED}", number) from error
    except (IndexError, OverflowError, csv.Error) as error:
        raise source.error(_EXPECTED, number) from error
    except ValueError as error:
        raise source.error(str(error), number) from error


def _parse_gff(fields: list[str]) -> tuple[int, ...]:
    if fields[2].lower() != "intron":
        return ()
    found = _MULTIPLICITY.search(";".join(fields[8:]))
    reads = _parse_count(found[1] if found else fields[5])
    return _check_intron(int(fields[3]) - 1, int(fields[4]), _STRANDS[fields[6]], reads)


def _parse_star(fields: list[str]) -> tuple[int, ...]:
    """The count is that of the reads that map to one place alone."""
    start, end = int(fields[1]) - 1, int(fields[2])
    return _check_intron(start, end, _STAR_STRANDS[fields[3]], int(fields[6]))


def _parse_bed(fields: list[str]) -> tuple[int, ...]:
    """A row is an intron, unless it has blocks: then the gaps between them are."""
    start, strand, reads = int(fields[1]), _STRANDS[fields[5]], _parse_count(fields[4])
    if len(fields) < 12:
        return _check_intron(start, int(fields[2]), strand, reads)
    blocks = parse_blocks(start, *fields[10:12])
    if len(blocks) != int(fields[9]):
        raise ValueError(BAD_BLOCKS)
    introns: tuple[int, ...] = ()
    for (_, left), (right, _) in pairwise(blocks):
        introns += _check_intron(left, right, strand, reads)
    return introns


def _parse_count(text: str) -> int:
    """A row without a count, which some programs write as 0, stands for one read."""
    try:
        return 1 if text == "." else max(round(float(text)), 1)
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a number of reads") from None


def _check_intron(start: int, end: int, strand: int, reads: int) -> tuple[int, ...]:
    if not 0 <= start < end < 2**50 or not 0 <= reads < 2**50:
        raise ValueError("an intron must start within its sequence, and before it ends")
    return start, end, strand, reads
