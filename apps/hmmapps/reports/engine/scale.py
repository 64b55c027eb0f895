"""A long stream, and a large sparse model."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, number, percent
from hmmapps.reports.engine.simulation import sticky
from hmmcore import HMM, Categorical, Gaussian, fit, fit_online

BLOCKS, BLOCK, HELD_OUT = 100, 10_000, 200_000
STATES, SUCCESSORS, SYMBOLS, STEPS = 10_000, 10, 200, 1000
_BEAMS = 2, 4, 6, 8, 12, 16
_SIZES = (2500, 10), (5000, 10), (10_000, 5), (10_000, 10), (10_000, 20), (20_000, 10)


def measure(seed: int) -> Metrics:
    return {"stream": _stream(seed), "beams": _beams(seed), "timings": _exact_times(seed)}


def _stream(seed: int) -> Metrics:
    truth = sticky(Gaussian([0, 1.5, 3, 6], [1, 0.5, 1, 3]), 0.9)
    x, new = (truth.sample(n, seed + n).observations for n in (BLOCKS * BLOCK, HELD_OUT))
    models = {
        "batch": fit(x, Gaussian, 4).model,
        "online": fit_online(iter(x.reshape(BLOCKS, BLOCK)), Gaussian, 4).model,
        "batch, first five blocks": fit(x[: 5 * BLOCK], Gaussian, 4).model,
    }
    scores = {name: model.log_likelihood(new) for name, model in models.items()}
    return {
        name: {"held_out": score / HELD_OUT, "percent_behind": 100 * (score / scores["batch"] - 1)}
        for name, score in scores.items()
    }


def _sparse(n: int, successors: int, seed: int) -> HMM:
    from scipy.sparse import csr_array

    rng = np.random.default_rng(seed)
    targets = np.concatenate([rng.choice(n, successors, replace=False) for _ in range(n)])
    chances = rng.dirichlet(np.ones(successors), n).ravel()
    moves = csr_array((chances, targets, successors * np.arange(n + 1)), shape=(n, n))
    return HMM(np.full(n, 1 / n), moves, Categorical(rng.dirichlet(np.full(SYMBOLS, 0.05), n)))


def _milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        begin = time.process_time()
        call()
        times.append(time.process_time() - begin)
    return 1000 * min(times)


def _beams(seed: int) -> Metrics:
    model = _sparse(STATES, SUCCESSORS, seed)
    x = model.sample(STEPS, seed).observations
    exact, rows = model.viterbi(x), {}
    for beam in (*_BEAMS, None):
        found = (search := partial(model.viterbi, x, beam=beam))()
        rows[str(beam or "none")] = {
            "changed": np.mean(found.states != exact.states),
            "lost": exact.log_prob - found.log_prob,
            "timings": {"milliseconds": _milliseconds(search)},
        }
    return rows


def _exact_times(seed: int) -> list[list[float]]:
    rows = []
    for n, successors in _SIZES:
        model = _sparse(n, successors, seed)
        search = partial(model.viterbi, model.sample(STEPS, seed).observations)
        rows.append([n, successors, _milliseconds(search)])
    return rows


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("A stream")
    paper.text(f"""
        `fit_online` passes once over {BLOCKS} blocks of {BLOCK:,} steps from four overlapping
        normal states, and `fit` takes them all at once. The score is the log-likelihood a step on
        {HELD_OUT:,} new ones. The online learner starts from the first five blocks, so the last
        row shows what it has to improve on.
        """)
    rows = (
        [name, number(own["held_out"], digits=5), percent(own["percent_behind"] / 100, digits=4)]
        for name, own in ours["stream"].items()
    )
    paper.table(["Fit", "Held out", "Behind the batch fit"], rows)

    paper.section("Beams")
    paper.text(f"""
        Viterbi decodes {STEPS:,} steps of a model with {STATES:,} states. Each has {SUCCESSORS}
        random successors, and favours a few of {SYMBOLS} symbols. A beam prunes the moves, but
        every state is still scored at every step, which limits the gain.
        """)
    times = {beam: own["timings"]["milliseconds"] for beam, own in ours["beams"].items()}
    rows = (
        [
            beam,
            round(times[beam]),
            number(times["none"] / times[beam], digits=1),
            percent(own["changed"]),
            number(own["lost"], digits=1),
        ]
        for beam, own in ours["beams"].items()
    )
    paper.table(["Beam", "Milliseconds", "Times as fast", "Steps changed", "Log units lost"], rows)
    paper.text("""
        Exact decoding does a fixed amount of work for each link and for each state. The time that
        this takes can still grow once a model no longer fits the processor's caches.
        """)
    rows = (
        [n, n * each, round(taken), number(taken * 1e6 / (n * each * STEPS), digits=2)]
        for n, each, taken in ours["timings"]
    )
    paper.table(["States", "Links", "Milliseconds", "Nanoseconds a link and step"], rows)
