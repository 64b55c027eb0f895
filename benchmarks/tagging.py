"""Time the taggers beside NLTK's and crfsuite, on one core. Linux only.

HMM_DATA=... python benchmarks/tagging.py [--rows ROW ...] [--parts PART ...] [--taggers NAME ...]
"""

import argparse
import gc
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from timing import print_table, use_one_core

use_one_core()

from nltk.tag import TaggerI
from tagging_command import COMMAND_PARTS

from hmmapps.pos.nltk_tagger import NltkTagger
from hmmapps.pos.report.corpora import TASKS, Tagged, Task
from hmmapps.pos.report.peers import PEERS, TOO_SLOW, TaggerFactory

METHODS = ["first-order", "trigram", "hybrid"]
DEFAULT = "hybrid"

Figures = dict[str, dict[str, float]]
"""By row, then by tagger."""


def train_ours(method: str, row: Task, sentences: Tagged, file: Path) -> TaggerFactory:
    row.adapter.train(sentences, method=method, output=file)
    return lambda: NltkTagger(file)


def measure_speed(make_tagger: TaggerFactory, tag: Callable[[TaggerI], Tagged]) -> float:
    """Return thousands of tokens a second: the best of three taggers with cold word caches."""
    speeds = []
    for _ in range(3):
        tagger = make_tagger()
        tagger.tag(["."])  # What is built on first use belongs to loading.
        begin = time.perf_counter()
        tagged = tag(tagger)
        speeds.append(sum(map(len, tagged)) / (time.perf_counter() - begin) / 1000)
    return max(speeds)


def measure(row: Task, name: str, file: Path, with_speed: bool) -> dict[str, float]:
    train = PEERS.get(name) or partial(train_ours, name, row)
    words = row.test_words
    gc.freeze()  # Or each collection would walk through the corpora.
    warm_up = train(row.train[:200], file)()  # Imports, and loads the compiled kernels.
    warm_up.tag_sents(words[:50])
    warm_up.tag(words[0])
    begin = time.perf_counter()
    make_tagger = train(row.train, file)
    figures = {"training": time.perf_counter() - begin}
    if with_speed:
        figures["tag_sents"] = measure_speed(make_tagger, lambda tagger: tagger.tag_sents(words))
        figures["tag"] = (
            figures["tag_sents"]  # A peer's tag_sents is a loop over its tag.
            if name in PEERS
            else measure_speed(make_tagger, lambda tagger: list(map(tagger.tag, words)))
        )
    return figures


def print_comparison(
    title: str,
    figures: Figures,
    style: str,
    heading: str,
    baselines: Iterable[str],
    compare: Callable[[float, float], str],
) -> None:
    """Print a table. `compare` gets the default method's figure and the highest baseline's."""
    names = [name for name in [*PEERS, *METHODS] if any(name in f for f in figures.values())]
    lines = []
    for row, found in figures.items():
        best = max((found[name] for name in baselines if name in found), default=None)
        versus = compare(found[DEFAULT], best) if DEFAULT in found and best is not None else ""
        lines.append([row, *(f"{found[n]:{style}}" if n in found else "" for n in names), versus])
    print_table(title, ["Corpus", *names, heading], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["training", "speed"]
    for option, choices in [
        ("--rows", [*TASKS]),
        ("--parts", [*parts, *COMMAND_PARTS]),
        ("--taggers", [*PEERS, *METHODS]),
    ]:
        parser.add_argument(option, nargs="+", choices=choices, default=choices)
    chosen = parser.parse_args()

    results: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))
    with tempfile.TemporaryDirectory() as folder:
        for row in chosen.rows if set(parts) & set(chosen.parts) else ():
            for name in (name for name in chosen.taggers if (row, name) not in TOO_SLOW):
                found = measure(TASKS[row], name, Path(folder, name), "speed" in chosen.parts)
                print(row, name, {k: round(v, 2) for k, v in found.items()}, file=sys.stderr)
                for part, figure in found.items():
                    results[part][row][name] = figure
        if "training" in chosen.parts:
            title = "Seconds to train; ours include saving."
            heading = "Speedup over the perceptron"
            print_comparison(
                title,
                results["training"],
                ".2f",
                heading,
                ["perceptron"],
                lambda a, b: f"{b / a:.1f}",
            )
        for call in ("tag_sents", "tag") if "speed" in chosen.parts else ():
            title = f"Thousands of tokens a second through `{call}`, first pass over the test part."
            heading = "Speedup over the fastest peer"
            print_comparison(
                title, results[call], ",.0f", heading, PEERS, lambda a, b: f"{a / b:.1f}"
            )
        for part, run in COMMAND_PARTS.items():
            if part in chosen.parts:
                run(Path(folder))


if __name__ == "__main__":
    main()
