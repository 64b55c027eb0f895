"""Time and memory for genes with introns, on one core: `python benchmarks/spliced.py [PART...]`.

It needs Debian's augustus, and `fly-train`, `fly-test` and their genes from `hmm data list`.
`hmm report spliced` measures the accuracy.
"""

from timing import HMM, print_table, run_process, use_one_core

use_one_core()

import sys
import tempfile
from pathlib import Path

from hmmapps.genome.genes.report.spliced.augustus import Augustus
from hmmapps.genome.genes.report.spliced.datasets import load_dataset

MEGABASES = 2, 5, 20


def make_label_command(fasta: Path) -> list:
    outputs = "-o", fasta.with_suffix(".gff"), "--proteins", fasta.with_suffix(".faa")
    return [*HMM, "genes", "label", fasta, "-m", "fly", *outputs]


def time_against_augustus(folder: Path) -> None:
    fasta, records = folder / "test.fa", load_dataset("fly-test").genome.records
    fasta.write_bytes(b"".join(b">%s\n%s\n" % (r.name.encode(), r.letters) for r in records))
    peer = Augustus(load_dataset("fly-train"))
    commands = {"hmm genes label": make_label_command(fasta), "augustus": peer.command(fasta)}
    runs = [[run_process(*command).cpu_seconds for command in commands.values()] for _ in range(3)]
    best = dict(zip(commands, map(min, zip(*runs, strict=True)), strict=True))
    print_table(
        "One process from fly-test to genes and proteins, start-up included; the best of three.",
        ["Process", "CPU seconds", "Speedup"],
        [
            [name, f"{seconds:.2f}", f"{best['augustus'] / seconds:.1f}"]
            for name, seconds in best.items()
        ],
    )


def time_long_records(folder: Path) -> None:
    [joined], fasta = load_dataset("fly-train").cut().genome.records, folder / "long.fa"
    rows = []

    def measure(job: str, command: list) -> None:
        run = run_process(*command)
        rows.append([job, f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"])

    for megabases in MEGABASES:
        letters = joined.letters * (megabases * 10**6 // len(joined.letters) + 1)
        fasta.write_bytes(b">long\n" + letters[: megabases * 10**6])
        if not rows:
            run_process(*make_label_command(fasta))  # which may have to compile
        measure(f"label a record of {megabases} Mb", make_label_command(fasta))
    training = "train", "fly-train", "--labels", "fly-train-genes", "-o", folder / "fly.hmmz"
    measure("train on fly-train", [*HMM, "genes", *training])
    print_table(
        "The long records are fly-train, joined and repeated.",
        ["Job", "CPU seconds", "Peak MB"],
        rows,
    )


PARTS = {"speed": time_against_augustus, "scale": time_long_records}

if __name__ == "__main__":
    if not PARTS.keys() >= set(sys.argv[1:]):
        sys.exit(f"the parts are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))
