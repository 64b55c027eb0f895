"""Time and memory for genes with introns, on one core: `python benchmarks/spliced.py [PART...]`.

It needs Debian's augustus, and the annotated eukaryotes from `hmm data list`.
`hmm report spliced` measures the accuracy.
"""

from timing import HMM, print_table, run_process, use_one_core

use_one_core()

import sys
import tempfile
from pathlib import Path

from hmmapps import Source
from hmmapps.genome.formats.records import Record
from hmmapps.genome.formats.sequences import read_records
from hmmapps.genome.genes.report.spliced import augustus

REGIONS = {"human": ("human-chr21", "chr21:27M-37M"), "fly": ("fly-2L", "chr2L:1-5M")}


def make_label_command(fasta: Path) -> list:
    outputs = "-o", fasta.with_suffix(".gff"), "--proteins", fasta.with_suffix(".faa")
    return [*HMM, "genes", "label", fasta, *outputs]


def time_against_augustus(folder: Path) -> None:
    fasta, rows = folder / "dna.fa", []
    for species, (name, region) in REGIONS.items():
        [record] = read_records(Source(name), region=region)
        fasta.write_bytes(augustus.format_fasta(record))
        ours = min(run_process(*make_label_command(fasta)).cpu_seconds for _ in range(2))
        theirs = run_process(*augustus.make_command(species, fasta)).cpu_seconds
        rows.append(
            [f"{species}, {region}", f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.0f}"]
        )
    print_table(
        "CPU seconds of a whole command. Ours has no option, and writes proteins too.",
        ["DNA", "Ours", "AUGUSTUS", "Speedup"],
        rows,
    )


def time_jobs(folder: Path) -> None:
    fasta, model, rows = folder / "dna.fa", folder / "model.hmmz", []

    def measure(job: str, command: list) -> None:
        run = run_process(*command)
        rows.append([job, f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"])

    def write(records: list[Record]) -> Path:
        fasta.write_bytes(b"".join(map(augustus.format_fasta, records)))
        return fasta

    measure(
        "label `sample-dna`, 1 Mb", make_label_command(write([*read_records(Source("sample-dna"))]))
    )
    [x] = read_records(Source("human-chrX"))
    chromosome = (bytes(x.letters) * 4)[: 250 * 10**6]
    long = [Record(name, chromosome) for name in "ab"]
    measure("label two human records of 250 Mb", make_label_command(write(long)))

    write([record for name in ("yeast", "pombe") for record in read_records(Source(name))])
    measure(
        "self-train on both yeasts at once, 18 Mb", [*HMM, "genes", "train", fasta, "-o", model]
    )
    measure("label those with that model", [*make_label_command(fasta), "-m", model])
    labelled = "pombe", "--labels", "pombe-genes", "-o", model
    measure("train on `pombe` and its 3,250 genes", [*HMM, "genes", "train", *labelled])
    print_table("The long inputs repeat shorter ones.", ["Job", "CPU seconds", "Peak MB"], rows)


PARTS = {"speed": time_against_augustus, "scale": time_jobs}

if __name__ == "__main__":
    if not PARTS.keys() >= set(sys.argv[1:]):
        sys.exit(f"the parts are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))
