"""CpG islands: speed and memory beside EMBOSS, hmmlearn and a sliding window.

Needs the `chrX` data sets, hmmlearn, and Debian's emboss and time. For accuracy on DNA past the
report's 20 Mb, which needs `human-chrX`, give --debian the folder where chromhmm-example is
unpacked (/ if installed).
"""

import argparse
import gzip
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cpg_peers
import numpy as np
from timing import HMM, print_table, run_process, use_one_core

from hmmapps.genome.cpg import adapter
from hmmapps.genome.cpg.report.annotated_region import AnnotatedRegion
from hmmapps.genome.cpg.report.peers import make_emboss_command, run_emboss, run_sliding_window

MB = 10**6
LINE = 60
EMBOSS = "EMBOSS newcpgreport"
PEERS = {"textbook model in hmmlearn": "hmmlearn", "sliding window": "window"}
CHROMHMM = "usr/share/doc/chromhmm/examples/COORDS/hg19"

Command = list[str | Path]


def write_fasta(path: Path, records: Iterable[bytes]) -> Path:
    with gzip.open(path, "wb", 6) if path.suffix == ".gz" else path.open("wb") as file:
        for number, letters in enumerate(records):
            file.write(b">r%d\n" % number)
            file.writelines(letters[at : at + LINE] + b"\n" for at in range(0, len(letters), LINE))
    return path


def make_command(fasta: Path, out: Path, model: str | Path = "human") -> Command:
    options: Command = ["-m", model, "-o", out, "--threads", "1", "--quiet"]
    return [*HMM, "cpg", "label", fasta, *options]


def make_peer_commands(fasta: Path, out: Path) -> dict[str, Command]:
    return {EMBOSS: make_emboss_command(fasta, out)} | {
        name: [sys.executable, cpg_peers.__file__, method, fasta, out]
        for name, method in PEERS.items()
    }


def measure_accuracy(dna: AnnotatedRegion, span: tuple[int, int]) -> None:
    """Score each method on the span, which is given in Mb."""
    test = dna.part(*(MB * edge for edge in span))
    calls = {
        name: adapter.predict(adapter.load(model), test.batch).intervals
        for name, model in {"shipped": "human", "textbook": "textbook"}.items()
    }
    calls |= {
        "sliding window": run_sliding_window(test.batch.ascii),
        EMBOSS: run_emboss(test.batch.ascii),
    }
    rows = []
    for name, called in (calls | {"UCSC's track": test.known}).items():
        scores = test.score(called)
        figures = (f"{scores[key]:.3f}" for key in ("base_f1", "f1", "near_a_start"))
        rows.append([name, str(len(called)), *figures])
    header = ["Method", "Islands", "Base F1", "Island F1", "Near a TSS"]
    print_table(f"chrX {span[0]}-{span[1]} Mb", header, rows)


def list_commands(folder: Path, letters: bytes) -> Iterator[tuple[str, int, Command, int]]:
    """Yield each command's name, its input in Mb, the command, and how often to run it."""

    def repeat_to(megabases: int) -> bytes:
        return np.resize(np.frombuffer(letters, np.uint8), megabases * MB).tobytes()

    out, fasta = folder / "out.bed", write_fasta(folder / "in.fa", [repeat_to(50)])
    yield "hmm cpg label", 50, make_command(fasta, out), 5
    yield "from gzip", 50, make_command(write_fasta(folder / "in.fa.gz", [repeat_to(50)]), out), 5
    yield "to bedGraph", 50, make_command(fasta, folder / "out.bedgraph"), 5
    yield "-m textbook", 50, make_command(fasta, out, "textbook"), 1
    yield "one chromosome", 250, make_command(write_fasta(fasta, [repeat_to(250)]), out), 2
    for megabases in 25, 250:
        dna = repeat_to(megabases)
        write_fasta(fasta, (dna[at : at + 250] for at in range(0, len(dna), 250)))
        yield f"{len(dna) // 250:,} records", megabases, make_command(fasta, out), 1
    # hmmlearn takes some 150 bytes a base, so the peers get less DNA.
    for name, command in make_peer_commands(write_fasta(fasta, [letters[-10 * MB :]]), out).items():
        yield name, 10, command, 2


def measure_speed(folder: Path, letters: bytes) -> None:
    rows = []
    for name, megabases, command, runs in list_commands(folder, letters):
        best = min((run_process(*command) for _ in range(runs)), key=lambda run: run.wall_seconds)
        seconds, peak = best.wall_seconds, best.megabytes
        figures = f"{seconds:.2f}", f"{megabases / seconds:.1f}", f"{peak:.0f}"
        rows.append([name, str(megabases), *figures])
    header = ["Command", "Mb", "Seconds", "Mb/s", "Peak MB"]
    print_table("Whole commands on one core", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["accuracy", "speed"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--debian", type=Path)
    arguments = parser.parse_args()
    use_one_core()  # the commands inherit it
    if "accuracy" in arguments.parts and (root := arguments.debian):
        beds = (root / CHROMHMM / f"{kind}.hg19.bed.gz" for kind in ("CpGIsland", "RefSeqTSS"))
        more = AnnotatedRegion.read("human-chrX", *beds)
        for span in (20, 40), (40, 70):
            measure_accuracy(more, span)
    if "speed" in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            dna = AnnotatedRegion.read("chrX", "chrX-islands", "chrX-tss")
            measure_speed(Path(folder), bytes(dna.batch.letters))


if __name__ == "__main__":
    main()
