"""The methods that the report and the benchmark compare with. Each takes DNA as ASCII codes."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from hmmapps.genome.cpg.data.definition import MIN_LENGTH
from hmmapps.genome.formats.intervals import Intervals, find_runs
from hmmapps.lazy import lazy_imports

with lazy_imports():
    from hmmlearn import hmm

    from hmmapps.genome.cpg.model import textbook

WINDOW = 300
MIN_CPG_DENSITY = 0.06
EMBOSS = "newcpgreport"

Letters = NDArray[np.uint8]


def run_sliding_window(letters: Letters) -> Intervals:
    """Call the bases whose surrounding window has a CpG density above `MIN_CPG_DENSITY`."""
    is_cpg = (letters[:-1] == ord("C")) & (letters[1:] == ord("G"))
    cumulative = np.cumsum(is_cpg, dtype=np.int32)
    return (
        _find_long_runs(cumulative[WINDOW:] - cumulative[:-WINDOW] > MIN_CPG_DENSITY * WINDOW)
        + WINDOW // 2
    )


def run_hmmlearn(letters: Letters) -> Intervals:
    """Run hmmlearn's Viterbi with the textbook model, between runs of ambiguous bases."""
    ours, model = textbook.make_published_model().hmm, hmm.CategoricalHMM(8, n_features=4)
    model.startprob_, model.transmat_ = ours.start, ours.transitions
    model.emissionprob_ = np.tile(np.eye(4), (2, 1))  # each state emits its own base
    codes = textbook.BASE_CODES[letters]
    inside = np.zeros(len(codes), bool)
    for start, end in find_runs(codes != textbook.UNKNOWN):
        inside[start:end] = model.predict(codes[start:end, None]) < 4
    return _find_long_runs(inside)


def run_emboss(letters: Letters) -> Intervals:
    with TemporaryDirectory() as folder:
        fasta, report = Path(folder, "dna.fa"), Path(folder, "islands.txt")
        fasta.write_bytes(b">dna\n" + letters.tobytes() + b"\n")
        subprocess.run(make_emboss_command(fasta, report), check=True, capture_output=True)
        rows = re.findall(r"CpG island\s+(\d+)\.\.(\d+)", report.read_text())
    return np.array([(int(first) - 1, int(last)) for first, last in rows], np.int64).reshape(-1, 2)


def make_emboss_command(fasta: Path, report: Path) -> list[str | Path]:
    return [EMBOSS, "-auto", "-sequence", fasta, "-outfile", report]


def _find_long_runs(inside: NDArray[np.bool_]) -> Intervals:
    found = find_runs(inside)
    return found[found[:, 1] - found[:, 0] >= MIN_LENGTH]
