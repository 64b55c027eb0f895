"""Read HMMER3's text format, which stores probabilities as negative natural logs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import TextIOWrapper
from typing import cast

import numpy as np

from hmmapps import BadInputError
from hmmapps.console.messages import suppress_messages
from hmmapps.genome.profile.data.alphabets import DNA, PROTEIN, Alphabet
from hmmapps.genome.profile.data.family import (
    MAX_COLUMNS,
    N_TRANSITIONS,
    NOTE_TAGS,
    RNA_NOTE,
    STATS_KINDS,
    EvalueParameters,
    Family,
    Tail,
)
from hmmapps.genome.profile.formats.blocks import find_first_line, read_whole_records
from hmmapps.genome.profile.formats.profiles import hmmer_numbers as numbers
from hmmapps.genome.profile.model.calibration import calibrate
from hmmapps.io.model_files import ModelFile
from hmmcore.arrays import Floats

_MARK = "HMMER3"
_PRESSED = b"\xed\xed\xe8"  # after one byte of version, in the binary files of hmmpress
_ALPHABETS = {"amino": PROTEIN, "dna": DNA, "rna": DNA}
_FIELD = re.compile(r"\n[ \t]*(?:STATS[ \t]+\S+[ \t]+)?(\S+)[ \t]*(.*)")


def holds_hmmer_text(source: ModelFile) -> bool:
    # Whichever reader comes next says what there is to say about the encoding.
    with suppress(BadInputError), suppress_messages(), source.open() as file:
        return find_first_line(source, file, "profile")[1].startswith("HMMER")
    return False


def count_profiles(source: ModelFile) -> int:
    with suppress_messages():
        return sum(text.count("\n" + _MARK) + 1 for _, text in _read_blocks(source))


def read_profiles(source: ModelFile) -> Iterator[Family]:
    for first_line, text in _read_blocks(source):
        yield from _Block(source, first_line, text).read_profiles()


def _read_blocks(source: ModelFile) -> Iterator[tuple[int, str]]:
    with source.open_binary() as binary:
        if binary.read(4)[1:] == _PRESSED:
            raise source.error(
                "this is HMMER's binary format; give the text, as `hmmconvert -a` writes"
            )
    with source.open() as file:
        # One description in another encoding must not stop the search of a whole library.
        cast(TextIOWrapper, file).reconfigure(errors="replace")
        number, line = find_first_line(source, file, "profile")
        _check_mark(source, line, number)
        yield from read_whole_records(file, number, line, _MARK)


def _check_mark(source: ModelFile, line: str, number: int) -> None:
    if line.startswith("HMMER2"):
        raise source.error("this is HMMER2's format; HMMER's hmmconvert converts it", number)
    if not line.startswith(_MARK):
        raise source.error(
            "this is neither a .hmmz file nor HMMER3's text; `hmm profile train` makes a profile",
            number,
        )


class _Block:
    """A stretch of a file that holds whole profiles."""

    def __init__(self, source: ModelFile, first_line: int, text: str) -> None:
        self.source, self.first_line, self.text = source, first_line, text
        padded = text + numbers.END_OF_TEXT
        self.codes = np.frombuffer(padded.encode("ascii", "replace"), np.uint8)
        if "\0" in text:
            raise self._error("this is not text", text.index("\0"))

    def read_profiles(self) -> Iterator[Family]:
        start = 0
        while start < len(self.text):
            family, start = self._read_profile(start)
            yield family

    def _read_profile(self, start: int) -> tuple[Family, int]:
        if start and not self.text.startswith("\n" + _MARK, start - 1):
            _check_mark(self.source, self.text[start : start + 9], self._find_line(start))
            raise self._error(f"{_MARK} must start its line", start)
        fields: dict[str, re.Match[str]] = {}
        for field in _FIELD.finditer(self.text, start):
            fields[field[1]] = field
            if field[1] == "HMM":
                break
        name, length, kind = (self._get_word(fields, t, start) for t in ("NAME", "LENG", "ALPH"))
        if (alphabet := _ALPHABETS.get(kind.lower())) is None:
            cause = f"the alphabet {kind!r} is not amino, DNA or RNA"
            raise self._error(cause, fields["ALPH"].end())
        if not (length.isdecimal() and len(length) < 9 and 1 <= int(length) <= MAX_COLUMNS):
            raise self._error(f"LENG must be from 1 to {MAX_COLUMNS:,}", fields["LENG"].end())
        emissions, transitions, end = self._read_tables(start, field.end(), alphabet, int(length))
        if fields.keys() >= set(STATS_KINDS):
            tails = EvalueParameters(*(self._parse_tail(fields[kind]) for kind in STATS_KINDS))
        else:
            tails = calibrate(alphabet, emissions, transitions)
        texts = {tag: " ".join(fields[tag][2].split()) for tag in NOTE_TAGS if tag in fields}
        notes = {tag: text for tag, text in texts.items() if text and tag not in RNA_NOTE}
        notes |= RNA_NOTE if kind.lower() == "rna" else {}
        return Family(name, alphabet, emissions, transitions, tails, notes), end

    def _read_tables(
        self, start: int, at: int, alphabet: Alphabet, length: int
    ) -> tuple[Floats, Floats, int]:
        emissions = np.empty((length, alphabet.size))
        transitions = np.empty((length + 1, N_TRANSITIONS))
        fault, at, k = numbers.parse_tables(self.codes, at, emissions, transitions)
        if fault == numbers.WHOLE:
            return emissions, transitions, at
        if fault == numbers.TRUNCATED:
            raise self._error("this profile has no closing //; is it truncated?", start)
        causes = {
            numbers.WRONG_START: f"expected a line that starts with {k if k <= length else '//'}",
            numbers.TOO_FEW_EMISSIONS: f"expected {alphabet.size} numbers",
            numbers.TOO_FEW_TRANSITIONS: f"expected {N_TRANSITIONS} numbers",
            numbers.WRONG_SUM: "the probabilities do not sum to 1",
        }
        raise self._error(causes[fault], at)

    def _get_word(self, fields: dict[str, re.Match[str]], tag: str, start: int) -> str:
        if tag not in fields or not (words := fields[tag][2].split()):
            raise self._error(f"this profile has no {tag}", start)
        return str(words[0])

    def _parse_tail(self, field: re.Match[str]) -> Tail:
        try:
            tail = Tail(*map(float, field[2].split()[:2]))
        except (TypeError, ValueError):
            raise self._error("expected 2 numbers", field.end()) from None
        if not tail.is_valid:
            raise self._error("the STATS line's location or slope is out of range", field.end())
        return tail

    def _find_line(self, at: int) -> int:
        return self.first_line + self.text.count("\n", 0, at)

    def _error(self, cause: str, at: int) -> BadInputError:
        return self.source.error(cause, self._find_line(at))
