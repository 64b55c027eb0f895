"""Build a family's profile from an alignment or from unaligned sequences."""

import re
from dataclasses import dataclass

import numpy as np

from hmmapps import BadInputError, printable, say, warn
from hmmapps.genome.profile.data.alignments import pad_insertions
from hmmapps.genome.profile.data.alphabets import (
    ALPHABETS,
    DNA,
    GAP_LETTERS,
    Alphabet,
    guess_alphabet,
)
from hmmapps.genome.profile.data.family import CUTOFF_TAGS, MAX_COLUMNS, RNA_NOTE, Family
from hmmapps.genome.profile.data.sequences import SequenceBatch
from hmmapps.genome.profile.model.calibration import calibrate
from hmmapps.genome.profile.model.scoring import relative_entropy
from hmmapps.genome.profile.model.targets import encode_rows, encode_ungapped, shuffle
from hmmapps.genome.profile.model.training.baum_welch import Expectation
from hmmapps.genome.profile.model.training.counting import count_alignment
from hmmapps.genome.profile.model.training.motifs import find_motif
from hmmapps.genome.profile.model.training.priors import Counts, estimate_parameters
from hmmapps.genome.profile.model.training.unaligned import fit_unaligned
from hmmapps.io.sources import strip_compression
from hmmcore import Spans

MAX_CELLS = 25_000_000  # an unaligned sequence's length times the columns
MAX_UNALIGNED_COLUMNS, MAX_MOTIF_WIDTH = 5000, 300

_MIN_SIMILARITY = 0.1  # of aligned rows, where 0 is random and 1 is identical
_MOTIF_MARGIN = 10  # bits above the best motif of the shuffled sequences
_CUTOFFS = re.compile(r"(-?\d+(?:\.\d+)?)(?:;?\s+(-?\d+(?:\.\d+)?))?")


@dataclass(frozen=True)
class BuildOptions:
    """The options of `hmm profile train`. None means to decide from the input."""

    name: str | None = None
    alphabet: str | None = None
    aligned: bool | None = None
    width: int | None = None

    def __post_init__(self) -> None:
        if self.alphabet not in (None, *ALPHABETS):
            raise BadInputError(f"--alphabet is {self.alphabet!r}, but must be protein or dna")
        if self.width is not None and not 3 <= self.width <= MAX_MOTIF_WIDTH:
            raise BadInputError(f"--width is {self.width}, but must be from 3 to {MAX_MOTIF_WIDTH}")
        if self.width is not None and self.aligned:
            raise BadInputError("--width is for unaligned sequences; leave out --aligned")
        if self.name is not None and self.name.split() != [self.name]:
            raise BadInputError(f"--name is {self.name!r}, but must be one word")


def build_family(batch: SequenceBatch, options: BuildOptions) -> Family:
    """Count, apply the priors and calibrate the E-values, as hmmbuild does."""
    if not any(row.translate(None, GAP_LETTERS + b"*?XxNn") for row in batch.letters):
        raise batch.error("its sequences hold no known letter")
    alphabet = ALPHABETS[options.alphabet] if options.alphabet else guess_alphabet(batch.letters)
    counts = _collect_counts(alphabet, batch, options)
    emissions, transitions, scale = estimate_parameters(alphabet, counts)
    notes, n = _clean_notes(batch.notes), len(batch.names)
    name = "_".join(notes.pop("NAME", "").split()) or _name_after_file(batch.origin)
    notes |= {"NSEQ": str(n), "EFFN": f"{n * scale:.6f}"}
    if alphabet is DNA and _count_letter(batch, b"U") > _count_letter(batch, b"T"):
        notes |= RNA_NOTE
    evalue_parameters = calibrate(alphabet, emissions, transitions)
    family = Family(
        options.name or name, alphabet, emissions, transitions, evalue_parameters, notes
    )
    consensus = family.consensus if len(emissions) <= 60 else family.consensus[:57] + "..."
    kind = notes.get("ALPH", alphabet.name)
    say(
        f"{printable(family.name)}: {len(emissions)} columns from {n} {kind} "
        f"sequences, {relative_entropy(alphabet, emissions).sum():.0f} bits: {consensus}"
    )
    return family


def _count_letter(batch: SequenceBatch, letter: bytes) -> int:
    return sum(row.upper().count(letter) for row in batch.letters)


