"""The peers of benchmarks/cpg.py as commands. Each reads FASTA of one record and writes BED.

Run one as: python benchmarks/cpg_peers.py window|hmmlearn IN.fa OUT.bed
"""

import sys
from pathlib import Path

import numpy as np

from hmmapps.genome.cpg.report.peers import run_hmmlearn, run_sliding_window


def main() -> None:
    method, fasta, bed = sys.argv[1:]
    header, lines = Path(fasta).read_bytes().split(b"\n", 1)
    letters = np.frombuffer(lines.replace(b"\n", b""), np.uint8)
    found = {"window": run_sliding_window, "hmmlearn": run_hmmlearn}[method](letters)
    name = header[1:].decode()
    Path(bed).write_text("".join(f"{name}\t{start}\t{end}\n" for start, end in found))


if __name__ == "__main__":
    main()
