"""Read named sequences from FASTA, Stockholm, Clustal, GenBank or EMBL, by their content."""

import re
import string
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from hmmapps import BadInputError, Source
from hmmapps.genome.formats.seen_names import SeenNames, repeated
from hmmapps.genome.profile.model.alphabets import GAP_LETTERS

BLOCK = 2**22  # characters of FASTA in a batch, unless a record is longer
NOTES = {"ID": "NAME", "AC": "ACC", "DE": "DESC", "GA": "GA", "TC": "TC", "NC": "NC"}

_HEADER = re.compile(r"\n>[^\S\n]*(\S*).*")
_SPACE = string.whitespace.encode()
_ALLOWED = string.ascii_letters.encode() + GAP_LETTERS + b"*?"
_CLUSTAL_HEADER = re.compile(
    "CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|KALIGN|BIOPYTHON|.{,80} multiple sequence alignment", re.I
)


@dataclass
class Batch:
    """Some sequences with their gaps: a whole alignment, or a part of a FASTA file."""

    origin: str
    names: list[str]
    letters: list[bytes]
    is_aligned: bool = False
    """Whether the format says so."""
    notes: dict[str, str] = field(default_factory=dict)
    """What a Stockholm file says of the family, under HMMER's tags."""
    text: str = ""
    """The FASTA that was parsed, from `first_line` on."""
    first_line: int = 1

    def line_of(self, record: int) -> int:
        lines = enumerate(self.text.split("\n"), self.first_line)
        return [number for number, line in lines if line.lstrip().startswith(">")][record]

    def error(self, cause: str) -> BadInputError:
        return BadInputError(f"{self.origin}: {cause}")


def batches_of(given: Any) -> Iterator[Batch]:
    """`given` is a `Source`, a `Batch`, or Biopython's records or alignment."""
    if not isinstance(given, Source):
        yield given if isinstance(given, Batch) else _from_memory(given)
        return
    with given.open() as file:
        number, line = _first_content(given, file)
        if line.startswith(">"):
            yield from _fasta(given, file, number, line)
        elif _is_stockholm(line):
            yield from _stockholm(given, enumerate(chain([line], file), number))
        elif _CLUSTAL_HEADER.match(line):
            yield _clustal(given, enumerate(file, number + 1))
        elif line.startswith(("LOCUS ", "ID   ")):
            from hmmapps.genome.formats.sequences import flat_records

            for _, record in flat_records(given, file, number, line):
                yield Batch(given.name, [record.name], [bytes(record.letters)])
        elif line.startswith("HMMER"):
            raise given.error("this is a profile, not sequences; give it with -m", number)
        else:
            marks = "FASTA starts with '>name', Stockholm with '# STOCKHOLM', Clustal with CLUSTAL"
            raise given.error(f"a header is missing: {marks}", number)


def database_of(inputs: Iterable[Any]) -> Iterator[Batch]:
    """The batches of all the inputs. A hit is known by its name, so none may come twice."""
    with closing(SeenNames()) as seen:
        for batch in chain.from_iterable(map(batches_of, inputs)):
            if (repeat := seen.add(batch.names)) is not None:
                place = f", line {batch.line_of(repeat)}" if batch.text else ""
                raise BadInputError(f"{batch.origin}{place}: {repeated(batch.names[repeat])}")
            yield batch


def stem_of(origin: str) -> str:
    """A name for the family that a file holds."""
    return "_".join(Path(origin.removesuffix(".gz")).stem.split()) or "family"


def _is_stockholm(line: str) -> bool:
    return line.lstrip("# \t").upper().startswith("STOCKHOLM")


def _first_content(source: Source, file: TextIO) -> tuple[int, str]:
    for number, line in enumerate(iter(lambda: file.readline(BLOCK), ""), start=1):
        if line.strip() and (line.lstrip()[0] not in "#;" or _is_stockholm(line)):
            return number, line.lstrip()
    raise source.error("it holds no sequence")


def _fasta(source: Source, file: TextIO, number: int, first_line: str) -> Iterator[Batch]:
    for text in _whole_records(file, first_line):
        names, letters = _parsed(text) or _parsed_by_line(source, number, text)
        yield Batch(source.name, names, letters, text=text, first_line=number)
        number += text.count("\n")


def _whole_records(file: TextIO, first_line: str) -> Iterator[str]:
    waiting = [first_line]
    while block := file.read(BLOCK):
        cut = block.rfind("\n>") + 1
        if cut and len(block) == BLOCK:
            yield "".join([*waiting, block[:cut]])
            waiting = [block[cut:]]
        else:
            waiting.append(block)
    yield "".join(waiting)


