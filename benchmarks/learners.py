"""Each learner on a small and a large input, on one core, with its peak memory.

python benchmarks/learners.py [--alone] [--profile] [JOB ...]
"""

import argparse
import cProfile
import logging
import pstats
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from timing import print_table, time_fastest, time_interleaved, use_one_core

use_one_core()

import numpy as np

import hmmcore as hc

Call = Callable[[], Any]
ITERATIONS = 50
SAMPLES = 5  # One start's iterations vary a hundredfold from sample to sample.


class Job(NamedTuple):
    steps: tuple[int, ...]
    ours: Callable[..., Call]
    """Prepares the call for so many steps, and for a sample's seed if there are several."""
    peer: Callable[..., Call] | None = None
    samples: int = 1


def make_model(n: int, transitions: Any = None) -> hc.HMM:
    matrix = 0.9 * np.eye(n) + 0.1 / n if transitions is None else transitions
    return hc.HMM(np.full(n, 1 / n), matrix, hc.Gaussian(3.0 * np.arange(n), np.ones(n)))


def on_sample(truth: Any, learner: Callable[..., Any], *more: Any, **options: Any) -> Any:
    def prepare(steps: int, seed: int = 0) -> Call:
        return partial(learner, truth.sample(steps, seed).observations, *more, **options)

    return prepare


def on_gnp(learner: Callable[..., Any], *more: Any, **options: Any) -> Any:
    def prepare(steps: int) -> Call:
        from statsmodels.tsa.regime_switching.tests.test_markov_autoregression import rgnp

        return partial(learner, np.array(rgnp[:steps]), *more, **options)

    return prepare


CYCLES = hc.HMM(
    [0.3, 0.7],
    [[0.75, 0.25], [0.1, 0.9]],
    hc.SwitchingMean([-0.4, 1.2], [0.0, -0.05, -0.25, -0.2], 0.6),
)
DURATIONS = make_model(3, hc.SmoothDurations((1 - np.eye(3)) / 2, [20, 8, 12], 10, longest=60))
THIRD_ORDER = make_model(
    3, hc.HigherOrder(np.random.default_rng(0).dirichlet(np.ones(3), (3, 3, 3)))
)
SOURCES = hc.FactorialHMM(
    [[0.5, 0.5]] * 8,
    [[[0.99, 0.01], [0.01, 0.99]]] * 8,
    hc.Additive([[0, 10 * 1.6**k] for k in range(8)], 1.0),
)


def fit_statsmodels(x: Any) -> Any:
    from statsmodels.tsa.regime_switching.markov_autoregression import MarkovAutoregression

    return MarkovAutoregression(x, 2, order=4, switching_ar=False).fit(cov_type="none")


def fit_hmmlearn(x: Any, n: int, variational: bool = True, **options: Any) -> Any:
    from hmmlearn import hmm, vhmm

    kind = vhmm.VariationalGaussianHMM if variational else hmm.GaussianHMM
    return kind(n, random_state=0, implementation="scaling", **options).fit(x[:, None])


def prepare_standard_errors(steps: int) -> Call:
    return make_model(6).fit(make_model(6).sample(steps, 0).observations).standard_errors


def fit_stream(x: Any) -> hc.HMM:
    return hc.fit_online(iter(x.reshape(-1, 10_000)), hc.Gaussian, 4).model


