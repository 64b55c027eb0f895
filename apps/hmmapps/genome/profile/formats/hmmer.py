"""Read and write HMMER3's text format, which stores probabilities as negative natural logs."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

import numpy as np

from hmmapps import Source
from hmmapps.genome.profile.data.alphabets import DNA, PROTEIN, Alphabet, Floats
from hmmapps.genome.profile.data.family import (
    MAX_COLUMNS,
    NOTE_TAGS,
    TRANSITION_GROUPS,
    EvalueParameters,
    Family,
    Tail,
    is_distribution,
)
from hmmapps.genome.profile.formats.model_files import check_not_pressed
from hmmapps.genome.profile.model.calibration import calibrate
from hmmapps.io.model_files import ModelFile

Line = tuple[int, list[str]]

_ALPHABETS = {"amino": PROTEIN, "dna": DNA, "rna": DNA}
_STATS_KINDS = "MSV", "VITERBI", "FORWARD"
_TRANSITION_NAMES = "m->m", "m->i", "m->d", "i->m", "i->i", "d->m", "d->d"


def write_hmmer(families: Iterable[Family], file: TextIO) -> None:
    for family in families:
        alphabet = family.alphabet
        fields = {"NAME": family.name, "LENG": len(family.emissions)}
        fields |= {"ALPH": "amino" if alphabet is PROTEIN else "DNA"}
        fields |= {"RF": "no", "MM": "no", "CONS": "yes", "CS": "no", "MAP": "no"} | family.notes
        print("HMMER3/f [hmmsuite]", file=file)
        for tag, value in fields.items():
            print(f"{tag:<5} {value}", file=file)
        for kind, (location, slope) in zip(_STATS_KINDS, family.evalue_parameters, strict=True):
            print(f"STATS LOCAL {kind:<7} {location:9.4f} {slope:8.5f}", file=file)
        print("HMM    ", *(f"{letter:^8}" for letter in alphabet.letters), file=file)
        print(" " * 7, *(f"{name:>8}" for name in _TRANSITION_NAMES), file=file)
        inserts = _format_row("", alphabet.background)
        print(_format_row("COMPO", family.emissions.mean(axis=0)), file=file)
        print(inserts, _format_row("", family.transitions[0]), sep="\n", file=file)
        for k, (emissions, letter) in enumerate(
            zip(family.emissions, family.consensus, strict=True), 1
        ):
            is_conserved = emissions.max() >= (0.5 if alphabet is PROTEIN else 0.9)
            marks = f"     - {letter if is_conserved else letter.lower()} - - -"
            print(_format_row(str(k), emissions), marks, file=file)
            print(inserts, _format_row("", family.transitions[k]), sep="\n", file=file)
        print("//", file=file)


def _format_row(label: str, probabilities: Floats) -> str:
    costs = (f"{abs(np.log(p)):8.5f}" if p > 0 else f"{'*':>8}" for p in probabilities)
    return " ".join([f"{label:>7} ", *costs])


def read_hmmer(source: ModelFile) -> list[Family]:
    """Read every profile of a file. Insert states get the background, as in HMMER's searches."""
    check_not_pressed(source)
    with source.open() as file:
        numbered = ((number, line.split()) for number, line in enumerate(file, start=1))
        lines = ((number, words) for number, words in numbered if words and words[0][0] != "#")
        families = [_read_family(source, first, lines) for first in lines]
    if not families:
        raise source.error("it holds no profile")
    return families


def _read_family(source: Source, first: Line, lines: Iterator[Line]) -> Family:
    start, (mark, *_) = first
    if not mark.startswith("HMMER3"):
        old = "this is HMMER2's format; HMMER's hmmconvert converts it"
        other = (
            "this is neither a .hmmz file nor HMMER3's text; `hmm profile train` makes a profile"
        )
        raise source.error(old if mark.startswith("HMMER2") else other, start)
    fields: dict[str, Line] = {}
    for number, (tag, *words) in lines:
        if tag == "HMM":
            break
        if tag == "STATS" and len(words) > 1:
            tag, words = words[1], words[2:]
        fields[tag] = number, words
    name, length, kind = (
        _get_field(source, start, fields, tag) for tag in ("NAME", "LENG", "ALPH")
    )
    if kind.lower() not in _ALPHABETS:
        raise source.error(f"the alphabet {kind!r} is not amino, DNA or RNA", fields["ALPH"][0])
    if not (length.isdecimal() and len(length) < 9 and 1 <= int(length) <= MAX_COLUMNS):
        raise source.error(f"LENG must be from 1 to {MAX_COLUMNS:,}", fields["LENG"][0])
    alphabet = _ALPHABETS[kind.lower()]
    emissions, transitions = _read_tables(source, start, lines, alphabet, int(length))
    if fields.keys() >= set(_STATS_KINDS):
        evalue_parameters = EvalueParameters(
            *(_parse_tail(source, fields[kind]) for kind in _STATS_KINDS)
        )
    else:
        evalue_parameters = calibrate(alphabet, emissions, transitions)
    notes = {
        tag: " ".join(words) for tag, (_, words) in fields.items() if tag in NOTE_TAGS and words
    }
    return Family(name, alphabet, emissions, transitions, evalue_parameters, notes)


def _get_field(source: Source, start: int, fields: dict[str, Line], tag: str) -> str:
    if tag not in fields or not fields[tag][1]:
        raise source.error(f"this profile has no {tag}", start)
    return fields[tag][1][0]


def _parse_tail(source: Source, line: Line) -> Tail:
    tail = Tail(*_parse_numbers(source, [line], 2)[0].tolist())
    if not tail.is_valid:
        raise source.error("the STATS line's location or slope is out of range", line[0])
    return tail


def _read_tables(
    source: Source, start: int, lines: Iterator[Line], alphabet: Alphabet, length: int
) -> tuple[Floats, Floats]:
    next(lines, None)  # the transitions' names
    body = list(islice((line for line in lines if line[1][0] != "COMPO"), 3 * length + 3))
    for k, (number, words) in enumerate(body[2::3], start=1):
        if words[0] != (wanted := str(k) if k <= length else "//"):
            raise source.error(f"expected a line that starts with {wanted}", number)
    if len(body) < 3 * length + 3:
        raise source.error("this profile has no closing //; is it truncated?", start)
    match_lines = [(number, words[1:]) for number, words in body[2:-1:3]]
    emissions = _parse_probabilities(source, match_lines, alphabet.size, [slice(None)])
    return emissions, _parse_probabilities(
        source, body[1::3], len(_TRANSITION_NAMES), TRANSITION_GROUPS
    )


def _parse_probabilities(
    source: Source, lines: list[Line], count: int, groups: Iterable[slice]
) -> Floats:
    """Parse `count` probabilities per line, and normalise each group of them."""
    table = np.exp(-np.maximum(_parse_numbers(source, lines, count), -1))
    for group in groups:
        if not (is_valid := is_distribution(table[:, group], 0.01)).all():
            raise source.error("the probabilities do not sum to 1", lines[is_valid.argmin()][0])
        table[:, group] /= table[:, group].sum(axis=1, keepdims=True)
    return table


def _parse_numbers(source: Source, lines: list[Line], count: int) -> Floats:
    table = np.empty((len(lines), count))
    for row, (number, words) in zip(table, lines, strict=True):
        try:
            costs = [np.inf if word == "*" else float(word) for word in words[:count]]
        except ValueError:
            costs = []
        if len(costs) != count:
            raise source.error(f"expected {count} numbers", number)
        row[:] = costs
    return table
