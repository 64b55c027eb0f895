"""Time every command and its Python twin on a tiny input, a usual one, and ten times that. Linux.

HMM_DATA=... python benchmarks/doors.py [APP ...] [--keep FOLDER]

Each run has one core, and each core takes one app at a time.
"""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from doors_inputs import INPUTS, SIZES
from timing import CORES, ONE_THREAD, print_table, run_process

OTHERS = "others"
# A process that has made the call once, so that imports and loading kernels are left out.
TWIN = """
import json, resource, sys, time
from hmmapps import registry

app, verb, calls = json.loads(sys.argv[1])
call = getattr(registry.installed()[app].load(), verb)
for given, options in [calls[0], *calls]:
    begin = time.process_time()
    call(given, **options)
    seconds = time.process_time() - begin
    print("cost", seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, flush=True)
"""


class Door(NamedTuple):
    """`{}` stands for the input's size in `given` and in the options."""

    app: str
    verb: str
    given: str
    options: dict[str, str]

    def call(self, size: str) -> tuple[str, dict[str, str]]:
        options = {name: value.format(size) for name, value in self.options.items()}
        return self.given.format(size), options

    def arguments(self, size: str) -> list[str]:
        given, options = self.call(size)
        return [self.app, self.verb, given, *(f"--{k}={v}" for k, v in options.items())]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def doors_of(
    app: str,
    ending: str,
    output: str,
    *,
    train: dict[str, str] | None = None,
    train_ending: str | None = None,
    label: dict[str, str] | None = None,
    evaluate: dict[str, str] | None = None,
) -> list[Door]:
    given, label = "{}" + ending, label or {}
    labelling = Door(app, "label", given, label | {"output": "{}.out" + output})
    doors = [
        labelling,
        labelling._replace(options=labelling.options | {"plot": "{}.png"}),
        Door(app, "evaluate", given, label | (evaluate or {})),
    ]
    training = Door(
        app, "train", "{}" + (train_ending or ending), (train or {}) | {"output": "{}.hmmz"}
    )
    return [training, *doors] if label == TRAINED else [*doors, training]


TRAINED = {"model": "usual.hmmz"}
SCORES = {"plot": "{}.scores.png"}
ISLANDS, GENES = {"labels": "{}.bed"}, {"labels": "{}.gff3"}
COLUMNS = {"features": "x,y,z", "sequence": "subject", "labels": "activity"}
DOORS = {
    "pos": doors_of("pos", ".tsv", ".tsv", label={"tagset": "universal"}, evaluate=SCORES),
    "ner": doors_of("ner", ".tsv", ".tsv", label=TRAINED, evaluate=SCORES),
    "cpg": doors_of("cpg", ".fa", ".bed", train=ISLANDS, evaluate=ISLANDS),
    "genes": doors_of("genes", ".fa", ".gff", train=GENES, evaluate=GENES),
    "spliced": doors_of(
        "genes", ".fa", ".gff", train=GENES, label={"model": "fly"}, evaluate=GENES
    ),
    "profile": doors_of("profile", ".faa", ".tsv", train_ending=".afa", label=TRAINED),
    "regimes": doors_of("regimes", ".csv", ".csv", evaluate=SCORES),
    "table": doors_of("table", ".csv", ".csv", train=COLUMNS, label=TRAINED, evaluate=SCORES),
}
MODEL = str(Path(__file__).resolve().parents[1] / "apps/hmmapps/genome/cpg/human.hmmz")
WITHOUT_INPUT = {
    "--help": ["--help"],
    "data list": ["data", "list"],
    "new-adapter": ["new-adapter", "birds", "-o", "birds-{}"],
    "demo": ["demo"],
    "inspect": ["inspect", MODEL],
    "inspect --plot": ["inspect", MODEL, "--plot", "states.png"],
}


class Bench:
    """A folder to work in, whose cache of kernels is empty at first."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = os.environ | ONE_THREAD | {"NUMBA_CACHE_DIR": str(folder / "kernels")}

    def python(self, *arguments: str) -> tuple[Cost, str]:
        run = run_process(sys.executable, *arguments, cwd=self.folder, env=self.environment)
        return Cost(run.cpu_seconds, run.megabytes), run.printed

    def command(self, arguments: list[str]) -> Cost:
        return self.python("-m", "hmmapps", "--quiet", *arguments)[0]

    def twin(self, door: Door) -> list[Cost]:
        order = json.dumps([door.app, door.verb, [door.call(size) for size in SIZES]])
        lines = self.python("-c", TWIN, order)[1].splitlines()
        figures = [line.split()[1:] for line in lines if line.startswith("cost ")]
        return [Cost(*map(float, pair)) for pair in figures[-len(SIZES) :]]

    def row(self, name: str, door: Door) -> list[str]:
        first = self.command(door.arguments("usual"))
        self.command(
            door.arguments(SIZES[0])
        )  # It may need a kernel that the usual input does not.
        costs, twins = [self.command(door.arguments(size)) for size in SIZES], self.twin(door)
        title = f"{name} {door.verb}" + " --plot" * ("plot" in door.options)
        print(title, file=sys.stderr)
        cells = [f"{first.seconds:.1f} s", *map(str, costs), growth(costs)]
        return [
            title,
            *cells,
            *(f"{t.seconds:.3f} s" for t in twins[:-1]),
            str(twins[-1]),
            growth(twins),
        ]

    def rows(self, name: str) -> list[list[str]]:
        if name != OTHERS:
            self.python(str(Path(__file__).resolve().with_name("doors_inputs.py")), name)
            return [self.row(name, door) for door in DOORS[name]]
        rows = []
        for title, words in WITHOUT_INPUT.items():
            first, later = (self.command([w.replace("{}", run) for w in words]) for run in "12")
            rows.append([title, f"{first.seconds:.1f} s", str(later), *[""] * 7])
        return rows


def growth(costs: list[Cost]) -> str:
    return f"{costs[-1].seconds / costs[-2].seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", metavar="APP", help=", ".join([*DOORS, OTHERS]))
    parser.add_argument("--keep", type=Path, help="a new folder for the inputs and outputs")
    chosen = parser.parse_args()
    names = list(dict.fromkeys(chosen.apps or [*DOORS, OTHERS]))
    if unknown := set(names) - {*DOORS, OTHERS}:
        parser.error(f"no such app: {', '.join(unknown)}")

    cores: SimpleQueue[int] = SimpleQueue()
    for core in CORES:
        cores.put(core)

    def take_a_core() -> None:
        os.sched_setaffinity(0, {cores.get()})  # of this thread, and of the processes it starts

    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(len(CORES), initializer=take_a_core) as pool,
    ):
        folders = [(chosen.keep or Path(scratch)).resolve() / name for name in names]
        for folder in folders:
            folder.mkdir(parents=True)
        tables = list(pool.map(Bench.rows, map(Bench, folders), names))

    steps = [*(size.title() for size in SIZES), "Growth"]
    print_table(
        "CPU seconds and peak memory. The first run is on the usual input, and compiles what the "
        "app's rows above it have not.\n"
        "Python is the same call in a process that has made it before. "
        "Growth is tenfold's time over usual's.",
        ["Door", "First run", *steps, *(f"Python: {step.lower()}" for step in steps)],
        [row for rows in tables for row in rows],
    )
    for name in filter(INPUTS.__contains__, names):
        amounts = ", ".join(f"{amount:,}" for amount in INPUTS[name].amounts.values())
        print(f"- {name}: {amounts} {INPUTS[name].unit}")


if __name__ == "__main__":
    main()
