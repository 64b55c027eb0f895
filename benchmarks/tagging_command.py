"""The parts of benchmarks/tagging.py that run the whole `hmm pos` command."""

import gc
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import count
from pathlib import Path
from statistics import median

from timing import CORES, ENVIRONMENT, HMM, Run, print_table, run_process

from hmmapps.pos import adapter
from hmmapps.pos.report.corpora import TASKS, read
from hmmapps.pos.report.peers import train_tnt

TRAINING_ROW = "en_ewt"
OTHER_CORPORA = ["brown", "masc_tagged", "conll2000", "treebank"]  # 2.1 million tokens


def run_pos(verb: str, *arguments: str | Path, stdin: bytes = b"", all_cores: bool = False) -> Run:
    return run_process(
        *(*HMM, "pos", verb, "--quiet", *arguments),
        stdin=stdin,
        env=ENVIRONMENT if all_cores else None,
        preexec_fn=(lambda: os.sched_setaffinity(0, CORES)) if all_cores else None,
    )


label = partial(run_pos, "label")


@cache
def train_model(folder: Path) -> Path:
    model = folder / "command.hmmz"
    adapter.train(TASKS[TRAINING_ROW].train, output=model)
    label("-", "-m", model, stdin=b"This compiles the kernels.")
    return model


@cache
def read_other_text() -> list[list[str]]:
    return [[word for word, _ in pairs] for name in OTHER_CORPORA for pairs in read(name)]


def generate_sentences(tokens: int) -> Iterator[list[str]]:
    """Yield test text. Each repeat alters the words seen once, so unknown words keep coming."""
    counts = Counter(word for words in read_other_text() for word in words)
    for lap in count():
        for words in read_other_text():
            yield [word + "s" * lap if counts[word] == 1 else word for word in words]
            tokens -= len(words)
            if tokens <= 0:
                return


def write_text(file: Path, sentences: Iterable[list[str]], between_words: str = "\n") -> Path:
    with file.open("w", encoding="utf-8") as text:
        text.writelines(between_words.join(words) + "\n\n" for words in sentences)
    return file


def time_command(folder: Path) -> None:
    sentences = list(generate_sentences(2_000_000))
    tokens = sum(map(len, sentences))
    tnt = train_tnt(TASKS[TRAINING_ROW].train, folder)()
    gc.freeze()
    begin = time.perf_counter()
    for words in sentences:
        tnt.tag(words)
    loop = time.perf_counter() - begin

    times = {"TnT's tagging loop, without reading or writing": loop}
    files = {
        "a token a line": write_text(folder / "tokens.tsv", sentences),
        "running text": write_text(folder / "running.txt", sentences, " "),
    }
    options = ["-m", train_model(folder), "-o", folder / "tagged.tsv"]
    for kind, file in files.items():
        for cores, all_cores in ("one core", False), (f"all {len(CORES)} cores", True):
            runs = [label(file, *options, all_cores=all_cores).wall_seconds for _ in range(3)]
            times[f"`hmm pos label`, {kind}, {cores}"] = min(runs)
    print_table(
        f"{tokens:,} tokens of other corpora, with models trained on {TRAINING_ROW}.",
        ["Job", "Seconds", "Thousands of tokens a second", "Speedup"],
        [
            [job, f"{s:.2f}", f"{tokens / s / 1000:,.0f}", f"{loop / s:.1f}"]
            for job, s in times.items()
        ],
    )


def time_one_sentence(_: Path) -> None:
    _first, *runs = [
        label("-", stdin=b"Time flies like an arrow.\n").wall_seconds for _ in range(6)
    ]
    print_table(
        "One sentence from the shell, with the shipped model and compiled kernels.",
        ["Runs", "Median seconds", "Slowest"],
        [[str(len(runs)), f"{median(runs):.2f}", f"{max(runs):.2f}"]],
    )


def measure_memory(folder: Path) -> None:
    texts = {
        "1 million tokens": generate_sentences(1_000_000),
        "20 million tokens": generate_sentences(20_000_000),
        "one sentence of 100,000": [[w for words in generate_sentences(100_000) for w in words]],
    }
    rows = []
    for name, sentences in texts.items():
        file = write_text(folder / "tokens.tsv", sentences)
        cost = label(file, "-m", train_model(folder), "-o", os.devnull)
        rows.append([name, f"{cost.megabytes:.0f}", f"{cost.wall_seconds:.1f}"])
    print_table("Peak memory of `hmm pos label`.", ["Input", "MB", "Seconds"], rows)


def measure_training_memory(folder: Path) -> None:
    sentences, file, rows = TASKS["brown-universal"].train, folder / "tagged.tsv", []
    text = "".join("".join(f"{w}\t{tag}\n" for w, tag in pairs) + "\n" for pairs in sentences)
    run_pos(
        "train", "sample-text-train", "-o", folder / "trained.hmmz"
    )  # This compiles the kernels.
    for copies in 1, 10:
        file.write_text(text * copies, encoding="utf-8")
        cost = run_pos("train", file, "-o", folder / "trained.hmmz")
        tokens = copies * sum(map(len, sentences))
        rows.append([f"{tokens:,}", f"{cost.megabytes:.0f}", f"{cost.wall_seconds:.1f}"])
    title = "Peak memory of `hmm pos train`, on copies of Brown with universal tags."
    print_table(title, ["Tokens", "MB", "Seconds"], rows)


COMMAND_PARTS = {
    "command": time_command,
    "sentence": time_one_sentence,
    "memory": measure_memory,
    "training-memory": measure_training_memory,
}