def _parsed(text: str) -> tuple[list[str], list[bytes]] | None:
    """The names and the letters, or None if there is anything else in the text."""
    pieces = _HEADER.split("\n" + text)
    names, bodies = pieces[1::2], ">".join(pieces[2::2]).encode().translate(None, _SPACE)
    if not all(names) or bodies.translate(None, _ALLOWED) != b">" * (len(names) - 1):
        return None
    rows = bodies.split(b">")
    return names, [row.rstrip(b"*") for row in rows] if b"*" in bodies else rows


def _parsed_by_line(source: Source, first: int, text: str) -> tuple[list[str], list[bytes]]:
    """The slow way, which passes over comments and indents, and can name a faulty line."""
    names, bodies = [], list[list[bytes]]()
    for number, line in enumerate(map(str.strip, text.split("\n")), first):
        if line == ">":
            raise source.error("the header has no name", number)
        if line.startswith(">"):
            names.append(line[1:].split()[0])
            bodies.append([])
        elif not line.startswith(("#", ";")):
            bodies[-1].append(_letters(source, number, line))
    return names, [b"".join(body).rstrip(b"*") for body in bodies]


def _letters(source: Source, number: int | None, text: str) -> bytes:
    letters = "".join(text.split()).encode()
    if foreign := letters.translate(None, _ALLOWED).decode():
        if foreign[0] == ">":
            raise source.error("a '>' header must start on a line of its own", number)
        raise source.error(f"{foreign[0]!r} is not a letter of a sequence", number)
    return letters


class _Rows:
    """An alignment's rows, which come in blocks."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pieces: dict[str, list[bytes]] = {}
        self.last_lines: dict[str, int] = {}

    def add(self, number: int, words: list[str]) -> None:
        name, *rest = words
        if not rest:
            raise self.source.error(f"expected a name and its letters, not {name[:40]!r}", number)
        self.pieces.setdefault(name, []).append(_letters(self.source, number, "".join(rest)))
        self.last_lines[name] = number

    def batch(self, number: int, notes: dict[str, str]) -> Batch:
        if not self.pieces:
            raise self.source.error("the alignment holds no sequence", number)
        rows = {name: b"".join(pieces) for name, pieces in self.pieces.items()}
        first = next(iter(rows))
        for name, row in rows.items():
            if len(row) != len(rows[first]):
                raise self.source.error(
                    f"{name!r} has {len(row)} columns, but {first!r} has {len(rows[first])}; "
                    "is the file cut short, or a name used twice?",
                    self.last_lines[name],
                )
        return Batch(self.source.name, list(rows), list(rows.values()), True, notes)


def _stockholm(source: Source, lines: Iterable[tuple[int, str]]) -> Iterator[Batch]:
    rows, notes = _Rows(source), dict[str, str]()
    for number, line in lines:
        words = line.split()
        if words[:1] == ["//"]:
            yield rows.batch(number, notes)
            rows, notes = _Rows(source), {}
        elif words[:1] == ["#=GF"] and len(words) > 2 and words[1] in NOTES:
            notes.setdefault(NOTES[words[1]], " ".join(words[2:]))
        elif words and not words[0].startswith("#"):
            rows.add(number, words)
    if rows.pieces or notes:
        raise source.error("the alignment has no closing //; is it truncated?", number)


def _clustal(source: Source, lines: Iterable[tuple[int, str]]) -> Batch:
    rows, number = _Rows(source), 1
    for number, line in lines:
        if line.strip(string.whitespace + "*:."):  # Those mark the conserved columns.
            words = line.split()
            rows.add(number, words[:-1] if len(words) > 2 and words[-1].isdecimal() else words)
    return rows.batch(number, {})


def _from_memory(data: Any) -> Batch:
    from Bio.Align import MultipleSeqAlignment
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    names, letters = [], []
    is_one = isinstance(data, SeqRecord | Seq) or not isinstance(data, Iterable)
    for number, given in enumerate([data] if is_one else data, start=1):
        name, sequence = f"sequence{number}", given
        if isinstance(given, SeqRecord):
            name = name if given.id in (None, "", "<unknown id>") else "_".join(given.id.split())
            sequence = given.seq
        if not isinstance(sequence, Seq):
            raise BadInputError(f"expected a SeqRecord or a Seq, not {type(sequence).__name__}")
        names.append(name)
        letters.append(_letters(Source(name), None, str(sequence)).rstrip(b"*"))
    if not names:
        raise BadInputError("input: it holds no sequence")
    return Batch("input", names, letters, isinstance(data, MultipleSeqAlignment))
