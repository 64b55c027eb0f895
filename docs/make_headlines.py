"""Rewrite the README's table of results from the records: `python docs/make_headlines.py`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

ROOT = Path(__file__).parent.parent
HEADER = "| Task | Measure | hmmsuite | Compared with |\n|---|---|---|---|\n"
TABLE = re.compile(re.escape(HEADER) + r"(\|.*\n)*")

# The report, the job, the measure, our figure, the peer's name, and its figure.
Row = tuple[str, str, str, float, str, float]


def read_record(name: str) -> tuple[Any, Any]:
    """Return our figures, and each peer's by name."""
    record = json.loads((ROOT / "reports" / name / "metrics.json").read_text(encoding="utf-8"))
    return record["ours"], {peer: entry["figures"] for peer, entry in record["peers"].items()}


def list_text_rows() -> Iterator[Row]:
    ours, peers = read_record("pos")
    crfsuite = peers["crfsuite"]
    yield (
        *("pos", f"Parts of speech, on {len(crfsuite)} corpora", "mean accuracy"),
        mean(ours[corpus]["hybrid"]["score"] for corpus in crfsuite),
        *("crfsuite", mean(own["score"] for own in crfsuite.values())),
    )
    ours, peers = read_record("raw-text")
    udpipe = peers["UDPipe"]
    yield (
        *("raw-text", f"Tags from raw text, in {len(udpipe)} languages", "mean F1"),
        mean(ours[treebank]["raw"]["tags"] for treebank in udpipe),
        *("UDPipe", mean(own["raw"]["tags"] for own in udpipe.values())),
    )
    own, spacy = (each["shipped English"]["texts"]["news"] for each in (ours, peers["spaCy"]))
    job = "Tags of English news, with the shipped model"
    yield "raw-text", job, "F1", own["tags"], "spaCy's small model", spacy["tags"]


def list_dna_rows() -> Iterator[Row]:
    ours, _ = read_record("cpg")
    methods = ours["across chromosomes"]["chr21 in upper case, trained on chrX"]["methods"]
    own, window = (methods[method]["base_f1"] for method in ("ours", "sliding window"))
    job = "CpG islands of a chromosome not trained on, unmasked"
    yield "cpg", job, "F1 of bases", own, "a sliding window", window
    ours, peers = read_record("genes")
    for trial in "whole genomes", "mixed contigs":
        own, theirs = (each["trials"][trial]["f1"] for each in (ours["ours"], peers["pyrodigal"]))
        yield "genes", f"Genes of microbes, in {trial}", "F1", own, "Prodigal", theirs
    ours, peers = read_record("spliced")
    augustus = peers["AUGUSTUS"]
    own, theirs = (
        mean(each[species]["plain"]["exon"]["f1"] for species in augustus)
        for each in (ours, augustus)
    )
    yield "spliced", f"Exons of {len(augustus)} eukaryotes", "mean F1", own, "AUGUSTUS", theirs


def list_market_rows() -> Iterator[Row]:
    markets = read_record("regimes")[0]["many markets"]["classes"]["all"]
    rules = ("ours, class left out", "banded average")
    own, average = (markets["rules"][rule]["balanced_accuracy"] for rule in rules)
    job = f"Bull and bear regimes in {markets['series']} markets"
    yield "regimes", job, "balanced accuracy", own, "a banded 200-day average", average


def update(readme: str) -> str:
    rows = [*list_text_rows(), *list_dna_rows(), *list_market_rows()]
    table = HEADER + "".join(
        f"| [{job}](reports/{report}/README.md) | {measure} | {own:.3f} | {theirs:.3f}, {peer} |\n"
        for report, job, measure, own, peer, theirs in rows
    )
    before, _, after = TABLE.split(readme)
    return before + table + after


if __name__ == "__main__":
    page = ROOT / "README.md"
    page.write_text(update(page.read_text(encoding="utf-8")), encoding="utf-8")