def _collect_counts(alphabet: Alphabet, batch: SequenceBatch, options: BuildOptions) -> Counts:
    if options.width is not None:
        return _count_motif(alphabet, batch, options.width)
    if not (_looks_aligned(alphabet, batch) if options.aligned is None else options.aligned):
        return _count_unaligned(alphabet, batch)
    letters = pad_insertions(batch)
    for name, row in zip(batch.names, letters, strict=True):
        if len(row) != len(letters[0]):
            raise batch.error(
                f"{name!r} has {len(row)} columns, but {batch.names[0]!r} has "
                f"{len(letters[0])}; fix the alignment, or drop its gaps with --no-aligned"
            )
    rows = encode_rows(alphabet, batch, letters).reshape(len(batch.names), -1)
    counts = count_alignment(alphabet, rows)
    if not len(counts.emissions):
        raise batch.error("no column is filled in half of the sequences, so there is no profile")
    if len(counts.emissions) > MAX_COLUMNS:
        raise batch.error(f"it has more than the limit of {MAX_COLUMNS:,} well-filled columns")
    return counts


def _looks_aligned(alphabet: Alphabet, batch: SequenceBatch) -> bool:
    """Whether the format or gaps show an alignment, or else rows of equal length are similar."""
    if batch.is_aligned or len(batch.names) == 1:
        return True
    if any(row.translate(None, GAP_LETTERS) != row for row in batch.letters):
        return True
    if len(set(map(len, batch.letters))) > 1:
        return False
    rows = encode_rows(alphabet, batch, batch.letters).reshape(len(batch.names), -1)
    random_identity = np.square(np.bincount(rows.ravel()) / rows.size).sum()
    identity = (rows[1:] == rows[:-1]).mean()
    return bool(identity - random_identity >= _MIN_SIMILARITY * (1 - random_identity))


def _count_unaligned(alphabet: Alphabet, batch: SequenceBatch) -> Counts:
    x = encode_ungapped(alphabet, batch)
    typical = int(np.quantile(x.lengths[x.lengths > 0], 0.6))
    if typical > MAX_UNALIGNED_COLUMNS:
        raise batch.error(
            f"its sequences are longer than the limit of {MAX_UNALIGNED_COLUMNS:,} columns for "
            "unaligned ones; --width finds a motif in them"
        )
    _check_cells(batch, x, typical)
    say(f"{batch.origin}: the sequences are not aligned, so Baum-Welch learns the profile")
    found = fit_unaligned(alphabet, x[x.lengths > 0])
    if outliers := len(x) - _count_members(found):
        warn(f"{batch.origin}: {outliers} of {len(x)} sequences are too unlike the rest to count")
    return found.counts


def _count_motif(alphabet: Alphabet, batch: SequenceBatch, width: int) -> Counts:
    x = encode_ungapped(alphabet, batch)
    _check_cells(batch, x, width)
    long = x[x.lengths >= width]
    if len(long) < 2:
        raise batch.error(f"a motif needs two sequences of {width} letters or more")
    found = find_motif(alphabet, long, width)
    control = find_motif(alphabet, shuffle(long, np.random.default_rng(0)), width)
    say(f"{batch.origin}: {_count_members(found)} of {len(x)} sequences hold the motif")
    if found.bits < control.bits + _MOTIF_MARGIN:
        warn(f"{batch.origin}: the motif may be chance; the shuffled sequences have one as good")
    return found.counts


def _count_members(found: Expectation) -> int:
    return int((found.membership >= 0.5).sum())


def _check_cells(batch: SequenceBatch, x: Spans, n_columns: int) -> None:
    if x.lengths.max() * n_columns > MAX_CELLS:
        name, limit = batch.names[x.lengths.argmax()], MAX_CELLS // n_columns
        raise batch.error(f"{name!r} is longer than the limit of {limit:,} for {n_columns} columns")


def _clean_notes(notes: dict[str, str]) -> dict[str, str]:
    """Make each cutoff one pair of numbers. Older Pfam has two pairs, and Rfam a single number."""
    kept = {tag: text for tag, text in notes.items() if tag not in CUTOFF_TAGS}
    found = {tag: _CUTOFFS.match(text) for tag, text in notes.items() if tag not in kept}
    return kept | {tag: f"{m[1]} {m[2] or m[1]}" for tag, m in found.items() if m}


def _name_after_file(origin: str) -> str:
    return "_".join(strip_compression(origin).stem.split()) or "family"
