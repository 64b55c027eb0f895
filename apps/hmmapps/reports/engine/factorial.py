"""Source separation with a factorial HMM: ten sources in one signal."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from hmmapps import Metrics
from hmmapps.reports import Paper, percent
from hmmcore import Additive, FactorialHMM, fit_factorial

SOURCES, STEPS, MAX_ITER, SEPARATED = 10, 2000, 20, 0.95
SWITCH, QUIET, NOISY, FEATURES = 0.02, 0.03, 0.3, 6
_SIZES = 1.3 ** np.arange(SOURCES)


def measure(seed: int) -> Metrics:
    patterns = np.random.default_rng(seed).normal(size=(SOURCES, FEATURES))
    signals = {
        "quiet": Additive([[0, size] for size in _SIZES], QUIET**2),
        "noisy": Additive([[0, size] for size in _SIZES], NOISY**2),
        "wide": Additive([[0 * own, own] for own in patterns], NOISY**2 * np.eye(FEATURES)),
    }
    figures, matrix = {}, [[1 - SWITCH, SWITCH], [SWITCH, 1 - SWITCH]]
    for name, emissions in signals.items():
        truth = FactorialHMM([[0.5, 0.5]] * SOURCES, [matrix] * SOURCES, emissions)
        states, x = truth.sample(STEPS, seed)
        exact, approximate = (
            fit_factorial(x, SOURCES, variational=choice, max_iter=MAX_ITER).model
            for choice in (False, True)
        )
        methods = {
            "known, exact": (truth.smooth(x), truth.log_likelihood(x)),
            "known, variational": _run_mean_field(truth, x),
            "learnt, exact": (exact.smooth(x), exact.log_likelihood(x)),
            "learnt, variational": _run_mean_field(approximate, x),
        }
        figures[name] = {
            method: {"right": score_separation(smoothed, states), "score": score / STEPS}
            for method, (smoothed, score) in methods.items()
        }
    return figures


def _run_mean_field(model: FactorialHMM, x: Any) -> tuple[Any, float]:
    found = model.approximate(x, max_iter=MAX_ITER)
    return found.smoothed, found.history[-1]


def score_separation(smoothed: Any, states: Any) -> Any:
    """Return each source's accuracy, under the best matching of chains and of their states."""
    same = (states.T[:, None] == np.argmax(smoothed, axis=2)).mean(axis=2)
    same = np.maximum(same, 1 - same)
    return same[linear_sum_assignment(same, maximize=True)]


def write(paper: Paper, ours: Metrics) -> None:
    paper.section("Ten sources in one signal")
    paper.text(f"""
        Ten sources are off or on for {STEPS:,} steps, and each switches in {SWITCH:.0%} of them. In
        the *quiet* signal they add 1 to {_SIZES[-1]:.1f} to a single feature, each 30% more than
        the last, and the noise's standard deviation is {QUIET}. In the *noisy* one it is {NOISY}.
        The *wide* one is as noisy, but each source adds a standard normal pattern to {FEATURES}
        features.

        Fits stop after {MAX_ITER} iterations. A source is separated if {SEPARATED:.0%} of its
        steps are right; guessing gets a little over half. The score is the log-likelihood per step
        or, where variational, its lower bound (the ELBO).
        """)
    rows = (
        [
            name,
            method,
            percent(np.mean(own["right"])),
            sum(accuracy >= SEPARATED for accuracy in own["right"]),
            own["score"],
        ]
        for name, methods in ours.items()
        for method, own in methods.items()
    )
    paper.table(["Signal", "Parameters, inference", "Steps right", "Separated", "Score"], rows)
    paper.text("""
        A score far below that of the known, exact model marks a search that has not found the true
        explanation. The approximation updates one chain at a time, so it cannot trade one source
        for two others that add up to the same, as many do in a single feature.
        """)
