"""Time the gene finder beside pyrodigal: `python benchmarks/genes.py [--scale X] [PART...]`.

It needs the extra `bench`, and the data of `hmm report genes`, which measures the accuracy.
"""

from timing import (
    CORES,
    ENVIRONMENT,
    HMM,
    Run,
    print_table,
    run_process,
    time_interleaved,
    use_one_core,
)

use_one_core()

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from hmmapps.genome.genes.finder.corpus import cut_pieces, draw_spans, mix
from hmmapps.genome.genes.report.microbial.finders import run_pyrodigal_trained, run_shipped
from hmmapps.genome.genes.report.microbial.trials import GENOMES, list_inputs

CONTIGS, READS = (300, 50_000), (150, 150)  # the shortest and the longest
ROUND_BASES = 500_000  # drawn from each genome at a time

PYRODIGAL = """
import itertools, sys, pyrodigal
from multiprocessing.pool import ThreadPool
finder = pyrodigal.GeneFinder(meta=True)
with open(sys.argv[1]) as fasta, open(sys.argv[2], "w") as gff, open(sys.argv[3], "w") as faa:
    records = ((header[1:].strip(), dna.strip()) for header, dna in zip(fasta, fasta))
    call = lambda record: (record[0], finder.find_genes(record[1]))
    with ThreadPool(n_threads := int(sys.argv[4])) as pool:
        while batch := list(itertools.islice(records, 2000)):
            for name, genes in (pool.map if n_threads > 1 else map)(call, batch):
                genes.write_gff(gff, name)
                genes.write_translations(faa, name)
"""


def time_genomes(scale: float) -> None:
    genomes, rows = list_inputs(GENOMES), {}
    for genome in genomes[: max(1, round(scale * len(genomes)))]:
        calls = {run.__name__: partial(run, genome) for run in (run_shipped, run_pyrodigal_trained)}
        rows[genome.name] = [genome.n_bases / 1e6, *time_interleaved(calls).values()]
    rows["all"] = np.sum(list(rows.values()), axis=0)
    print_table(
        "Seconds to train and call on one core, in the process; the best of three.",
        ["Genome", "Mb", "Ours", "pyrodigal", "Speedup"],
        [
            [n, f"{mb:.1f}", f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}"]
            for n, (mb, a, b) in rows.items()
        ],
    )


def write_metagenome(path: Path, lengths: tuple[int, int], n_bases: float) -> None:
    """Write shuffled pieces of all the genomes. Each round draws afresh, so pieces may overlap."""
    rng, genomes, written = np.random.default_rng(0), list_inputs(GENOMES), 0
    with path.open("wb") as file:
        while written < n_bases:
            pieces = [cut_pieces(g, draw_spans(g, *lengths, ROUND_BASES, rng)) for g in genomes]
            for record in mix(pieces, rng).records:
                if written < n_bases:
                    file.write(b">piece%d\n%b\n" % (written, record.letters))
                    written += len(record.letters)


def run_command(fasta: Path, is_ours: bool, all_cores: bool = False) -> Run:
    """Run one process from FASTA to GFF3 and proteins."""
    gff, faa = fasta.with_suffix(".gff"), fasta.with_suffix(".faa")
    threads = str(len(CORES) or os.cpu_count()) if all_cores else "1"
    ours = [*HMM, "genes", "label", "-q", fasta, "-o", gff, "--proteins", faa, "--threads", threads]
    words = ours if is_ours else [sys.executable, "-c", PYRODIGAL, fasta, gff, faa, threads]
    if not all_cores:
        return run_process(*words)
    free = partial(os.sched_setaffinity, 0, CORES) if CORES else None
    return run_process(*words, env=ENVIRONMENT, preexec_fn=free)


def time_commands(scale: float) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "metagenome.fa")
        write_metagenome(fasta, CONTIGS, 500_000)
        run_command(fasta, is_ours=True)  # compiles the kernels, if need be
        for title, lengths, megabases, settings in [
            ("contigs", CONTIGS, 100 * scale, (False, True)),
            ("150-base reads", READS, 20 * scale, (False,)),
        ]:
            write_metagenome(fasta, lengths, megabases * 1e6)
            for all_cores in settings:
                runs = [run_command(fasta, is_ours, all_cores) for is_ours in (True, False)]
                a, b = (run.wall_seconds for run in runs)
                rows.append(
                    [f"{megabases:g} Mb of {title}", f"all {len(CORES)}" if all_cores else "1"]
                    + [f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}"]
                    + [f"{run.megabytes:.0f}" for run in runs]
                )
    print_table(
        "Seconds of one process from FASTA to GFF3 and proteins; the peer in meta mode.",
        ["Input", "Cores", "Ours", "pyrodigal", "Speedup", "Our peak MB", "pyrodigal's"],
        rows,
    )


def measure_memory(scale: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_metagenome(fasta := Path(folder, "metagenome.fa"), CONTIGS, 1e9 * scale)
        run = run_command(fasta, is_ours=True, all_cores=True)
    print_table(
        "Our command on a large metagenome, on all cores.",
        ["Mb of contigs", "Seconds", "Peak MB"],
        [[f"{1000 * scale:,g}", f"{run.wall_seconds:.0f}", f"{run.megabytes:.0f}"]],
    )


PARTS = {"genomes": time_genomes, "command": time_commands, "memory": measure_memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the gene finder beside pyrodigal.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every input's size")
    arguments = parser.parse_args()
    if not PARTS.keys() >= set(arguments.parts):
        parser.error(f"the parts are {', '.join(PARTS)}")
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.scale)
