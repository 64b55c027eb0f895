"""The gene finder beside pyrodigal, on one core: `python benchmarks/genes.py [PART...]`.

It needs the extra `bench`, and the four annotated genomes of `hmm data list`.
"""

from timing import HMM, Run, print_table, run_process, time_interleaved, use_one_core

use_one_core()

import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

import hmmdata
from hmmapps.genome.formats.records import Record
from hmmapps.genome.genes.data.genome import Genome
from hmmapps.genome.genes.data.reference import ReferenceGene
from hmmapps.genome.genes.evaluation.microbial import score_genes
from hmmapps.genome.genes.finder.rebuild import CODES
from hmmapps.genome.genes.report.microbial.finders import (
    fit_prior_without,
    load,
    run_ours,
    run_pyrodigal,
)

SHORT_INPUTS = {1_500: 100, 5_000: 60, 40_000: 12}  # bases: how many from each genome
DRAFT_CONTIGS = 2_000, 20_000
MIN_PART_LENGTH = 60  # of a reference gene that a cut leaves, to be counted

PYRODIGAL = """
import gzip, sys, pyrodigal
with open(sys.argv[1], "w") as gff, open(sys.argv[2], "w") as proteins:
    for path, code in zip(sys.argv[3::2], sys.argv[4::2]):
        with gzip.open(path) as file:
            name, dna = file.readline()[1:].split()[0].decode(), file.read().replace(b"\\n", b"")
        finder = pyrodigal.GeneFinder()
        finder.train(dna, translation_table=int(code))
        genes = finder.find_genes(dna)
        genes.write_gff(gff, name)
        genes.write_translations(proteins, name)
        del dna, finder, genes  # or they would count towards the next genome's peak
"""


def cut(name: str, spans: list[tuple[int, int]]) -> tuple[Genome, list[ReferenceGene]]:
    """Cut regions of a genome out as records, with the whole codons of their reference genes."""
    genome, reference = load(name)
    records, inside = [], []
    starts, ends, strands = np.array(
        [(g.parts[0][0], g.parts[-1][1], g.strand) for g in reference]
    ).T
    for index, (left, right) in enumerate(spans):
        records.append(Record(f"piece{index}", bytes(genome.records[0].letters[left:right])))
        firsts = np.where(starts < left, (starts - left) % 3, starts - left)
        lasts = np.where(ends > right, right - (right - ends) % 3, ends) - left
        for k in np.flatnonzero(lasts - firsts >= MIN_PART_LENGTH):
            inside.append(ReferenceGene(index, ((int(firsts[k]), int(lasts[k])),), int(strands[k])))
    return Genome(name, records), inside


def score_pieces() -> None:
    def make_row(title: str, finder: str, inputs: dict[str, list], find) -> list[str]:
        scores = [
            score_genes((find(name, genome), reference) for genome, reference in each)
            for name, each in inputs.items()
        ]
        starts = mean(each["exact_starts"] for each in scores)
        return [title, finder, *(f"{each['f1']:.3f}" for each in scores), f"{starts:.3f}"]

    finders = {
        "ours, left out": lambda name, genome: run_ours(genome, fit_prior_without(name)),
        "pyrodigal, meta": lambda name, genome: run_pyrodigal(genome),
    }
    trained = {"pyrodigal, trained": lambda name, genome: run_pyrodigal(genome, CODES[name])}
    sizes, rows = {name: load(name)[0].n_bases for name in CODES}, []
    for length in DRAFT_CONTIGS:
        drafts = {
            name: [cut(name, [(at, min(at + length, size)) for at in range(0, size, length)])]
            for name, size in sizes.items()
        }
        title = f"draft of {length / 1000:g} kb contigs"
        rows += [
            make_row(title, finder, drafts, find) for finder, find in (finders | trained).items()
        ]
    for length, count in SHORT_INPUTS.items():
        alone = {
            name: [
                cut(name, [(at, at + length)])
                for at in np.linspace(1234, size - length, count, dtype=int).tolist()
            ]
            for name, size in sizes.items()
        }
        title = f"{length / 1000:g} kb alone"
        rows += [make_row(title, finder, alone, find) for finder, find in finders.items()]
    print_table(
        "F1 on the genomes cut into pieces. Only 'pyrodigal, trained' is told the code.",
        ["Input", "Finder", *CODES, "Mean exact starts"],
        rows,
    )


def time_calls() -> None:
    rows = {}
    for name, code in CODES.items():
        genome, _ = load(name)
        calls = {"ours": partial(run_ours, genome), "peer": partial(run_pyrodigal, genome, code)}
        rows[name] = list(time_interleaved(calls).values())
    rows["all"] = np.sum(list(rows.values()), axis=0)
    print_table(
        "Seconds to train and call, in the process; the best of three.",
        ["Genome", "Ours", "pyrodigal", "Speedup"],
        [[name, f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}"] for name, (a, b) in rows.items()],
    )


def run_processes(names: Iterable[str]) -> dict[str, Run]:
    """Return each finder's best of three runs."""
    files = {str(hmmdata.fetch(name)): str(CODES[name]) for name in names}
    with tempfile.TemporaryDirectory() as folder:
        gff, faa = Path(folder, "genes.gff"), Path(folder, "proteins.faa")
        pairs = (word for pair in files.items() for word in pair)
        commands = {
            "ours": [*HMM, "genes", "label", "-q", *files, "-o", gff, "--proteins", faa],
            "peer": [sys.executable, "-c", PYRODIGAL, gff, faa, *pairs],
        }
        runs = {name: [] for name in commands}
        for _ in range(3):
            for name, words in commands.items():
                runs[name].append(run_process(*words))
    return {name: min(each, key=lambda run: run.wall_seconds) for name, each in runs.items()}


def time_commands() -> None:
    rows = []
    for title, names in ({name: [name] for name in CODES} | {"all four": CODES}).items():
        runs = run_processes(names).values()
        a, b = (run.wall_seconds for run in runs)
        peaks = (f"{run.megabytes:.0f}" for run in runs)
        rows.append([title, f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}", *peaks])
    print_table(
        "Seconds of one process from gzipped genomes to GFF3 and proteins; the best of three.",
        ["Genome", "Ours", "pyrodigal", "Speedup", "Our peak MB", "pyrodigal's"],
        rows,
    )


PARTS = {"pieces": score_pieces, "speed": time_calls, "command": time_commands}

if __name__ == "__main__":
    if not PARTS.keys() >= set(sys.argv[1:]):
        sys.exit(f"the parts are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
