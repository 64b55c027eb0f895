"""How often the default fit misses the best optimum, beside one start of hmmlearn."""

import gzip
import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import hmmdata
from hmmapps import Metrics
from hmmapps.lazy import lazy_imports
from hmmapps.reports import Paper, is_available, number, percent
from hmmapps.reports.engine.real_data import classics, published
from hmmcore import Emissions, Fit, Gaussian, Poisson, Sequences, fit

with lazy_imports():
    from hmmlearn import hmm

PEER = "hmmlearn"
DATA = ("sample-nile", "sample-sunspots", "sample-dna", "sample-text-test")
SEEDS, PEER_SEEDS, CHECKED_SEEDS, STARTS, MARGIN = 40, 20, 5, 200, 0.5
_STATES, _WINDOW, _SENTENCES = (4, 5), 2000, 300
_COLLAPSED = 0.01  # A state's standard deviation, as a fraction of the data's.


class Problem(NamedTuple):
    name: str
    x: Sequences
    family: type[Emissions]
    n_states: int

    def fit(self, seed: int, restarts: int | None = None) -> Fit:
        return fit(self.x, self.family, self.n_states, seed=seed, restarts=restarts)

    def is_collapsed(self, result: Fit) -> bool:
        family, least = result.model.emissions, _COLLAPSED**2 * self.x.values.var()
        return isinstance(family, Gaussian) and bool(family.covariances.min() < least)


def _list_series() -> Iterator[tuple[str, type[Emissions], Any, Any]]:
    """Yield the name, family and values of each series at hand, and any keys that split it."""
    nile, sun = (pd.read_csv(hmmdata.fetch(name)) for name in DATA[:2])
    dna, text = (gzip.decompress(hmmdata.fetch(name).read_bytes()).decode() for name in DATA[2:])
    bases = "".join(dna.split("\n")[1:])
    cpgs = [bases[k : k + _WINDOW].count("CG") for k in range(0, len(bases), _WINDOW)]
    sentences = [len(lines.splitlines()) for lines in text.split("\n\n")[:_SENTENCES]]
    if is_available("earthquakes"):
        yield "earthquakes", Poisson, classics.read_earthquakes(), None
    yield "CpGs in 2 kb", Poisson, cpgs, None
    yield "sentence lengths", Poisson, sentences, None
    if is_available("speed"):
        speed = classics.read_speed()
        yield "log response times", Gaussian, speed["rt"], speed["series"]
    if is_available("elk"):
        elk = classics.read_elk().dropna(subset="step")
        yield "elk's log steps", Gaussian, np.log1p(1000 * elk["step"]), elk["ID"]
    yield "Nile", Gaussian, nile["volume"].astype(float), None
    yield "sunspots", Gaussian, sun["sunspots"], None
    if is_available(published.GNP):
        yield "growth of GNP", Gaussian, published.read_gnp()["rgnp_growth"], None
    if is_available(published.PRODUCTION):
        growth, leading = published.read_production()
        yield "growth of production", Gaussian, growth[1:], None
        yield "leading indicator", Gaussian, leading, None


def _list_problems() -> Iterator[Problem]:
    for name, family, values, keys in _list_series():
        x = Sequences.from_ids(np.asarray(values), np.zeros(len(values)) if keys is None else keys)
        yield from (Problem(f"{name}, {n}", x, family, n) for n in _STATES)


@cache
def _find_best() -> list[tuple[Problem, Fit]]:
    """The seeds are none of those that are judged, whose first starts could be the same."""
    found = []
    for problem in _list_problems():
        singles = (problem.fit(SEEDS + k, restarts=1) for k in range(STARTS))
        found.append((problem, max(singles, key=lambda result: result.log_likelihood)))
    return found


def _time_seeds(run: Callable[[int], Any], seeds: int) -> tuple[list[Any], float]:
    """Use one thread, since the idle ones of hmmlearn's k-means would count as processor time."""
    with threadpool_limits(1):
        begin = time.process_time()
        return [run(seed) for seed in range(seeds)], time.process_time() - begin


def judge(reached: Sequence[float], best: float, seconds: float) -> Metrics:
    """Score the log-likelihoods of several seeds. A fit that failed has NaN, and is a miss."""
    return {
        "missed": float(np.mean(~(np.array(reached) >= best - MARGIN))),
        "timings": {"milliseconds": 1000 * seconds / len(reached)},
    }