FOUR, USUAL = make_model(4), (1000, 100_000)
JOBS = {
    "em": Job(
        (100, 1000, 10_000, 100_000),
        on_sample(FOUR, hc.fit, hc.Gaussian, 4),
        on_sample(FOUR, fit_hmmlearn, 4, variational=False, n_iter=1000, tol=1e-4),
        SAMPLES,
    ),
    "em-one-start": Job(
        (100, 1000, 10_000),
        on_sample(FOUR, hc.fit, hc.Gaussian, 4, restarts=1),
        on_sample(FOUR, fit_hmmlearn, 4, variational=False, n_iter=1000, tol=1e-4),
        SAMPLES,
    ),
    "hamilton-gnp": Job(
        (135,),
        on_gnp(hc.fit, hc.SwitchingMean, 2, lags=4, stationary=True),
        on_gnp(fit_statsmodels),
    ),
    "hamilton": Job(
        (135, 13_500),
        on_sample(CYCLES, hc.fit, hc.SwitchingMean, 2, lags=4, stationary=True),
        on_sample(CYCLES, fit_statsmodels),
    ),
    "hamilton-one-start": Job(
        (135, 13_500),
        on_sample(CYCLES, hc.fit, hc.SwitchingMean, 2, lags=4, stationary=True, restarts=1),
        on_sample(CYCLES, fit_statsmodels),
    ),
    "variational": Job(
        (100, 1000, 10_000, 100_000),
        on_sample(FOUR, hc.fit_variational, hc.Gaussian, 4),
        on_sample(FOUR, fit_hmmlearn, 4, n_iter=1000, tol=1e-4),
        SAMPLES,
    ),
    "variational-one-start": Job(
        USUAL,
        on_sample(FOUR, hc.fit_variational, hc.Gaussian, 4, restarts=1),
        on_sample(FOUR, fit_hmmlearn, 4, n_iter=1000, tol=1e-4),
        SAMPLES,
    ),
    "variational-50-updates": Job(
        USUAL,
        on_sample(FOUR, hc.fit_variational, FOUR, max_iter=ITERATIONS, tol=None),
        on_sample(FOUR, fit_hmmlearn, 4, n_iter=ITERATIONS, tol=-np.inf),
    ),
    "gibbs": Job(USUAL, on_sample(FOUR, hc.fit_gibbs, hc.Gaussian, 4)),
    "infinite": Job((1000, 30_000), on_sample(FOUR, hc.fit_infinite, hc.Gaussian)),
    "select": Job((1000, 30_000), on_sample(FOUR, hc.select, hc.Gaussian)),
    "standard-errors": Job(USUAL, prepare_standard_errors),
    "durations": Job(USUAL, on_sample(DURATIONS, hc.fit, hc.Gaussian, 3, transitions=hc.Durations)),
    "smooth-durations": Job(
        USUAL, on_sample(DURATIONS, hc.fit, hc.Gaussian, 3, transitions=hc.SmoothDurations)
    ),
    "higher-order": Job(
        USUAL, on_sample(THIRD_ORDER, hc.fit, hc.Gaussian, 3, transitions=hc.HigherOrder, order=3)
    ),
    "factorial": Job((2000, 20_000), on_sample(SOURCES, hc.fit_factorial, 8)),
    "factorial-variational": Job(
        (2000, 20_000), on_sample(SOURCES, hc.fit_factorial, 8, variational=True)
    ),
    "online": Job((100_000, 10_000_000), on_sample(FOUR, fit_stream)),
    "n-best": Job(USUAL, on_sample(FOUR, FOUR.n_best, 100)),
}


def peak_megabytes(call: Call) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_sample(job: Job, alone: bool, *sample: int) -> list[float]:
    calls = {"ours": job.ours(*sample)}
    if job.peer is not None and not alone:
        calls["theirs"] = job.peer(*sample)
        if (theirs := time_fastest(calls["theirs"])) > 1:  # So long a call is steady enough.
            return [time_fastest(calls["ours"], 3), theirs]
    return [*time_interleaved(calls, 0.4 / job.samples, time.process_time).values()]


def measure(name: str, steps: int, alone: bool) -> list[str]:
    """Of several samples, give the medians, and the range of the speedups."""
    job = JOBS[name]
    megabytes = peak_megabytes(job.ours(steps))
    if job.peer is not None and not alone:
        job.peer(job.steps[0])()
    samples = [(steps, seed) for seed in range(job.samples)] if job.samples > 1 else [(steps,)]
    ours, *theirs = np.transpose([time_sample(job, alone, *sample) for sample in samples])
    compared = ["", ""]
    if theirs:
        speedups = theirs[0] / ours
        spread = f" ({speedups.min():.1f} to {speedups.max():.1f})" * (job.samples > 1)
        compared = [f"{np.median(theirs):.3f}", f"{np.median(speedups):.1f}{spread}"]
    return [name, f"{steps:,}", f"{np.median(ours):.3f}", f"{megabytes:.1f}", *compared]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--profile", action="store_true", help="show where our time goes")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    for name in set(arguments.jobs) - set(JOBS):
        parser.error(f"there is no job {name}")
    rows = []
    for name in arguments.jobs:
        JOBS[name].ours(JOBS[name].steps[0])()  # Imports and compiles.
        for steps in JOBS[name].steps:
            if arguments.profile:
                print(name, steps)
                (profile := cProfile.Profile()).runcall(JOBS[name].ours(steps))
                pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(30)
            else:
                rows.append(measure(name, steps, arguments.alone))
    header = ["Job", "Steps", "Seconds", "Peak MB", "Peer's seconds", "Speedup"]
    print_table("Peak MB counts what Python and numpy allocate beyond the input.", header, rows)


if __name__ == "__main__":
    main()
