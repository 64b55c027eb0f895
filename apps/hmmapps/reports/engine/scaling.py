"""Online EM on a long stream, and beam search in a large sparse model."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from hmmapps import Metrics
from hmmapps.reports import Paper, number, percent
from hmmapps.reports.engine.simulation import make_sticky_hmm
from hmmcore import HMM, Categorical, Gaussian, fit, fit_online

BLOCKS, BLOCK, HELD_OUT = 100, 10_000, 200_000
STATES, SUCCESSORS, SYMBOLS, STEPS = 10_000, 10, 200, 1000
_BEAMS = 2, 4, 6, 8, 12, 16
_SIZES = (2500, 10), (5000, 10), (10_000, 5), (10_000, 10), (10_000, 20), (20_000, 10)


def measure(seed: int) -> Metrics:
    return {
        "stream": _measure_online_em(seed),
        "beams": _measure_beams(seed),
        "timings": _time_exact_viterbi(seed),
    }


def _measure_online_em(seed: int) -> Metrics:
    truth = make_sticky_hmm(Gaussian([0, 1.5, 3, 6], [1, 0.5, 1, 3]), 0.9)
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


def _make_sparse_hmm(n: int, successors: int, seed: int) -> HMM:
    rng = np.random.default_rng(seed)
    targets = np.concatenate([rng.choice(n, successors, replace=False) for _ in range(n)])
    probabilities = rng.dirichlet(np.ones(successors), n).ravel()
    matrix = csr_array((probabilities, targets, successors * np.arange(n + 1)), shape=(n, n))
    return HMM(np.full(n, 1 / n), matrix, Categorical(rng.dirichlet(np.full(SYMBOLS, 0.05), n)))


def _time_milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        begin = time.process_time()
        call()
        times.append(time.process_time() - begin)
    return 1000 * min(times)


def _measure_beams(seed: int) -> Metrics:
    model = _make_sparse_hmm(STATES, SUCCESSORS, seed)
    x = model.sample(STEPS, seed).observations
    exact, rows = model.viterbi(x), {}
    for beam in (*_BEAMS, None):
        found = (search := partial(model.viterbi, x, beam=beam))()
        rows[str(beam or "none")] = {
            "changed": np.mean(found.states != exact.states),
            "lost": exact.log_prob - found.log_prob,
            "timings": {"milliseconds": _time_milliseconds(search)},
        }
    return rows


def _time_exact_viterbi(seed: int) -> list[list[float]]:
    rows = []
    for n, successors in _SIZES:
        model = _make_sparse_hmm(n, successors, seed)
        search = partial(model.viterbi, model.sample(STEPS, seed).observations)
        rows.append([n, successors, _time_milliseconds(search)])
    return rows


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("Online EM")
    paper.text(f"""
        `fit_online` passes once over {BLOCKS} blocks of {BLOCK:,} steps from four overlapping
        Gaussian states, and `fit` takes them all at once. The score is the log-likelihood per step
        on {HELD_OUT:,} new ones. The online learner starts from the first five blocks, so the last
        row shows what it has to improve on.
        """)
    rows = (
        [name, number(own["held_out"], digits=5), percent(own["percent_behind"] / 100, digits=4)]
        for name, own in ours["stream"].items()
    )
    paper.table(["Fit", "Held out", "Behind the batch fit"], rows)

    paper.section("Beam search")
    paper.text(f"""
        Viterbi decodes {STEPS:,} steps of a model with {STATES:,} states. Each has {SUCCESSORS}
        random successors, and favours a few of {SYMBOLS} symbols. A beam prunes the transitions,
        but every state is still scored at every step, which limits the gain.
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
    paper.table(["Beam", "Milliseconds", "Speedup", "Steps changed", "Log probability lost"], rows)
    paper.text("""
        Exact decoding does a fixed amount of work for each transition and each state. The time that
        this takes can still grow once a model no longer fits the processor's caches.
        """)
    rows = (
        [n, n * each, round(taken), number(taken * 1e6 / (n * each * STEPS), digits=2)]
        for n, each, taken in ours["timings"]
    )
    paper.table(
        ["States", "Transitions", "Milliseconds", "Nanoseconds per transition and step"], rows
    )
