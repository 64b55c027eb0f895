"""Time every command and its Python call on a tiny input, a usual one, and ten times that. Linux.

HMM_DATA=... python benchmarks/interfaces.py [APP ...] [--keep FOLDER]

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
from typing import Any, NamedTuple

from interface_inputs import INPUTS, SIZES
from timing import CORES, ONE_THREAD, print_table, run_process

OTHERS = "others"
# A process that has made the call once, so that imports and loading kernels are left out.
PYTHON_CALL = """
import json, resource, sys, time
from hmmapps.adapter import registry

app, verb, calls = json.loads(sys.argv[1])
call = getattr(registry.find_adapters()[app].load(), verb)
for given, options in [calls[0], *calls]:
    begin = time.process_time()
    call(given, **options)
    seconds = time.process_time() - begin
    print("cost", seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, flush=True)
"""


class Job(NamedTuple):
    """One verb of one app. `{}` stands for the input's size in `given` and in the options.

    `note` tells it from the other jobs with that verb on the same inputs.
    """

    app: str
    verb: str
    given: str
    options: dict[str, Any]
    note: str = ""

    def to_call(self, size: str) -> tuple[str, dict[str, Any]]:
        options = {
            name: value.format(size) if isinstance(value, str) else value
            for name, value in self.options.items()
        }
        return self.given.format(size), options

    def to_arguments(self, size: str) -> list[str]:
        given, options = self.to_call(size)
        flags = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, values in options.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        return [self.app, self.verb, given, *flags]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def list_jobs(
    app: str,
    extension: str,
    output: str,
    *,
    train: dict[str, str] | None = None,
    train_extension: str | None = None,
    label: dict[str, str] | None = None,
    evaluate: dict[str, str] | None = None,
) -> list[Job]:
    given, label = "{}" + extension, label or {}
    labelling = Job(app, "label", given, label | {"output": "{}.out" + output})
    jobs = [
        labelling,
        labelling._replace(options=labelling.options | {"plot": "{}.png"}),
        Job(app, "evaluate", given, label | (evaluate or {})),
    ]
    training = Job(
        app, "train", "{}" + (train_extension or extension), (train or {}) | {"output": "{}.hmmz"}
    )
    return [training, *jobs] if label == TRAINED else [*jobs, training]


def make_label_job(app: str, given: str, output: str, note: str = "", **options: Any) -> Job:
    return Job(app, "label", given, options | {"output": "{}.out" + output}, note)


def make_train_job(app: str, given: str, note: str = "", **options: Any) -> Job:
    return Job(app, "train", given, options | {"output": "{}.hmmz"}, note)


TRAINED = {"model": "usual.hmmz"}
SCORES = {"plot": "{}.scores.png"}
ISLANDS, GENES = {"labels": "{}.bed"}, {"labels": "{}.gff3"}
COLUMNS = {"features": "x,y,z", "sequence": "subject", "labels": "activity"}
TRACKS = {"features": "step,angle", "sequence": "ID"}
FAMILIES = TRACKS | {"family": ["step=gamma", "angle=von-mises"]}
VISITS = {"sequence": "PTNUM", "time": "years"}
JOBS = {
    "pos": list_jobs("pos", ".tsv", ".tsv", label={"tagset": "universal"}, evaluate=SCORES),
    "text": [
        *(make_label_job("pos", "{}.txt", to, f"to {to}") for to in (".tsv", ".conllu", ".jsonl")),
        make_label_job("pos", "{}.csv", ".jsonl", "--text-column", text_column="text"),
        make_label_job("ner", "{}.txt", ".jsonl", "by the shipped `ner`"),
    ],
    "treebank": [
        make_train_job("pos", "{}.conllu"),
        make_label_job("pos", "{}.conllu", ".conllu", **TRAINED),
        Job("pos", "evaluate", "{}.conllu", TRAINED),
    ],
    "ner": list_jobs("ner", ".tsv", ".tsv", label=TRAINED, evaluate=SCORES),
    "cpg": list_jobs("cpg", ".fa", ".bed", train=ISLANDS, evaluate=ISLANDS),
    "genes": list_jobs("genes", ".fa", ".gff", train=GENES, evaluate=GENES),
    "reads": [make_label_job("genes", "{}.fq", ".faa")],
    "spliced": [
        *list_jobs("genes", ".fa", ".gff", train=GENES, label={"model": "fly"}, evaluate=GENES),
        make_label_job("genes", "{}.fa", ".gtf", "with no model given"),
    ],
    "profile": list_jobs("profile", ".faa", ".tsv", train_extension=".afa", label=TRAINED),
    "library": [
        make_label_job(
            "profile", "proteins.faa", ".domtbl", "--cut-ga", model="{}.hmm", cut_ga=True
        ),
        make_train_job("profile", "{}.hmm"),
    ],
    "regimes": [
        *list_jobs("regimes", ".csv", ".csv", evaluate=SCORES),
        make_label_job("regimes", "{}.csv", ".csv", "--horizon", horizon=10),
    ],
    "panel": [
        make_label_job("regimes", "{}.csv", ".csv"),
        Job("regimes", "evaluate", "{}.csv", {}),
    ],
    "levels": [make_label_job("regimes", "{}.csv", ".csv", values="levels")],
    "table": list_jobs("table", ".csv", ".csv", train=COLUMNS, label=TRAINED, evaluate=SCORES),
    "tracks": [
        make_train_job("table", "{}.csv", "--states 2-4", states="2-4", **TRACKS),
        make_train_job("table", "{}.csv", "--covariates", covariates="dist_water", **FAMILIES),
        make_train_job("table", "{}.csv", "--family", **FAMILIES),
        make_label_job("table", "{}.csv", ".csv", **TRAINED),
    ],
    "visits": [
        make_train_job("table", "{}.csv", "--observed", observed="state", death="4", **VISITS),
        make_train_job(
            "table",
            "{}.csv",
            "--spacing continuous",
            features="state",
            spacing="continuous",
            **VISITS,
        ),
        make_label_job("table", "{}.csv", ".csv", **TRAINED),
    ],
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

    def run_python(self, *arguments: str) -> tuple[Cost, str]:
        run = run_process(sys.executable, *arguments, cwd=self.folder, env=self.environment)
        return Cost(run.cpu_seconds, run.megabytes), run.printed

    def time_command(self, arguments: list[str]) -> Cost:
        return self.run_python("-m", "hmmapps", "--quiet", *arguments)[0]

    def time_python_call(self, job: Job) -> list[Cost]:
        order = json.dumps([job.app, job.verb, [job.to_call(size) for size in SIZES]])
        lines = self.run_python("-c", PYTHON_CALL, order)[1].splitlines()
        figures = [line.split()[1:] for line in lines if line.startswith("cost ")]
        return [Cost(*map(float, pair)) for pair in figures[-len(SIZES) :]]

    def measure_job(self, name: str, job: Job) -> list[str]:
        first = self.time_command(job.to_arguments("usual"))
        for size in SIZES[0], SIZES[-1]:  # They may need a kernel that the usual one does not.
            self.time_command(job.to_arguments(size))
        costs = [self.time_command(job.to_arguments(size)) for size in SIZES]
        python_costs = self.time_python_call(job)
        title = f"{name} {job.verb} {job.note}".rstrip() + " --plot" * ("plot" in job.options)
        print(title, file=sys.stderr)
        cells = [f"{first.seconds:.1f} s", *map(str, costs), format_growth(costs)]
        return [
            title,
            *cells,
            *(f"{t.seconds:.3f} s" for t in python_costs[:-1]),
            str(python_costs[-1]),
            format_growth(python_costs),
        ]

    def measure_app(self, name: str) -> list[list[str]]:
        if name != OTHERS:
            self.run_python(str(Path(__file__).resolve().with_name("interface_inputs.py")), name)
            return [self.measure_job(name, job) for job in JOBS[name]]
        rows = []
        for title, words in WITHOUT_INPUT.items():
            first, later = (
                self.time_command([w.replace("{}", run) for w in words]) for run in "12"
            )
            rows.append([title, f"{first.seconds:.1f} s", str(later), *[""] * 7])
        return rows


def format_growth(costs: list[Cost]) -> str:
    return f"{costs[-1].seconds / costs[-2].seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", metavar="APP", help=", ".join([*JOBS, OTHERS]))
    parser.add_argument("--keep", type=Path, help="a new folder for the inputs and outputs")
    chosen = parser.parse_args()
    names = list(dict.fromkeys(chosen.apps or [*JOBS, OTHERS]))
    if unknown := set(names) - {*JOBS, OTHERS}:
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
        tables = list(pool.map(Bench.measure_app, map(Bench, folders), names))

    steps = [*(size.title() for size in SIZES), "Growth"]
    print_table(
        "CPU seconds and peak memory. The first run is on the usual input, and compiles what the "
        "app's rows above it have not.\n"
        "Python is the same call in a process that has made it before. "
        "Growth is tenfold's time over usual's.",
        ["Command", "First run", *steps, *(f"Python: {step.lower()}" for step in steps)],
        [row for rows in tables for row in rows],
    )
    for name in filter(INPUTS.__contains__, names):
        amounts = ", ".join(f"{amount:,}" for amount in INPUTS[name].amounts.values())
        print(f"- {name}: {amounts} {INPUTS[name].unit}")


if __name__ == "__main__":
    main()
