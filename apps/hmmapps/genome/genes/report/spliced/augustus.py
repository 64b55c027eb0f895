"""Debian's AUGUSTUS, with the model that it ships for each species."""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmmapps.genome.formats.records import Introns, Record
from hmmapps.genome.genes.data.gene import Gene
from hmmapps.genome.genes.model.spliced.model import STANDARD_CODE
from hmmcore import map_in_threads

SPECIES = {
    "human": "human",
    "fly": "fly",
    "worm": "caenorhabditis",
    "arabidopsis": "arabidopsis",
    "yeast": "saccharomyces_cerevisiae_S288C",
    "pombe": "schizosaccharomyces_pombe",
    "zymoseptoria": "Sphaceloma_murrayae",  # It has none of its own. This is of the same class.
    "plasmodium": "pfalciparum",
}
_OPTIONS = [
    "--softmasking=1",
    "--UTR=off",
    "--stopCodonExcludedFromCDS=false",
    "--sample=0",  # Sampling gives it posteriors, but makes it several times slower.
    "--alternatives-from-evidence=false",
]
_MIN_READS, _MIN_FRACTION = 30, 0.1
_WEIGHTS_OF_HINTS = "--extrinsicCfgFile=extrinsic.M.RM.E.W.cfg"


def make_command(species: str, fasta: Path) -> list[str]:
    return ["augustus", f"--species={SPECIES[species]}", *_OPTIONS, str(fasta)]


def format_fasta(record: Record) -> bytes:
    """Write a record with its repeats in lower case."""
    letters = bytearray(record.letters)
    for begin, end in record.repeats.tolist():
        letters[begin:end] = letters[begin:end].lower()
    return b">%s\n%s\n" % (record.name.encode(), letters)


def run_augustus(species: str, records: Sequence[Record]) -> list[list[Gene]]:
    """Return each record's genes. It is given the records' hints, if they have any."""
    return list(map_in_threads(lambda record: _label(species, record), records))


def _drop_weak_hints(introns: Introns) -> Introns:
    """Deep RNA-seq shows many rare introns, which AUGUSTUS would follow."""
    starts, ends, _, reads = introns.T
    overlaps = (starts[:, None] < ends) & (starts < ends[:, None])
    strongest = (overlaps * reads).max(axis=1, initial=0)
    return np.asarray(introns[(reads >= _MIN_READS) & (reads >= _MIN_FRACTION * strongest)])


def _label(species: str, record: Record) -> list[Gene]:
    with tempfile.TemporaryDirectory() as folder:
        fasta, hints = Path(folder, "dna.fa"), Path(folder, "hints.gff")
        # Yeast's lower case marks low complexity, also in exons, and would cost AUGUSTUS a tenth.
        fasta.write_bytes(
            format_fasta(record).upper() if species == "yeast" else format_fasta(record)
        )
        hints.write_text(
            "".join(
                f"{record.name}\t.\tintron\t{start + 1}\t{end}\t0\t{'.+-'[strand]}\t.\t"
                f"mult={reads};pri=4;src=E\n"
                for start, end, strand, reads in _drop_weak_hints(record.introns).tolist()
            )
        )
        extra = [f"--hintsfile={hints}", _WEIGHTS_OF_HINTS] * (len(record.introns) > 0)
        command = make_command(species, fasta) + extra
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    exons = defaultdict(list)
    for row in (line.split("\t") for line in printed.splitlines()):
        if row[2:3] == ["CDS"]:
            exons[row[6], row[8]].append((int(row[3]) - 1, int(row[4])))
    return [
        Gene("", record, tuple(parts), int(f"{sign}1"), False, False, 1, 1, STANDARD_CODE)
        for (sign, _), parts in exons.items()
    ]
