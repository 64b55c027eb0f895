"""Peak memory beyond the input, for one sequence of 50 million steps with 8 states. Linux only.

python benchmarks/memory.py [STEPS]
"""

import re
import sys
import time
from pathlib import Path

import numpy as np

from hmmcore import HMM, Gaussian


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def main(steps: int = 50_000_000) -> None:
    transitions = 0.99 * np.eye(8) + 0.01 / 8
    model = HMM(np.full(8, 1 / 8), transitions, Gaussian(np.arange(8.0), np.ones(8)))
    jobs = {
        "likelihood": model.log_likelihood,
        "Baum-Welch iteration": lambda x: model.fit(x, max_iter=1),
        "Viterbi, with its path": model.viterbi,
    }
    for job in jobs.values():
        job(np.zeros(10))
    x = model.sample(steps, seed=0).observations
    before = megabytes("VmRSS")
    print(f"The process holds {before - x.nbytes / 1e6:.0f} MB besides the input.\n")
    print("| Job | Further MB | Seconds |\n|---|---|---|")
    for name, job in jobs.items():
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        begin = time.perf_counter()
        job(x)
        print(f"| {name} | {megabytes('VmHWM') - before:.0f} | {time.perf_counter() - begin:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
