"""Time likelihood, Viterbi and one EM pass beside the peers, on one core.

python benchmarks/engine.py [--alone] [STATES,SEQUENCES,STEPS ...]
"""

import argparse
import logging

from timing import best_times, use_one_core

use_one_core()

import numpy as np  # noqa: E402
from engine_peers import JOBS, PEERS, hmmcore_jobs  # noqa: E402

from hmmcore import HMM, Gaussian  # noqa: E402

SHAPES = ["2,1,500000", "4,5000,25", "16,1,50000", "32,500,50", "64,1,10000", "256,1,1000"]


def problem(n_states: int, sequences: int, steps: int) -> tuple[HMM, np.ndarray]:
    """A sticky chain with every transition possible, whose neighbouring states overlap."""
    rng = np.random.default_rng(0)
    transitions = 0.8 * np.eye(n_states) + 0.2 * rng.dirichlet(np.ones(n_states), n_states)
    emissions = Gaussian(1.5 * np.arange(n_states), rng.uniform(0.5, 1.5, n_states))
    model = HMM(rng.dirichlet(np.ones(n_states)), transitions, emissions)
    return model, np.stack([model.sample(steps, rng).observations for _ in range(sequences)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    libraries = {"hmmcore": hmmcore_jobs} | ({} if arguments.alone else PEERS)

    print("Nanoseconds a step. * marks a peer whose result differs from hmmcore's.\n")
    print(f"| Job | States | Sequences x steps | {' | '.join(libraries)} | Lead |")
    print("|---" * (4 + len(libraries)) + "|")
    shapes = [tuple(map(int, shape.split(","))) for shape in arguments.shapes]
    prepared = [problem(*shape) for shape in shapes]
    for job in JOBS:
        leads = []
        for (n_states, sequences, steps), (model, x) in zip(shapes, prepared, strict=True):
            calls = {name: jobs(model, x)[job] for name, jobs in libraries.items()}
            results = {name: float(np.sum(call())) for name, call in calls.items()}
            times = {name: seconds / x.size * 1e9 for name, seconds in best_times(calls).items()}
            marks = {
                k: "" if np.isclose(v, results["hmmcore"], 1e-9) else "*"
                for k, v in results.items()
            }
            cells = [f"{time:,.{int(time < 100)}f}{marks[name]}" for name, time in times.items()]
            ours = times.pop("hmmcore")
            leads.append(min(times.values(), default=ours) / ours)
            shape = f"{n_states} | {sequences:,} x {steps:,}"
            print(f"| {job} | {shape} | {' | '.join(cells)} | {leads[-1]:.1f} |", flush=True)
        mean = np.exp(np.mean(np.log(leads)))
        print(f"| {job} | geometric mean |{' |' * (1 + len(libraries))} {mean:.1f} |")


if __name__ == "__main__":
    main()
