"""How often credible intervals hold the true value."""

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, percent
from hmmapps.reports.engine.simulation import sticky
from hmmcore import HMM, Gaussian, fit_gibbs, fit_variational

GIBBS = "Gibbs"
SIMULATIONS, STEPS, DRAWS, WARM_UP = 50, 500, 400, 100
_GAPS = {"separated": 5.0, "overlapping": 1.5}
_KINDS = {"transitions": "Stays", "means": "Means", "covariances": "Variances"}


def measure(seed: int, simulations: int = SIMULATIONS) -> Metrics:
    figures: Metrics = {}
    for name, gap in _GAPS.items():
        truth = sticky(Gaussian([0, gap], [1, 1]), 0.92)
        runs = [_covered(truth, seed + k) for k in range(simulations)]
        figures[name] = {}
        for method in runs[0]:
            shares = np.mean([run[method] for run in runs], axis=(0, 2))
            figures[name][method] = dict(zip(_KINDS, shares, strict=True)) | {"all": shares.mean()}
    return figures


def _covered(truth: HMM, seed: int) -> Metrics:
    """For each method, kind of parameter and state: whether the interval holds the truth."""
    x = truth.sample(STEPS, seed).observations
    quick = fit_variational(x, Gaussian, 2, restarts=2)
    methods = {
        GIBBS: fit_gibbs(x, quick.model, draws=DRAWS, warm_up=WARM_UP).intervals(),
        "variational": quick.intervals(),
        "variational, not widened": quick.intervals(widened=False),
    }
    true = {"transitions": truth.transitions, **truth.emissions.parameters()}

    def holds(ends: Metrics, kind: str) -> object:
        is_inside = (ends[kind][0] <= true[kind]) & (true[kind] <= ends[kind][1])
        return is_inside.diagonal() if kind == "transitions" else is_inside

    return {method: [holds(ends, kind) for kind in _KINDS] for method, ends in methods.items()}


def write(paper: Paper, ours: Metrics) -> None:
    error = (0.95 * 0.05 / (2 * SIMULATIONS)) ** 0.5
    paper.section("Credible intervals")
    paper.text(f"""
        How often a 95% interval holds the true value, in {SIMULATIONS} simulations of {STEPS} steps
        from two normal states. Their means are {_GAPS["separated"]:g} standard deviations apart, or
        {_GAPS["overlapping"]:g}. The variational fit has two restarts, and Gibbs sampling goes on
        from it for {DRAWS} draws after {WARM_UP}. For one kind of parameter, chance alone gives a
        standard error of about {100 * error:.0f} points.
        """)
    rows = (
        [name, method, *(percent(shares[kind], digits=0) for kind in (*_KINDS, "all"))]
        for name, methods in ours.items()
        for method, shares in methods.items()
    )
    paper.table(["States", "Method", *_KINDS.values(), "All"], rows)
    paper.text("""
        The plain variational posterior is as sure as if the path were known, which is why its
        intervals are widened by default.
        """)
