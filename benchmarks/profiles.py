"""Profile search beside pyhmmer, on one core: `python benchmarks/profiles.py [PART...]`.

It needs the extra `bench`, and `proteins` and the six families of `hmm data list`.
"""

from timing import HMM, print_table, run_process, time_interleaved, use_one_core

use_one_core()

import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyhmmer

import hmmdata
from hmmapps.genome.profile import adapter
from hmmapps.genome.profile.report import searchers
from hmmapps.genome.profile.report.searchers import FAMILIES, count_agreement, fetch_alignment

PYHMMER = """
import sys, pyhmmer
with pyhmmer.easel.SequenceFile(sys.argv[1], digital=True) as file:
    proteins = file.read_block()
with pyhmmer.plan7.HMMFile(sys.argv[2]) as profiles, open(sys.argv[3], "wb") as table:
    for hits in pyhmmer.hmmsearch(profiles, proteins, cpus=1):
        hits.write(table, format="domains")
"""
OTHER_PROFILES = "PF02826", "LuxC", "KR", "Thioesterase", "RREFam"  # in pyhmmer's test data


def time_search() -> None:
    ours, peer = searchers.make_ours(), searchers.make_pyhmmer()
    proteins = searchers.load_proteins()
    block, rows = peer.prepare(proteins), []
    for name in FAMILIES:
        path = fetch_alignment(name)
        own, theirs = ours.build(path), peer.build(path)
        ours.search(own, proteins)
        seconds = time_interleaved(
            {
                "search": partial(ours.search, own, proteins),
                "peer's search": partial(peer.search, theirs, block),
                "build": partial(ours.build, path),
                "peer's build": partial(peer.build, path),
            }
        )
        speedup = seconds["peer's search"] / seconds["search"]
        rows.append(
            [name, str(theirs.M), *(f"{s:.3f}" for s in seconds.values()), f"{speedup:.1f}"]
        )
    header = ["Family", "Columns", "Search", "pyhmmer", "Build", "pyhmmer", "Search, times as fast"]
    print_table("Seconds, with the proteins in memory", header, rows)


def time_command() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        model, proteins, table = (f"{scratch}/{name}" for name in ("m.hmm", "p.faa", "hits.tsv"))
        text = gzip.decompress(hmmdata.fetch("proteins").read_bytes())
        for families, copies in (["Pkinase"], 1), (FAMILIES, 1), (["Pkinase"], 10), (FAMILIES, 10):
            adapter.train(*map(fetch_alignment, families), output=model)
            Path(proteins).write_bytes(
                b"".join(text.replace(b">", b">%d" % n) for n in range(copies))
            )
            own = measure_process(*HMM, "profile", "label", proteins, "-m", model, "-o", table)
            theirs = measure_process(sys.executable, "-c", PYHMMER, proteins, model, table)
            rows.append([str(len(families)), f"{copies * text.count(b'>'):,}", *own, *theirs])
    header = ["Profiles", "Proteins", "Seconds", "MB", "pyhmmer's seconds", "MB"]
    print_table("The whole command, start-up included, in processor time", header, rows)


def measure_process(*command: str) -> list[str]:
    runs = [run_process(*command) for _ in range(2)]
    return [f"{min(run.cpu_seconds for run in runs):.2f}", f"{runs[-1].megabytes:.0f}"]


def compare_other_profiles() -> None:
    """Search with the same HMMER files in both programs, on families not used in development."""
    ours, peer = searchers.make_ours(), searchers.make_pyhmmer()
    proteins = searchers.load_proteins()
    block, rows = peer.prepare(proteins), []
    for name in OTHER_PROFILES:
        path = Path(pyhmmer.__file__).parent / f"tests/data/hmms/txt/{name}.hmm"
        with pyhmmer.plan7.HMMFile(path) as file:
            counts = [
                count_agreement(ours.search([own], proteins), peer.search(theirs, block)).values()
                for own, theirs in zip(adapter.load(path), file, strict=True)
            ]
        rows.append([name, *(str(sum(column)) for column in zip(*counts, strict=True))])
    header = ["Profiles", "Ours", "pyhmmer's", "Both", "Not in our list", "Not in its list"]
    print_table("Hits with an E-value below 1e-5", header, rows)


PARTS = {"speed": time_search, "command": time_command, "others": compare_other_profiles}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(f"the parts are {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
