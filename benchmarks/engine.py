"""The engine beside its peers and beside the machine's limits, as tables of Markdown.

python benchmarks/engine.py [shapes] [overlap] [unseen] [haswell] [families] [calls] [cores]
                            [--plot FILE]
"""

import argparse
import logging
import os
import platform
import subprocess
import sys
from collections.abc import Iterator

from timing import CORES, print_table, time_fastest, time_interleaved, use_one_core

use_one_core()

import numpy as np
from engine_peers import JOBS, PEERS, hmmcore_jobs, hmmlearn_jobs

from hmmcore import HMM, Categorical, Gaussian, GaussianMixture, set_threads
from hmmcore.kernels.sweep.dominant import MIN_STATES

Shape = tuple[int, int, int]  # States, sequences and steps.

LONG = [(2, 1, 500_000), (5, 1, 200_000), (16, 1, 50_000), (64, 1, 10_000), (256, 1, 1000)]
SHORT = [(2, 5000, 25), (4, 5000, 25), (13, 2000, 25), (32, 500, 50), (101, 1000, 10)]
# The engine is not to be tuned to these.
UNSEEN = [
    *[(3, 1, 300_000), (9, 1, 70_000), (24, 1, 20_000), (120, 1, 3000), (200, 1, 1500)],
    *[(2, 12_000, 12), (3, 2000, 60), (7, 3000, 18), (48, 300, 40), (150, 100, 20)],
]
TWO_CORES = [(2, 1, 8_000_000), (16, 1, 1_000_000), (256, 1, 16_000), (4, 200_000, 25)]
LEFT_TO_RIGHT = [
    ("Gaussian, 13 diagonal", 500, 80),
    ("Gaussian, 13 diagonal", 1, 40_000),
    ("Gaussian, 1 feature", 1, 40_000),
    ("categorical, 50 symbols", 1, 40_000),
]
# For each transition: one multiply-add; an addition and a maximum; two sweeps and a count.
OPERATIONS = {"likelihood": 1, "viterbi": 2, "em": 3}
EXPONENTIAL = 11  # The multiply-adds in one of double precision.
# Without the empty features, numba would keep the host's. XLA compiles dynamax.
HASWELL = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def make_chain(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sticky, with every transition possible."""
    return rng.dirichlet(np.ones(n)), 0.8 * np.eye(n) + 0.2 * rng.dirichlet(np.ones(n), n)


def sample_batch(model: HMM, sequences: int, steps: int) -> np.ndarray:
    rng = np.random.default_rng(1)
    return np.stack([model.sample(steps, rng).observations for _ in range(sequences)])


def make_problem(n: int, sequences: int, steps: int, gap: float = 1.5) -> tuple[HMM, np.ndarray]:
    """Neighbouring states overlap."""
    rng = np.random.default_rng(0)
    model = HMM(*make_chain(n, rng), Gaussian(gap * np.arange(n), rng.uniform(0.5, 1.5, n)))
    return model, sample_batch(model, sequences, steps)


def make_other_problems() -> Iterator[tuple[str, HMM, np.ndarray]]:
    rng, n, d = np.random.default_rng(0), 8, 13
    means, variances = rng.normal(size=(n, 4, d)), rng.uniform(0.5, 1.5, (n, 4, d))
    roots = rng.normal(size=(n, d, 2 * d)) / np.sqrt(2 * d)
    families = {
        "categorical, 50 symbols": Categorical(rng.dirichlet(np.ones(50), n)),
        "Gaussian, 13 diagonal": Gaussian(means[:, 0], variances[:, 0]),
        "Gaussian, 13 full": Gaussian(means[:, 0], roots @ roots.swapaxes(1, 2)),
        "mixture of 4, 13 diagonal": GaussianMixture(np.full((n, 4), 0.25), means, variances),
    }
    for name, family in families.items():
        model = HMM(*make_chain(n, rng), family)
        yield name, model, sample_batch(model, 1, 50_000)
    families["Gaussian, 1 feature"] = Gaussian(1.5 * np.arange(n), np.ones(n))
    for name, sequences, steps in LEFT_TO_RIGHT:
        transitions = (1 - n / steps) * np.eye(n) + n / steps * np.eye(n, k=1)
        transitions[-1, -1] = 1.0
        model = HMM(np.eye(n)[0], transitions, families[name])
        title = f"left to right, {sequences} x {steps:,}; {name}"
        yield title, model, sample_batch(model, sequences, steps)


def measure_machine() -> dict[str, float]:
    """Nanoseconds for a multiply-add in BLAS, and for a byte from memory."""
    square, many = np.ones((512, 512)), np.ones(1 << 25)
    times = time_interleaved({"*": lambda: square @ square, "read": many.max})
    return {"*": times["*"] * 1e9 / 512**3, "read": times["read"] * 1e9 / many.nbytes}


def limit(job: str, n: int, costs: dict[str, float]) -> tuple[float, str]:
    """The least time a step. Transitions and exponentials share the same units, so they add."""
    products, exponentials = OPERATIONS[job] * n * n, EXPONENTIAL * n * (job != "viterbi")
    cause = "multiply-adds" if products > exponentials else "exponentials"
    memory = (12 if job == "viterbi" else 8) * costs["read"]
    return max(((products + exponentials) * costs["*"], cause), (memory, "memory"))


def format_number(value: float) -> str:
    return f"{value:,.{int(value < 100)}f}"


def compare(jobs: dict[str, dict], job: str, unit: float) -> tuple[list[str], float]:
    """Each library's time, starred if its result is not ours, and our speedup over the fastest."""
    calls = {name: each[job] for name, each in jobs.items()}
    results = {name: float(np.sum(call())) for name, call in calls.items()}
    times = {name: seconds / unit for name, seconds in time_interleaved(calls, 0.04).items()}
    stars = {k: "*" * (not np.isclose(v, results["hmmcore"], 1e-6)) for k, v in results.items()}
    cells = [format_number(time) + stars[name] for name, time in times.items()]
    ours = times.pop("hmmcore")
    return cells, min(times.values()) / ours


def make_all_jobs(shape: Shape, gap: float = 1.5) -> dict[str, dict]:
    given = make_problem(*shape, gap)
    return {name: jobs(*given) for name, jobs in ({"hmmcore": hmmcore_jobs} | PEERS).items()}


def shapes() -> dict[str, dict[Shape, float]]:
    costs, jobs = measure_machine(), {shape: make_all_jobs(shape) for shape in LONG + SHORT}
    print("Nanoseconds:", {name: round(cost, 4) for name, cost in costs.items()}, "\n")
    speedups: dict[str, dict[Shape, float]] = {}
    for job in JOBS:
        rows, speedups[job] = [], {}
        for shape, libraries in jobs.items():
            n, sequences, steps = shape
            cells, speedups[job][shape] = compare(libraries, job, 1e-9 * sequences * steps)
            least, cause = limit(job, n, costs)
            size, speedup = f"{sequences:,} x {steps:,}", f"{speedups[job][shape]:.1f}"
            rows.append([str(n), size, *cells, speedup, f"{format_number(least)}, {cause}"])
        mean = np.exp(np.mean(np.log(list(speedups[job].values()))))
        header = ["States", "Sequences x steps", "hmmcore", *PEERS, "Speedup", "Limit"]
        print_table(f"{job}, nanoseconds a step. The mean speedup is {mean:.1f}.", header, rows)
    return speedups


def race(jobs: dict[str, dict], job: str) -> tuple[float, float, str]:
    """Our processor seconds, and the fastest peer's with its name. Peers far behind run once."""
    calls = {name: each[job] for name, each in jobs.items()}
    for compiled in "hmmcore", "dynamax":
        calls[compiled]()
    first = {name: time_fastest(calls[name]) for name in PEERS}
    close = [name for name in PEERS if first[name] < 2 * min(first.values())]
    times = dict.fromkeys(("hmmcore", *close), np.inf)
    for name in [*times] * 3:
        times[name] = min(times[name], time_fastest(calls[name], 1, 0.03))
    fastest = min(close, key=times.get)
    return times["hmmcore"], times[fastest], fastest


def print_speedups(title: str, problems: list[tuple[Shape, bool]]) -> None:
    """A row for each shape. If its states overlap, all their means lie within three deviations."""
    rows, speedups, ceilings, costs = [], [], [], measure_machine()
    for (n, sequences, steps), overlaps in problems:
        jobs = make_all_jobs((n, sequences, steps), gap=min(3 / n, 0.5) if overlaps else 1.5)
        found, unit = [race(jobs, job) for job in JOBS], 1e-9 * sequences * steps
        speedups.append([theirs / ours for ours, theirs, _ in found])
        # Where leaving out terms takes us past the limit, our own time stands for it.
        least = [
            min(limit(job, n, costs)[0] * unit, own[0])
            for job, own in zip(JOBS, found, strict=True)
        ]
        ceilings.append([own[1] / time for own, time in zip(found, least, strict=True)])
        cells = [
            f"{format_number(ours / unit)}; {theirs / ours:.1f} x {name} ({ceiling:.1f})"
            for (ours, theirs, name), ceiling in zip(found, ceilings[-1], strict=True)
        ]
        rows.append([str(n), f"{sequences:,} x {steps:,}", "yes" if overlaps else "no", *cells])
    means = np.exp(np.log([speedups, ceilings]).mean(axis=1)).T
    rows.append(["mean", "", "", *(f"{mean:.1f} ({ceiling:.1f})" for mean, ceiling in means)])
    print_table(
        f"{title}, for {os.environ.get('NUMBA_CPU_NAME', 'this processor')}: "
        "our nanoseconds a step; the speedup over the fastest peer (and that at the limit)",
        ["States", "Sequences x steps", "Overlap", *JOBS],
        rows,
    )


def overlap() -> None:
    """With many states we gain when an observation rules most of them out. Here none does."""
    large = [(shape, True) for shape in LONG + SHORT if shape[0] >= MIN_STATES]
    print_speedups("Many states that overlap", large)


def unseen() -> None:
    problems = [(shape, overlaps) for shape in UNSEEN for overlaps in (False, True)]
    print_speedups("Shapes that the engine was not tuned to", problems)


def haswell() -> None:
    """`unseen` without AVX-512, which most laptops lack. dynamax's matrix products still use it."""
    if platform.machine().lower() in ("x86_64", "amd64"):
        subprocess.run([sys.executable, __file__, "unseen"], env=os.environ | HASWELL, check=True)


def families() -> None:
    rows = []
    for name, model, x in make_other_problems():
        jobs = {"hmmcore": hmmcore_jobs(model, x), "hmmlearn": hmmlearn_jobs(model, x)}
        found = [compare(jobs, job, 1e-9 * x.shape[0] * x.shape[1]) for job in JOBS]
        rows.append([name, *(f"{' / '.join(cells)} = {speedup:.1f}" for cells, speedup in found)])
    print_table(
        "8 states: hmmcore / hmmlearn in nanoseconds a step = speedup", ["Model", *JOBS], rows
    )


def calls() -> None:
    rows = []
    for n in 2, 16:
        jobs = make_all_jobs((n, 1, 10))
        for job in JOBS:
            cells, speedup = compare(jobs, job, 1e-6)
            rows.append([job, str(n), *cells, f"{speedup:.2g}"])
    print_table(
        "Ten steps, microseconds a call", ["Job", "States", "hmmcore", *PEERS, "Speedup"], rows
    )
    model = make_problem(2, 1, 10)[0]
    chain, family = (model.start, model.transitions), model.emissions
    making = {"model": lambda: HMM(*chain, Gaussian(family.means, family.covariances))}
    print(f"Making and checking a model takes {time_interleaved(making)['model'] * 1e6:.0f}.\n")


def cores() -> None:
    def on(threads: int, call):
        return lambda: (set_threads(threads), call())

    if CORES:
        os.sched_setaffinity(0, CORES)
    rows = []
    for n, sequences, steps in TWO_CORES:
        model, x = make_problem(n, 1, sequences * steps)
        jobs = hmmcore_jobs(model, x.reshape(sequences, steps)).values()
        times = [time_interleaved({"one": on(1, call), "two": on(2, call)}, 0.6) for call in jobs]
        gains = [f"{each['one'] / each['two']:.2f}" for each in times]
        rows.append([str(n), f"{sequences:,} x {steps:,}", *gains])
    print_table("Two cores over one", ["States", "Sequences x steps", *JOBS], rows)


def plot(speedups: dict[str, dict[Shape, float]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, (job, found) in zip(
        figure.subplots(1, 3, sharey=True), speedups.items(), strict=True
    ):
        for group, name in (LONG, "one long sequence"), (SHORT, "many short ones"):
            axes.loglog([s[0] for s in group], [found[s] for s in group], "o-", label=name)
        axes.axhline(1, color="grey")
        axes.minorticks_off()
        axes.set(title=job, xlabel="states")
        axes.set_xticks(states := [2, 4, 16, 64, 256], map(str, states))
        axes.set_yticks(times := [1, 2, 5, 10, 20], map(str, times))
    figure.axes[0].set_ylabel("times the fastest peer's speed")
    figure.axes[2].legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main() -> None:
    every = (shapes, overlap, unseen, haswell, families, calls, cores)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--plot", help="a plot of the speedups in `shapes`")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.parts:
        if (speedups := parts[name]()) and arguments.plot:
            plot(speedups, arguments.plot)


if __name__ == "__main__":
    main()
