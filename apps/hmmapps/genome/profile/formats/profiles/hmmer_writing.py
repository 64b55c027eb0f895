"""Write profiles in HMMER3's text format."""

from collections.abc import Iterable
from typing import TextIO

import numpy as np

from hmmapps.genome.profile.data.alphabets import PROTEIN
from hmmapps.genome.profile.data.family import STATS_KINDS, Family
from hmmcore.arrays import Floats

_TRANSITION_NAMES = "m->m", "m->i", "m->d", "i->m", "i->i", "d->m", "d->d"


def write_profiles(families: Iterable[Family], file: TextIO) -> None:
    for family in families:
        _write_header(family, file)
        inserts = _format_row("", family.alphabet.background)
        print(_format_row("COMPO", family.emissions.mean(axis=0)), file=file)
        print(inserts, _format_row("", family.transitions[0]), sep="\n", file=file)
        for k, (emissions, letter) in enumerate(
            zip(family.emissions, family.consensus, strict=True), 1
        ):
            is_conserved = emissions.max() >= (0.5 if family.alphabet is PROTEIN else 0.9)
            marks = f"     - {letter if is_conserved else letter.lower()} - - -"
            print(_format_row(str(k), emissions), marks, file=file)
            print(inserts, _format_row("", family.transitions[k]), sep="\n", file=file)
        print("//", file=file)


def _write_header(family: Family, file: TextIO) -> None:
    fields = {"NAME": family.name, "LENG": len(family.emissions), "ALPH": "amino"}
    if family.alphabet is not PROTEIN:
        fields |= {"ALPH": "DNA", "MAXL": family.max_length}
    fields |= {"RF": "no", "MM": "no", "CONS": "yes", "CS": "no", "MAP": "no"} | family.notes
    print("HMMER3/f [hmmsuite]", file=file)
    for tag, value in fields.items():
        print(f"{tag:<5} {value}", file=file)
    for kind, (location, slope) in zip(STATS_KINDS, family.evalue_parameters, strict=True):
        print(f"STATS LOCAL {kind:<7} {location:9.4f} {slope:8.5f}", file=file)
    letters = family.spell(family.alphabet.letters)
    print("HMM    ", *(f"{letter:^8}" for letter in letters), file=file)
    print(" " * 7, *(f"{name:>8}" for name in _TRANSITION_NAMES), file=file)


def _format_row(label: str, probabilities: Floats) -> str:
    costs = (f"{abs(np.log(p)):8.5f}" if p > 0 else f"{'*':>8}" for p in probabilities)
    return " ".join([f"{label:>7} ", *costs])
