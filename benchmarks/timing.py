"""What every benchmark shares: one core, and a fair clock."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

# As they were before `use_one_core`, for a command that is to have the whole machine.
ENVIRONMENT = dict(os.environ)
CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


def use_one_core() -> None:
    """Call before importing numpy, numba or jax, which size their thread pools on import."""
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS":
        os.environ[name] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def best_times(calls: Mapping[str, Callable[[], object]], seconds: float = 0.1) -> dict[str, float]:
    """Each call's shortest time. The calls take turns, so that a busy spell hurts them alike."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(3):
        for name, call in calls.items():
            deadline = time.perf_counter() + seconds
            while (begin := time.perf_counter()) < deadline:
                call()
                best[name] = min(best[name], time.perf_counter() - begin)
    return best


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    print(title, "", *lines, "", sep="\n", flush=True)
