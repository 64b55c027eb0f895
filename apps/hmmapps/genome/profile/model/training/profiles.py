"""A profile from each alignment, or each set of unaligned sequences, in an input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np

from hmmapps import BadInputError, printable, say, warn
from hmmapps.genome.profile.formats.reading import Batch, batches_of, stem_of
from hmmapps.genome.profile.model.alphabets import ALPHABETS, GAP_LETTERS, Alphabet, alphabet_of
from hmmapps.genome.profile.model.calibration import calibrated
from hmmapps.genome.profile.model.family import MOST_COLUMNS, Family, information
from hmmapps.genome.profile.model.targets import encoded, shuffled, ungapped
from hmmapps.genome.profile.model.training.baum_welch import Expectation
from hmmapps.genome.profile.model.training.counting import counted
from hmmapps.genome.profile.model.training.motifs import learnt_motif
from hmmapps.genome.profile.model.training.priors import Counts, estimated
from hmmapps.genome.profile.model.training.unaligned import learnt_family
from hmmcore import Spans

_WITH_INSERT = re.compile(rb"[a-z]*[^a-z]")
MOST_LETTERS = 500_000_000  # of one family, gaps included
MOST_CELLS = 25_000_000  # an unaligned sequence's length times the columns
WIDEST_MOTIF = 300

_LEAST_LIKENESS = 0.1  # of aligned rows, from 0 for chance to 1 for copies
_MOTIF_MARGIN = 10  # bits above the best motif of the shuffled sequences
_CUTOFFS = re.compile(r"-?\d+(\.\d+)? -?\d+(\.\d+)?")


@dataclass(frozen=True)
class Recipe:
    name: str | None = None
    alphabet: str | None = None
    aligned: bool | None = None
    width: int | None = None

    def __post_init__(self) -> None:
        if self.alphabet not in (None, *ALPHABETS):
            raise BadInputError(f"--alphabet is {self.alphabet!r}, but must be protein or dna")
        if self.width is not None and not 3 <= self.width <= WIDEST_MOTIF:
            raise BadInputError(f"--width is {self.width}, but must be from 3 to {WIDEST_MOTIF}")
        if self.width is not None and self.aligned:
            raise BadInputError("--width is for unaligned sequences; leave out --aligned")
        if self.name is not None and self.name.split() != [self.name]:
            raise BadInputError(f"--name is {self.name!r}, but must be one word")


def trained(given: Any, recipe: Recipe) -> Iterator[Family]:
    for batch in _families_in(given):
        if not any(row.translate(None, GAP_LETTERS + b"*?XxNn") for row in batch.letters):
            raise batch.error("its sequences hold no known letter")
        alphabet = ALPHABETS[recipe.alphabet] if recipe.alphabet else alphabet_of(batch.letters)
        emissions, links, share = estimated(alphabet, _counts(alphabet, batch, recipe))
        notes, n = _checked_notes(batch.notes), len(batch.names)
        name = "_".join(notes.pop("NAME", "").split()) or stem_of(batch.origin)
        notes |= {"NSEQ": str(n), "EFFN": f"{n * share:.6f}"}
        tails = calibrated(alphabet, emissions, links)
        family = Family(recipe.name or name, alphabet, emissions, links, tails, notes)
        consensus = family.consensus if len(emissions) <= 60 else family.consensus[:57] + "..."
        say(
            f"{printable(family.name)}: {len(emissions)} columns from {n} {alphabet.name} "
            f"sequences, {information(alphabet, emissions).sum():.0f} bits: {consensus}"
        )
        yield family


def _families_in(given: Any) -> Iterator[Batch]:
    """Each alignment of a Stockholm file is a family, and so is all of any other file."""
    names, letters, size = list[str](), list[bytes](), 0
    for batch in batches_of(given):
        size = sum(map(len, batch.letters)) + size * (not batch.is_aligned)
        if size > MOST_LETTERS:
            raise batch.error(f"it has more than the limit of {MOST_LETTERS:,} letters and gaps")
        if batch.is_aligned:
            yield batch
        else:
            names += batch.names
            letters += batch.letters
    if names:
        yield Batch(batch.origin, names, letters)


def _counts(alphabet: Alphabet, batch: Batch, recipe: Recipe) -> Counts:
    if recipe.width is not None:
        return _motif(alphabet, batch, recipe.width)
    if not (_is_aligned(alphabet, batch) if recipe.aligned is None else recipe.aligned):
        return _family(alphabet, batch)
    letters = _with_inserts_padded(batch)
    for name, row in zip(batch.names, letters, strict=True):
        if len(row) != len(letters[0]):
            raise batch.error(
                f"{name!r} has {len(row)} columns, but {batch.names[0]!r} has "
                f"{len(letters[0])}; mend the alignment, or drop its gaps with --no-aligned"
            )
    rows = encoded(alphabet, batch, letters).reshape(len(batch.names), -1)
    counts = counted(alphabet, rows)
    if not len(counts.emissions):
        raise batch.error("no column is filled in half of the sequences, so there is no profile")
    if len(counts.emissions) > MOST_COLUMNS:
        raise batch.error(f"it has more than the limit of {MOST_COLUMNS:,} well-filled columns")
    return counts


def _with_inserts_padded(batch: Batch) -> list[bytes]:
    """A2M and A3M put inserted letters in lower case, with no gaps beside them in other rows."""
    rows, lower = batch.letters, ascii_lowercase.encode()
    if len(set(map(len, rows))) == 1 or any(map(bytes.islower, rows)):
        return rows
    if len({len(row.translate(None, lower)) for row in rows}) > 1:
        return rows
    widths = np.zeros(1, np.int64)  # of each column with the insert before it; $ is one more
    for row in rows:
        widths = np.maximum(widths, list(map(len, _WITH_INSERT.findall(row + b"$"))))
    if len(rows) * widths.sum() > MOST_LETTERS:
        raise batch.error(f"it has more than the limit of {MOST_LETTERS:,} letters and gaps")
    return [
        b"".join(
            piece.rjust(width, b"-")
            for piece, width in zip(_WITH_INSERT.findall(row + b"$"), widths.tolist(), strict=True)
        )[:-1]
        for row in rows
    ]


def _is_aligned(alphabet: Alphabet, batch: Batch) -> bool:
    """FASTA is if it has gaps. Without any, rows of one length must also resemble each other."""
    if batch.is_aligned or len(batch.names) == 1:
        return True
    if any(row.translate(None, GAP_LETTERS) != row for row in batch.letters):
        return True
    if len(set(map(len, batch.letters))) > 1:
        return False
    rows = encoded(alphabet, batch, batch.letters).reshape(len(batch.names), -1)
    chance = np.square(np.bincount(rows.ravel()) / rows.size).sum()
    return bool((rows[1:] == rows[:-1]).mean() - chance >= _LEAST_LIKENESS * (1 - chance))


def _family(alphabet: Alphabet, batch: Batch) -> Counts:
    x = ungapped(alphabet, batch)
    usual = int(np.quantile(x.lengths[x.lengths > 0], 0.6))
    if usual > MOST_COLUMNS:
        raise batch.error(
            f"its sequences are longer than the limit of {MOST_COLUMNS:,} columns; "
            "--width finds a motif in them"
        )
    _check_cells(batch, x, usual)
    say(f"{batch.origin}: the sequences are not aligned, so Baum-Welch learns the profile")
    found = learnt_family(alphabet, x[x.lengths > 0])
    if strangers := len(x) - _n_members(found):
        warn(f"{batch.origin}: {strangers} of {len(x)} sequences are too unlike the rest to count")
    return found.counts


def _motif(alphabet: Alphabet, batch: Batch, width: int) -> Counts:
    x = ungapped(alphabet, batch)
    _check_cells(batch, x, width)
    long = x[x.lengths >= width]
    if len(long) < 2:
        raise batch.error(f"a motif needs two sequences of {width} letters or more")
    found = learnt_motif(alphabet, long, width)
    by_chance = learnt_motif(alphabet, shuffled(long, np.random.default_rng(0)), width)
    say(f"{batch.origin}: {_n_members(found)} of {len(x)} sequences hold the motif")
    if found.bits < by_chance.bits + _MOTIF_MARGIN:
        warn(f"{batch.origin}: the motif may be chance; the shuffled sequences have one as good")
    return found.counts


def _n_members(found: Expectation) -> int:
    return int((found.members >= 0.5).sum())


def _check_cells(batch: Batch, x: Spans, n_columns: int) -> None:
    if x.lengths.max() * n_columns > MOST_CELLS:
        name, most = batch.names[x.lengths.argmax()], MOST_CELLS // n_columns
        raise batch.error(f"{name!r} is longer than the limit of {most:,} for {n_columns} columns")


def _checked_notes(notes: dict[str, str]) -> dict[str, str]:
    """Pfam's older cutoffs hold two pairs of numbers, of which HMMER takes the first."""
    kept = {tag: text for tag, text in notes.items() if tag not in ("GA", "TC", "NC")}
    found = {tag: _CUTOFFS.match(text) for tag, text in notes.items() if tag not in kept}
    return kept | {tag: match[0] for tag, match in found.items() if match}
