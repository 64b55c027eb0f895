"""The peers of benchmarks/cpg.py. Each reads a FASTA file of one record and writes BED.

Run one as: python benchmarks/cpg_peers.py window|hmmlearn IN.fa OUT.bed
"""

import re
import sys
from pathlib import Path

import numpy as np

from hmmapps.genome.intervals import Intervals, runs

WINDOW = 300
LEAST_CPG_SHARE = 0.06
MIN_LENGTH = 200


def sliding_window(letters: np.ndarray) -> Intervals:
    is_cpg = (letters[:-1] == ord("C")) & (letters[1:] == ord("G"))
    before = np.cumsum(is_cpg, dtype=np.int32)
    return runs(before[WINDOW:] - before[:-WINDOW] > LEAST_CPG_SHARE * WINDOW) + WINDOW // 2


def textbook_in_hmmlearn(letters: np.ndarray) -> Intervals:
    """Viterbi on the same numbers as `-m textbook`, between runs of unknown bases."""
    from hmmlearn.hmm import CategoricalHMM

    from hmmapps.genome.cpg.textbook import published

    ours, model = published().hmm, CategoricalHMM(8, n_features=4)
    model.startprob_, model.transmat_ = ours.start, ours.transitions
    model.emissionprob_ = ours.emissions.probabilities
    codes = np.array(["ACGT".find(chr(letter)) for letter in range(256)], np.int8)[letters]
    inside = np.zeros(len(codes), bool)
    for start, end in runs(codes >= 0):
        inside[start:end] = model.predict(codes[start:end, None]) < 4
    return runs(inside)


def emboss_command(fasta: Path, report: Path) -> list[str | Path]:
    return ["newcpgreport", "-auto", "-sequence", fasta, "-outfile", report]


def emboss_islands(report: Path) -> Intervals:
    rows = re.findall(r"CpG island\s+(\d+)\.\.(\d+)", report.read_text())
    return np.array(rows, np.int64).reshape(-1, 2) - [1, 0]


def main() -> None:
    method, fasta, bed = sys.argv[1:]
    header, lines = Path(fasta).read_bytes().split(b"\n", 1)
    letters = np.frombuffer(lines.replace(b"\n", b""), np.uint8)
    found = {"window": sliding_window, "hmmlearn": textbook_in_hmmlearn}[method](letters)
    name = header[1:].decode()
    rows = (f"{name}\t{start}\t{end}\n" for start, end in found if end - start >= MIN_LENGTH)
    Path(bed).write_text("".join(rows))


if __name__ == "__main__":
    main()