def measure() -> Metrics:
    figures = {}
    for problem, best in _find_best():
        fits, seconds = _time_seeds(problem.fit, SEEDS)
        reached = [result.log_likelihood for result in fits]
        figures[problem.name] = judge(reached, best.log_likelihood, seconds) | {
            "best": best.log_likelihood,
            "best is collapsed": int(problem.is_collapsed(best)),
            "median": float(np.median(reached)),
            "collapsed": sum(map(problem.is_collapsed, fits)),
        }
    return figures


def measure_medians() -> Metrics:
    """A quick stand-in for `measure`, which moves if the search gets worse."""
    return {
        each.name: float(np.median([each.fit(k).log_likelihood for k in range(CHECKED_SEEDS)]))
        for each in _list_problems()
    }


def measure_hmmlearn() -> Metrics:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    figures, kinds = {}, {Poisson: hmm.PoissonHMM, Gaussian: hmm.GaussianHMM}
    for problem, best in _find_best():
        run = partial(_fit_hmmlearn, kinds[problem.family], problem)
        with warnings.catch_warnings(action="ignore"):
            reached, seconds = _time_seeds(run, PEER_SEEDS)
        figures[problem.name] = judge(reached, best.log_likelihood, seconds)
    return figures


def _fit_hmmlearn(kind: Any, problem: Problem, seed: int) -> float:
    options = {"n_iter": 1000, "tol": 1e-4, "implementation": "scaling", "random_state": seed}
    try:
        model = kind(problem.n_states, **options).fit(problem.x.values[:, None], problem.x.lengths)
    except ValueError:  # Scaling may underflow, or a state may lose all its steps.
        return np.nan
    return float(model.monitor_.history[-1])


def format_misses(problems: Metrics) -> str:
    return percent(float(np.mean([own["missed"] for own in problems.values()])))


def write(paper: Paper, ours: Metrics, theirs: Metrics | None) -> None:
    paper.section("The search for the best optimum")
    paper.text(f"""
        Small real series get 4 and 5 states: Poisson for the first three, and Gaussian for the
        rest. A default fit, from each of {SEEDS} seeds, misses if it ends over {MARGIN} below the
        best of {STARTS} single starts (`restarts=1`). hmmlearn makes one start from each of
        {PEER_SEEDS} seeds, with `implementation="scaling"` and our limits of 1,000 iterations and a
        gain of 1e-4.
        """)
    header = ["Series, states", f"Best of {STARTS}", "Our median", "Missed", "Milliseconds"]
    rows = [
        [name, *(number(own[key], digits=2) for key in ("best", "median")), *_format_cells(own)]
        for name, own in ours.items()
    ]
    speedups = [_get_time(theirs[name]) / _get_time(ours[name]) for name in ours] if theirs else []
    if theirs:
        header += [f"{PEER}: missed", f"{PEER}: milliseconds", "Speedup"]
        for row, name, speedup in zip(rows, ours, speedups, strict=True):
            row += [*_format_cells(theirs[name]), number(speedup, digits=1)]
    paper.table(header, rows)
    sound = {name: own for name, own in ours.items() if not own["best is collapsed"]}
    paper.text(f"""
        The default fit misses in {format_misses(ours)} of all seeds, where the target is under 10%.
        It meets that in {sum(own["missed"] < 0.1 for own in ours.values())} of {len(ours)} rows.

        A Gaussian's likelihood grows without bound as a state collapses onto one value, and the
        search discounts such optima on purpose. A state counts as collapsed here if its standard
        deviation is under {_COLLAPSED:.0%} of the data's. The best single start has one in these
        rows: {_list_rows(ours, "best is collapsed")}. In the others, the default fit misses in
        {format_misses(sound)} of seeds. It may still end with a collapsed state itself, on values
        that repeat, and such a fit is seldom scored as a miss. That happens in
        {sum(own["collapsed"] for own in ours.values())} of {SEEDS * len(ours)} fits, in these rows:
        {_list_rows(ours, "collapsed")}.
        """)
    if theirs:
        paper.text(f"""
            One start of hmmlearn misses in {format_misses(theirs)} of seeds. In the median row, our
            whole search runs at {np.median(speedups):.1f} times the speed of that one start. The
            target is twice, which {sum(each >= 2 for each in speedups)} of {len(ours)} rows meet.
            """)


def _list_rows(problems: Metrics, flag: str) -> str:
    return "; ".join(name for name, own in problems.items() if own[flag]) or "none"


def _format_cells(figures: Metrics) -> list[str]:
    return [percent(figures["missed"], digits=0), number(_get_time(figures), digits=0)]


def _get_time(figures: Metrics) -> float:
    return float(figures["timings"]["milliseconds"])
