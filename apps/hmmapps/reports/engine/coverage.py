"""The coverage of credible intervals: how often they contain the true value."""

import numpy as np

from hmmapps import Metrics
from hmmapps.reports import Paper, percent
from hmmapps.reports.engine.simulation import make_sticky_hmm
from hmmcore import HMM, Gaussian, fit_gibbs, fit_variational

GIBBS = "Gibbs"
SIMULATIONS, STEPS, DRAWS, WARM_UP = 50, 500, 400, 100
_GAPS = {"separated": 5.0, "overlapping": 1.5}
_KINDS = {"transitions": "Self-transitions", "means": "Means", "covariances": "Variances"}


def measure(seed: int, simulations: int = SIMULATIONS) -> Metrics:
    figures: Metrics = {}
    for name, gap in _GAPS.items():
        truth = make_sticky_hmm(Gaussian([0, gap], [1, 1]), 0.92)
        runs = [_check_coverage(truth, seed + k) for k in range(simulations)]
        figures[name] = {}
        for method in runs[0]:
            coverage = np.mean([run[method] for run in runs], axis=(0, 2))
            by_kind = dict(zip(_KINDS, coverage, strict=True))
            figures[name][method] = by_kind | {"all": coverage.mean()}
    return figures


def _check_coverage(truth: HMM, seed: int) -> Metrics:
    """Simulate once, and return whether each method's interval covers each true parameter."""
    x = truth.sample(STEPS, seed).observations
    variational_fit = fit_variational(x, Gaussian, 2, restarts=2)
    methods = {
        GIBBS: fit_gibbs(x, variational_fit.model, draws=DRAWS, warm_up=WARM_UP).intervals(),
        "variational": variational_fit.intervals(),
        "variational, not widened": variational_fit.intervals(widened=False),
    }
    true = {"transitions": truth.transitions, **truth.emissions.parameters()}

    def covers(ends: Metrics, kind: str) -> object:
        is_inside = (ends[kind][0] <= true[kind]) & (true[kind] <= ends[kind][1])
        return is_inside.diagonal() if kind == "transitions" else is_inside

    return {method: [covers(ends, kind) for kind in _KINDS] for method, ends in methods.items()}


def write(paper: Paper, ours: Metrics) -> None:
    error = (0.95 * 0.05 / (2 * SIMULATIONS)) ** 0.5
    paper.section("Credible intervals")
    paper.text(f"""
        The table gives the coverage of 95% intervals, in {SIMULATIONS} simulations of {STEPS} steps
        from two Gaussian states. Their means are {_GAPS["separated"]:g} standard deviations apart,
        or {_GAPS["overlapping"]:g}. The variational fit has two restarts, and Gibbs sampling starts
        from it, with {DRAWS} draws after a burn-in of {WARM_UP}. For one kind of parameter, the
        Monte Carlo standard error is about {100 * error:.0f} points.
        """)
    rows = (
        [name, method, *(percent(coverage[kind], digits=0) for kind in (*_KINDS, "all"))]
        for name, methods in ours.items()
        for method, coverage in methods.items()
    )
    paper.table(["States", "Method", *_KINDS.values(), "All"], rows)
    paper.text("""
        The plain variational posterior is as confident as if the path were known, which is why its
        intervals are widened by default.
        """)
