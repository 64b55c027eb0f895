"""Converts profiles of proteins from HMMER's binary format, 3/f, to its text."""

import io
import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hmmdata.files import read_bytes, write_gzip

MAGIC, AMINO = 0xE8EDEDBA, 3
LETTERS = "ACDEFGHIKLMNPQRSTVWY"
TRANSITIONS = "m->m", "m->i", "m->d", "i->m", "i->i", "d->m", "d->d"
# The bits that say which optional fields a profile has.
DESC, RF, CS, MAP, ACC, CA, COMPO, CONS, MM = (1 << n for n in (1, 2, 3, 8, 9, 13, 14, 16, 17))


def extract(accessions: Path, source: Path, target: Path) -> None:
    """Write the profiles whose accessions a file lists."""
    lines = _convert_profiles(read_bytes(source), accessions.read_text("utf-8").split())
    write_gzip(target, "".join(f"{line}\n" for line in lines).encode())


def list_content(path: Path) -> Iterator[bytes]:
    """Every line but for its spacing, less those that name the program that wrote the file."""
    lines = read_bytes(path).splitlines()
    return (b" ".join(line.split()) for line in lines if not line.startswith(b"HMMER3"))


def _convert_profiles(content: bytes, accessions: Iterable[str]) -> Iterator[str]:
    """Yield the lines of the profiles with these accessions, which have cutoffs, as Pfam's do."""
    file, wanted = io.BytesIO(content), set(accessions)

    def read(layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    def read_text() -> str:
        return file.read(*read("i")).decode().rstrip("\0")

    while wanted:
        try:
            magic, flags, length, alphabet = read("4I")
            if (magic, alphabet) != (MAGIC, AMINO):
                raise ValueError("not HMMER's binary profiles of proteins")
            matches = [read("20f") for _ in range(length)]
            inserts = [read("20f") for _ in range(length + 1)]
            transitions = [read("7f") for _ in range(length + 1)]
            name = read_text()
            accession, description = (read_text() if flags & bit else "" for bit in (ACC, DESC))
            marks = {b: file.read(length + 2).decode() for b in (RF, MM, CONS, CS, CA) if flags & b}
            _command, (n_sequences, effective, _), date = read_text(), read("ifi"), read_text()
            columns = read(f"{length + 1}i") if flags & MAP else "-" * (length + 1)
            (checksum,), statistics, cutoffs = read("I"), read("6f"), read("6f")
            composition = read("20f") if flags & COMPO else ()
        except struct.error as error:
            raise ValueError(f"it ends without the profile {min(wanted)}") from error
        if accession not in wanted:
            continue
        wanted.remove(accession)
        yield from ("HMMER3/f", f"NAME  {name}", f"ACC   {accession}", f"DESC  {description}")
        yield from (f"LENG  {length}", "ALPH  amino")
        for tag, bit in {"RF": RF, "MM": MM, "CONS": CONS, "CS": CS, "MAP": MAP}.items():
            yield f"{tag:6}{'yes' if flags & bit else 'no'}"
        yield from (f"DATE  {date}", f"NSEQ  {n_sequences}", f"EFFN  {effective:f}")
        yield f"CKSUM {checksum}"
        for k, tag in enumerate(["GA", "TC", "NC"]):
            yield f"{tag:6}{cutoffs[2 * k]:.2f} {cutoffs[2 * k + 1]:.2f}"
        for k, tag in enumerate(["MSV", "VITERBI", "FORWARD"]):
            yield f"STATS LOCAL {tag:8} {statistics[2 * k]:8.4f} {statistics[2 * k + 1]:8.5f}"
        yield from (_format_row("HMM    ", LETTERS), _format_row("", TRANSITIONS))
        if composition:
            yield _format_row("COMPO", map(_format_cost, composition))
        for k in range(length + 1):
            if k:
                notes = " ".join(marks[b][k] if b in marks else "-" for b in (CONS, RF, MM, CS))
                yield f"{_format_row(k, map(_format_cost, matches[k - 1]))} {columns[k]:>6} {notes}"
            yield from (
                _format_row("", map(_format_cost, row)) for row in (inserts[k], transitions[k])
            )
        yield "//"


def _format_row(label: object, cells: Iterable[str]) -> str:
    return f"{label:>7} " + "".join(f" {cell:>8}" for cell in cells)


def _format_cost(probability: float) -> str:
    return f"{-math.log(probability):z.5f}" if probability else "*"
